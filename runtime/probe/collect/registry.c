#include "probe/collect/registry.h"

#include "core/model/totals.h"
#include "core/store/board.h"
#include "core/trace/sink.h"
#include "probe/collect/filter.h"

#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

struct region {
    uint32_t parent, name;
    unsigned depth;
    bool run_by_team;
    const char *unit;
};

static const char other_kernels[] = "(other kernels)";

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct sp_names names[SP_NAME_KINDS], units;
static atomic_bool task_names_are_full; /* they no longer change, and are read without the lock */
static SP_ARRAY(uint32_t) colours;
static SP_ARRAY(struct region) regions;
static struct sp_map region_index;
static struct sp_profile iterations; /* only its tree of iterations is used */

static struct sp_name intern(enum sp_name_kind kind, const char *text, uint32_t colour)
{
    struct sp_name name = {.excluded = kind == SP_REGION_NAME && !sp_filter_keeps(text)};
    if (kind == SP_TASK_NAME && task_names_are_full && sp_names_find(&names[kind], text) == SP_NONE)
        return name;
    pthread_mutex_lock(&lock);
    name.number = sp_names_find(&names[kind], text);
    size_t most = kind == SP_TASK_NAME     ? SP_MAX_TASK_NAMES
                  : kind == SP_SOURCE_NAME ? SP_MAX_SOURCES
                                           : SP_MAX_NAMES;
    if (name.number == SP_NONE && names[kind].texts.count < most)
        name.number = sp_names_intern(&names[kind], text);
    if (kind == SP_TASK_NAME && names[kind].texts.count == SP_MAX_TASK_NAMES)
        task_names_are_full = true;
    if (name.number != SP_NONE)
        name.text = names[kind].texts.items[name.number];
    if (name.text && (kind == SP_KERNEL_NAME || kind == SP_TASK_NAME))
        sp_board_name(kind == SP_KERNEL_NAME ? SP_BOARD_KERNELS : SP_BOARD_TASKS, name.number, name.text);
    if (name.text && colour && !sp_array_extend(&colours, (size_t)name.number + 1))
        colours.items[name.number] = colour;
    pthread_mutex_unlock(&lock);
    return name;
}

const struct sp_name *sp_name_look_up_slowly(struct sp_name_cache *cache, struct sp_recent_name *recent,
                                             enum sp_name_kind kind, const char *text, uint32_t colour)
{
    uint32_t seen = sp_names_find(&cache->seen, text);
    struct sp_name name = seen == SP_NONE ? intern(kind, text, colour) : cache->names.items[seen];
    if (!name.text)
        return NULL;
    if (seen == SP_NONE && !sp_array_reserve(&cache->names, cache->names.count + 1) &&
        sp_names_intern(&cache->seen, text) != SP_NONE)
        cache->names.items[cache->names.count++] = name;
    *recent = (struct sp_recent_name){.given = text, .name = name};
    return &recent->name;
}

void sp_name_cache_free(struct sp_name_cache *cache)
{
    sp_names_free(&cache->seen);
    sp_array_free(&cache->names);
}

const char *sp_registry_name(enum sp_name_kind kind, uint32_t number)
{
    pthread_mutex_lock(&lock);
    const char *text = number < names[kind].texts.count ? names[kind].texts.items[number] : NULL;
    pthread_mutex_unlock(&lock);
    return text;
}

const char *sp_registry_kernel_name(uint32_t kernel)
{
    return kernel == SP_NONE ? other_kernels : sp_registry_name(SP_KERNEL_NAME, kernel);
}

static uint32_t find_or_add_region(uint32_t parent, uint32_t name)
{
    uint32_t region = sp_map_get(&region_index, sp_map_pair(parent, name));
    unsigned depth = parent == SP_NONE ? 1 : regions.items[parent].depth + 1;
    if (region != SP_NONE || depth > SP_MAX_REGION_DEPTH || regions.count == SP_MAX_REGIONS)
        return region;
    region = (uint32_t)regions.count;
    if (sp_array_reserve(&regions, regions.count + 1) ||
        sp_map_put(&region_index, sp_map_pair(parent, name), region))
        return SP_NONE;
    regions.items[regions.count++] = (struct region){.parent = parent, .name = name, .depth = depth};
    return region;
}

uint32_t sp_registry_region(uint32_t parent, uint32_t name)
{
    pthread_mutex_lock(&lock);
    uint32_t region = find_or_add_region(parent, name);
    pthread_mutex_unlock(&lock);
    return region;
}

uint32_t sp_registry_team_region(uint32_t open, uint32_t name)
{
    pthread_mutex_lock(&lock);
    /* A region that has this name, or that other threads have begun, is the main thread's share of the work.
     */
    uint32_t parent = open;
    for (uint32_t at = open; at != SP_NONE; at = regions.items[at].parent)
        if (regions.items[at].name == name || regions.items[at].run_by_team)
            parent = regions.items[at].parent;
    uint32_t region = find_or_add_region(parent, name);
    if (region != SP_NONE)
        regions.items[region].run_by_team = true;
    pthread_mutex_unlock(&lock);
    return region;
}

const char *sp_registry_unit(uint32_t region, const char *unit)
{
    pthread_mutex_lock(&lock);
    uint32_t number = regions.items[region].unit ? SP_NONE : sp_names_intern(&units, unit);
    if (number != SP_NONE)
        regions.items[region].unit = units.texts.items[number];
    const char *kept = regions.items[region].unit;
    pthread_mutex_unlock(&lock);
    return kept;
}

uint32_t sp_registry_iteration(uint32_t parent, uint64_t number)
{
    uint64_t path[SP_MAX_ITERATION_DEPTH];
    pthread_mutex_lock(&lock);
    bool has_room = iterations.iterations.count < SP_MAX_ITERATIONS &&
                    sp_iteration_path(&iterations, parent, path) < SP_MAX_ITERATION_DEPTH;
    uint32_t iteration = has_room ? sp_profile_iteration(&iterations, parent, number)
                                  : sp_profile_find_iteration(&iterations, parent, number);
    pthread_mutex_unlock(&lock);
    return iteration;
}

uint32_t sp_registry_export_kernel(struct sp_profile *profile, uint32_t kernel)
{
    if (kernel == SP_NONE)
        return sp_profile_kernel(profile, other_kernels, 0);
    pthread_mutex_lock(&lock);
    uint32_t index = sp_profile_kernel(profile, names[SP_KERNEL_NAME].texts.items[kernel],
                                       kernel < colours.count ? colours.items[kernel] : 0);
    pthread_mutex_unlock(&lock);
    return index;
}

uint32_t sp_registry_export_iteration(struct sp_profile *profile, uint32_t iteration)
{
    uint64_t path[SP_MAX_ITERATION_DEPTH];
    pthread_mutex_lock(&lock);
    size_t length = sp_iteration_path(&iterations, iteration, path);
    pthread_mutex_unlock(&lock);
    uint32_t index = SP_NONE;
    for (size_t i = 0; i < length; i++)
        index = sp_profile_iteration(profile, index, path[i]);
    return index;
}

static uint32_t export_region(struct sp_profile *profile, uint32_t region)
{
    const struct region *row = &regions.items[region];
    uint32_t parent = row->parent == SP_NONE ? SP_NONE : export_region(profile, row->parent);
    return sp_profile_timer(profile, SP_REGION, parent, names[SP_REGION_NAME].texts.items[row->name]);
}

uint32_t sp_registry_export_timer(struct sp_profile *profile, enum sp_timer_kind kind, uint32_t timer)
{
    pthread_mutex_lock(&lock);
    uint32_t index = kind == SP_REGION
                         ? export_region(profile, timer)
                         : sp_profile_timer(profile, kind, SP_NONE, names[SP_PHASE_NAME].texts.items[timer]);
    pthread_mutex_unlock(&lock);
    return index;
}

void sp_registry_export_timers(struct sp_profile *profile)
{
    pthread_mutex_lock(&lock);
    for (uint32_t region = 0; region < regions.count; region++)
        export_region(profile, region);
    SP_EACH (phase, names[SP_PHASE_NAME].texts)
        sp_profile_timer(profile, SP_PHASE, SP_NONE, *phase);
    pthread_mutex_unlock(&lock);
}

static void put_timer(struct sp_sink *sink, enum sp_timer_kind kind, uint32_t number, uint32_t parent,
                      const char *name)
{
    sp_sink_put_text(
        sink, (struct sp_record){.type = SP_RECORD_TIMER, .timer = {number, (int32_t)parent, kind}}, name);
}

static void put_kernel(struct sp_sink *sink, uint32_t number, const char *name)
{
    uint32_t colour = number < colours.count ? colours.items[number] : 0;
    sp_sink_put_text(sink, (struct sp_record){.type = SP_RECORD_KERNEL, .kernel = {number, colour}}, name);
}

static void put_source(struct sp_sink *sink, int64_t id, char *text)
{
    if (*text != *SP_SITE_MARK) {
        sp_sink_put_text(sink, (struct sp_record){.type = SP_RECORD_NAME, .name = {id}}, text);
        return;
    }
    uint64_t numbers[16] = {0};
    uint32_t count = 0;
    while (count < 2 || (*text && count < SP_LENGTH(numbers)))
        numbers[count++] = strtoull(text, &text, 16);
    sp_sink_put(sink, &(struct sp_record){.type = SP_RECORD_CALL,
                                          .count = count - 2,
                                          .keys = numbers + 2,
                                          .call = {id, (int64_t)numbers[0], (int64_t)numbers[1]}});
}

void sp_registry_put_new(struct sp_sink *sink)
{
    static uint32_t kernel, name, binary, source, region, phase, iteration;
    pthread_mutex_lock(&lock);
    for (; kernel < names[SP_KERNEL_NAME].texts.count; kernel++) {
        put_kernel(sink, kernel, names[SP_KERNEL_NAME].texts.items[kernel]);
        if (kernel + 1 == SP_MAX_NAMES)
            put_kernel(sink, SP_NONE, other_kernels);
    }
    for (; name < names[SP_TASK_NAME].texts.count; name++)
        sp_sink_put_text(sink, (struct sp_record){.type = SP_RECORD_NAME, .name = {name + 1}},
                         names[SP_TASK_NAME].texts.items[name]);
    for (; binary < names[SP_BINARY_NAME].texts.count; binary++)
        sp_sink_put_text(sink, (struct sp_record){.type = SP_RECORD_BINARY, .name = {binary + 1}},
                         names[SP_BINARY_NAME].texts.items[binary]);
    for (; source < names[SP_SOURCE_NAME].texts.count; source++)
        put_source(sink, SP_FIRST_SOURCE_ID + source, names[SP_SOURCE_NAME].texts.items[source]);
    for (; region < regions.count; region++)
        put_timer(sink, SP_REGION, region, regions.items[region].parent,
                  names[SP_REGION_NAME].texts.items[regions.items[region].name]);
    for (; phase < names[SP_PHASE_NAME].texts.count; phase++)
        put_timer(sink, SP_PHASE, phase, SP_NONE, names[SP_PHASE_NAME].texts.items[phase]);
    for (; iteration < iterations.iterations.count; iteration++) {
        const struct sp_iteration *row = &iterations.iterations.items[iteration];
        sp_sink_put(
            sink, &(struct sp_record){.type = SP_RECORD_ITERATION,
                                      .iteration = {iteration, (int32_t)row->parent, (int64_t)row->number}});
    }
    pthread_mutex_unlock(&lock);
}

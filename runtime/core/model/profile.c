#include "core/model/profile.h"

#include "core/base/text.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>

/*
 * The index of the row that has this key, after appending a zeroed one if there is none. `added` says which.
 * SP_NONE without memory.
 */
#define FIND_OR_ADD(profile, rows, index, key, added)                                                        \
    find_or_add((profile), (index), (key), (added), &(rows)->items, &(rows)->count, &(rows)->capacity,       \
                sizeof *(rows)->items)

static uint32_t find_or_add(struct sp_profile *profile, struct sp_map *index, uint64_t key, bool *added,
                            void *items, size_t *count, size_t *capacity, size_t item_size)
{
    uint32_t row = sp_map_get(index, key);
    *added = false;
    if (row != SP_NONE)
        return row;
    row = (uint32_t)*count;
    if (sp_array_lengthen(items, count, capacity, *count + 1, item_size) || sp_map_put(index, key, row)) {
        *count = row;
        profile->failed = true;
        return SP_NONE;
    }
    *added = true;
    return row;
}

static uint32_t text_number(struct sp_profile *profile, const char *text)
{
    uint32_t number = sp_names_find(&profile->texts, text);
    if (number != SP_NONE)
        return number;
    char *valid = sp_text_valid(text);
    number = valid ? sp_names_intern(&profile->texts, valid) : SP_NONE;
    free(valid);
    profile->failed |= number == SP_NONE;
    return number;
}

const char *sp_profile_text(struct sp_profile *profile, const char *text)
{
    uint32_t number = text ? text_number(profile, text) : SP_NONE;
    return number == SP_NONE ? NULL : profile->texts.texts.items[number];
}

static uint64_t worker_key(int rank, int id)
{
    return sp_map_pair((uint32_t)rank, (uint32_t)id);
}

#define UNKNOWN(member, ...) .member = NAN,

struct sp_rank *sp_profile_rank(struct sp_profile *profile, int rank)
{
    bool added;
    uint32_t row = FIND_OR_ADD(profile, &profile->ranks, &profile->rank_index, (uint32_t)rank, &added);
    if (row == SP_NONE)
        return NULL;
    if (added)
        profile->ranks.items[row] = (struct sp_rank){.rank = rank,
                                                     .complete = true,
                                                     .wall = NAN,
                                                     .pruning = {-1, -1, -1, -1, -1},
                                                     .missed_tasks = -1,
                                                     .missed_messages = -1,
                                                     .quota_group = -1,
                                                     .vector_bits = -1,
                                                     .waiting_tasks = -1,
                                                     .pid = -1,
                                                     .stored_at = NAN,
                                                     .signal = -1,
                                                     .exit_status = -1,
                                                     .ended_at = NAN,
                                                     SP_RANK_FIGURES(UNKNOWN)};
    if (rank >= profile->world_size && rank < INT32_MAX)
        profile->world_size = rank + 1;
    return &profile->ranks.items[row];
}

struct sp_worker *sp_profile_worker(struct sp_profile *profile, int rank, int id)
{
    bool added;
    uint32_t row =
        FIND_OR_ADD(profile, &profile->workers, &profile->worker_index, worker_key(rank, id), &added);
    if (row == SP_NONE)
        return NULL;
    struct sp_worker *worker = &profile->workers.items[row];
    if (!added)
        return worker;
    *worker = (struct sp_worker){
        .rank = rank, .id = id, .core = -1, .package = -1, .numa_node = -1, .memory_node = -1, .total = NAN};
    for (int state = 0; state < SP_WORKER_STATES; state++)
        worker->time[state] = NAN;
    for (const struct sp_figure *figure = sp_worker_figure_list; figure->key; figure++)
        *(double *)((char *)worker + figure->offset) = NAN;
    return worker;
}

void sp_worker_merge(struct sp_worker *into, const struct sp_worker *from)
{
    into->total += from->total;
    for (int state = 0; state < SP_WORKER_STATES; state++)
        into->time[state] += from->time[state];
    sp_figures_merge(sp_worker_figure_list, into, from);
}

const struct sp_rank *sp_profile_find_rank(const struct sp_profile *profile, int rank)
{
    uint32_t row = sp_map_get(&profile->rank_index, (uint32_t)rank);
    return row == SP_NONE ? NULL : &profile->ranks.items[row];
}

const struct sp_worker *sp_profile_find_worker(const struct sp_profile *profile, int rank, int id)
{
    uint32_t row = sp_map_get(&profile->worker_index, worker_key(rank, id));
    return row == SP_NONE ? NULL : &profile->workers.items[row];
}

uint32_t sp_profile_kernel(struct sp_profile *profile, const char *name, uint32_t colour)
{
    uint32_t text = text_number(profile, name);
    bool added;
    uint32_t row = text == SP_NONE
                       ? SP_NONE
                       : FIND_OR_ADD(profile, &profile->kernels, &profile->kernel_index, text, &added);
    if (row == SP_NONE)
        return SP_NONE;
    struct sp_kernel *kernel = &profile->kernels.items[row];
    kernel->name = profile->texts.texts.items[text];
    if (!kernel->colour)
        kernel->colour = colour;
    return row;
}

/* A parent and a number are more than a key holds: on a clash, the next key is tried. */
static uint64_t iteration_key(const struct sp_profile *profile, uint32_t parent, uint64_t number)
{
    for (uint64_t key = number * 0x9e3779b97f4a7c15U + parent;; key++) {
        uint32_t row = sp_map_get(&profile->iteration_index, key);
        if (row == SP_NONE || (profile->iterations.items[row].parent == parent &&
                               profile->iterations.items[row].number == number))
            return key;
    }
}

uint32_t sp_profile_find_iteration(const struct sp_profile *profile, uint32_t parent, uint64_t number)
{
    return sp_map_get(&profile->iteration_index, iteration_key(profile, parent, number));
}

uint32_t sp_profile_iteration(struct sp_profile *profile, uint32_t parent, uint64_t number)
{
    bool added;
    uint32_t row = FIND_OR_ADD(profile, &profile->iterations, &profile->iteration_index,
                               iteration_key(profile, parent, number), &added);
    if (added)
        profile->iterations.items[row] = (struct sp_iteration){.parent = parent, .number = number};
    return row;
}

uint32_t sp_profile_timer(struct sp_profile *profile, enum sp_timer_kind kind, uint32_t parent,
                          const char *name)
{
    uint32_t text = text_number(profile, name);
    if (text == SP_NONE)
        return SP_NONE;
    bool added;
    uint32_t row = FIND_OR_ADD(profile, &profile->timers[kind], &profile->timer_index[kind],
                               sp_map_pair(parent, text), &added);
    if (added)
        profile->timers[kind].items[row] =
            (struct sp_timer){.parent = parent, .name = profile->texts.texts.items[text]};
    return row;
}

void sp_profile_add_kernel_part(struct sp_profile *profile, uint32_t kernel,
                                const struct sp_kernel_part *part)
{
    if (kernel == SP_NONE)
        return;
    struct sp_kernel *into = &profile->kernels.items[kernel];
    bool added;
    uint32_t row =
        FIND_OR_ADD(profile, &into->parts, &into->part_index, worker_key(part->rank, part->worker), &added);
    if (added)
        into->parts.items[row] = *part;
    else if (row != SP_NONE)
        sp_kernel_figures_merge(&into->parts.items[row].figures, &part->figures);
}

void sp_profile_add_named_part(struct sp_profile *profile, uint32_t kernel, const struct sp_named_part *part)
{
    uint32_t text = kernel == SP_NONE || !part->name ? SP_NONE : text_number(profile, part->name);
    if (text == SP_NONE)
        return;
    struct sp_kernel *into = &profile->kernels.items[kernel];
    bool added;
    uint32_t row = FIND_OR_ADD(profile, &into->named, &into->named_index,
                               sp_map_pair((uint32_t)part->rank, text), &added);
    if (row == SP_NONE)
        return;
    into->named.items[row].rank = part->rank;
    into->named.items[row].name = profile->texts.texts.items[text];
    sp_kernel_figures_merge(&into->named.items[row].figures, &part->figures);
}

void sp_profile_add_iteration_tasks(struct sp_profile *profile, uint32_t iteration,
                                    const struct sp_task_figures *tasks)
{
    if (iteration != SP_NONE)
        sp_task_figures_merge(&profile->iterations.items[iteration].tasks, tasks);
}

void sp_profile_add_timer_part(struct sp_profile *profile, enum sp_timer_kind kind, uint32_t timer,
                               const struct sp_timer_part *part, const char *unit)
{
    if (timer == SP_NONE)
        return;
    struct sp_timer *into = &profile->timers[kind].items[timer];
    if (!into->unit)
        into->unit = sp_profile_text(profile, unit);
    bool added;
    uint32_t row = FIND_OR_ADD(profile, &into->parts, &into->part_index, (uint32_t)part->rank, &added);
    if (added) {
        into->parts.items[row] = *part;
    } else if (row != SP_NONE) {
        sp_timer_figures_merge(&into->parts.items[row].figures, &part->figures);
        sp_task_figures_merge(&into->parts.items[row].tasks, &part->tasks);
    }
}

void sp_profile_add_task(struct sp_profile *profile, const struct sp_task_place *place,
                         const struct sp_task_sample *task)
{
    struct sp_kernel_part part = {.rank = place->rank, .worker = place->worker};
    struct sp_timer_part region = {.rank = place->rank};
    sp_figures_add_task((struct sp_task_accounts){.kernel = &part.figures, .region = &region.tasks}, task);
    sp_profile_add_kernel_part(profile, place->kernel, &part);
    sp_profile_add_named_part(profile, place->kernel,
                              &(struct sp_named_part){place->rank, place->name, part.figures});
    sp_profile_add_timer_part(profile, SP_REGION, place->region, &region, NULL);
    sp_profile_add_iteration_tasks(profile, place->iteration, &region.tasks);
}

void sp_profile_add_setting(struct sp_profile *profile, int rank, const char *name, const char *value)
{
    struct sp_setting setting = {sp_profile_text(profile, name), sp_profile_text(profile, value)};
    struct sp_rank *owner = sp_profile_rank(profile, rank);
    struct sp_setting *row = owner && setting.name && setting.value ? sp_array_push(&owner->settings) : NULL;
    if (row)
        *row = setting;
    profile->failed |= !row;
}

void sp_profile_add_running(struct sp_profile *profile, const struct sp_running_task *task)
{
    struct sp_running_task *row = sp_array_push(&profile->running);
    profile->failed |= !row;
    if (!row)
        return;
    *row = *task;
    row->kernel = sp_profile_text(profile, task->kernel);
    row->name = sp_profile_text(profile, task->name);
}

void sp_profile_add_threads(struct sp_profile *profile, const struct sp_threads *threads)
{
    const char *role = sp_profile_text(profile, threads->role);
    struct sp_threads *row = role ? sp_array_push(&profile->threads) : NULL;
    profile->failed |= !row;
    if (!row)
        return;
    *row = *threads;
    row->role = role;
    row->cpus = sp_profile_text(profile, threads->cpus);
}

void sp_profile_add_library(struct sp_profile *profile, int rank, const struct sp_library *library)
{
    struct sp_rank *owner = sp_profile_rank(profile, rank);
    struct sp_library *row = owner ? sp_array_push(&owner->libraries) : NULL;
    profile->failed |= !row;
    if (!row)
        return;
    *row = *library;
    row->kind = sp_profile_text(profile, library->kind);
    row->name = sp_profile_text(profile, library->name);
    row->path = sp_profile_text(profile, library->path);
    row->version = sp_profile_text(profile, library->version);
    row->core_type = sp_profile_text(profile, library->core_type);
}

struct sp_memory_node *sp_profile_memory_node(struct sp_profile *profile, int rank, int id)
{
    bool added;
    uint32_t row = FIND_OR_ADD(profile, &profile->memory_nodes, &profile->memory_node_index,
                               worker_key(rank, id), &added);
    if (added)
        profile->memory_nodes.items[row] =
            (struct sp_memory_node){.rank = rank, .id = id, .peak = -1, .limit = -1, .refetched = -1};
    return row == SP_NONE ? NULL : &profile->memory_nodes.items[row];
}

uint32_t sp_profile_find_memory_node(const struct sp_profile *profile, int rank, int id)
{
    return sp_map_get(&profile->memory_node_index, worker_key(rank, id));
}

void sp_profile_add_bus(struct sp_profile *profile, const struct sp_bus *bus)
{
    struct sp_bus *row = sp_array_push(&profile->buses);
    profile->failed |= !row;
    if (!row)
        return;
    *row = *bus;
    row->source = sp_profile_text(profile, bus->source);
    row->destination = sp_profile_text(profile, bus->destination);
}

void sp_profile_add_traffic(struct sp_profile *profile, const struct sp_traffic *traffic)
{
    struct sp_traffic *row = sp_array_push(&profile->traffic);
    if (row)
        *row = *traffic;
    profile->failed |= !row;
}

void sp_profile_add_arrivals(struct sp_profile *profile, const struct sp_arrivals *arrivals)
{
    struct sp_arrivals *row = sp_array_push(&profile->arrivals);
    if (row)
        *row = *arrivals;
    profile->failed |= !row;
}

void sp_profile_add_device_function(struct sp_profile *profile, const struct sp_device_function *function)
{
    struct sp_device_function *row = sp_array_push(&profile->device_functions);
    profile->failed |= !row;
    if (!row)
        return;
    *row = *function;
    row->kernel = sp_profile_text(profile, function->kernel);
    row->name = sp_profile_text(profile, function->name);
}

void sp_profile_add_device_route(struct sp_profile *profile, const struct sp_device_route *route)
{
    struct sp_device_route *row = sp_array_push(&profile->device_routes);
    profile->failed |= !row;
    if (row)
        *row = *route;
}

void sp_profile_add_note(struct sp_profile *profile, const char *format, ...)
{
    char note[2048];
    locale_t locale = sp_locale_enter();
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(note, sizeof note, format, arguments);
    va_end(arguments);
    sp_locale_leave(locale);

    uint32_t text = text_number(profile, note);
    if (text == SP_NONE)
        return;
    bool added;
    uint32_t row = FIND_OR_ADD(profile, &profile->notes, &profile->note_index, text, &added);
    if (added)
        profile->notes.items[row] = profile->texts.texts.items[text];
}

void sp_profile_free(struct sp_profile *profile)
{
    sp_hotspots_free(&profile->hotspots);
    SP_EACH (rank, profile->ranks) {
        sp_array_free(&rank->settings);
        sp_array_free(&rank->libraries);
    }
    SP_EACH (kernel, profile->kernels) {
        sp_array_free(&kernel->parts);
        sp_map_free(&kernel->part_index);
        sp_array_free(&kernel->named);
        sp_map_free(&kernel->named_index);
    }
    for (int kind = 0; kind < SP_TIMER_KINDS; kind++) {
        SP_EACH (timer, profile->timers[kind]) {
            sp_array_free(&timer->parts);
            sp_map_free(&timer->part_index);
        }
        sp_array_free(&profile->timers[kind]);
        sp_map_free(&profile->timer_index[kind]);
    }
    sp_array_free(&profile->ranks);
    sp_array_free(&profile->workers);
    sp_array_free(&profile->kernels);
    sp_array_free(&profile->iterations);
    sp_array_free(&profile->running);
    sp_array_free(&profile->threads);
    sp_array_free(&profile->memory_nodes);
    sp_map_free(&profile->memory_node_index);
    sp_array_free(&profile->buses);
    sp_array_free(&profile->traffic);
    sp_array_free(&profile->arrivals);
    sp_array_free(&profile->device_functions);
    sp_array_free(&profile->device_routes);
    sp_array_free(&profile->notes);
    sp_names_free(&profile->texts);
    sp_map_free(&profile->rank_index);
    sp_map_free(&profile->worker_index);
    sp_map_free(&profile->kernel_index);
    sp_map_free(&profile->iteration_index);
    sp_map_free(&profile->note_index);
    *profile = (struct sp_profile){0};
}

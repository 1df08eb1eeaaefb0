/* Nothing in a file is trusted. */
#include "tool/analysis/samples/load.h"

#include "core/base/text.h"
#include "core/store/folder.h"
#include "tool/analysis/samples/owners.h"
#include "tool/graph/parser.h"

#include <inttypes.h>
#include <string.h>

#define ALL_COUNTERS ((1U << SP_COUNTERS) - 1)

/* A loss of up to 1% is below the least noise of a comparison. */
#define KEPT_FOR_EACH_LOST 100

/* What the ranks share: their functions meet by name. */
struct loader {
    struct sp_profile *profile;
    struct sp_samples *samples;
    struct sp_owners owners;
    bool failed;
    struct sp_map functions, sources; /* from the address of a text in the profile */
    struct sp_map stacks;
    SP_ARRAY(bool) is_openmp; /* by function */
    size_t ranks;
    uint64_t lost_counts;
};

enum table {
    FUNCTIONS,
    SOURCES,
    STACKS,
    THREADS,
    UNOPTIMISED, /* of the sources, those that are */
    TABLES
};

struct reader {
    struct loader *loader;
    const struct sp_rank_clock *clock;
    struct sp_map tables[TABLES]; /* from the file's identifiers */
    SP_ARRAY(struct sp_sampled_thread) threads;
    int64_t process;
    unsigned counters;
    bool ended;
};

static uint32_t define(struct loader *loader, struct sp_map *map, uint64_t key, size_t index)
{
    loader->failed = loader->failed || sp_map_put(map, key, (uint32_t)index);
    return loader->failed ? SP_NONE : (uint32_t)index;
}

static uint32_t function_of(struct loader *loader, const char *given)
{
    const char *text = sp_profile_text(loader->profile, given);
    uint32_t known = sp_map_get(&loader->functions, (uintptr_t)text);
    if (known != SP_NONE)
        return known;
    const char *slash = text ? strchr(text, '/') : NULL;
    char *library = slash ? strndup(text, (size_t)(slash - text)) : NULL;
    loader->failed |= !library;
    if (library) {
        SP_LOADER_ADD(loader, &loader->samples->functions, .name = slash + 1,
                      .library = *library ? sp_profile_text(loader->profile, library) : NULL);
        SP_LOADER_ADD(loader, &loader->is_openmp,
                      strncmp(library, "libgomp", 7) == 0 || strncmp(library, "libomp.", 7) == 0 ||
                          strncmp(library, "libiomp", 7) == 0);
    }
    free(library);
    return define(loader, &loader->functions, (uintptr_t)text, loader->samples->functions.count - 1);
}

static uint32_t source_of(struct loader *loader, const char *given)
{
    const char *text = sp_profile_text(loader->profile, given);
    uint32_t known = sp_map_get(&loader->sources, (uintptr_t)text);
    if (known != SP_NONE)
        return known;
    loader->failed |= !text;
    SP_LOADER_ADD(loader, &loader->samples->sources, text);
    return define(loader, &loader->sources, (uintptr_t)text, loader->samples->sources.count - 1);
}

/* The function's definition may have been in a frame that is lost. */
static uint32_t stack_of(struct loader *loader, uint32_t caller, uint32_t function)
{
    function = function == SP_NONE ? function_of(loader, "/[unknown]") : function;
    uint32_t known = sp_map_get(&loader->stacks, sp_map_pair(caller, function));
    if (known != SP_NONE)
        return known;
    SP_LOADER_ADD(loader, &loader->samples->stacks, caller, function);
    return define(loader, &loader->stacks, sp_map_pair(caller, function), loader->samples->stacks.count - 1);
}

static uint32_t find(const struct reader *reader, enum table table, int64_t id)
{
    return id ? sp_map_get(&reader->tables[table], (uint64_t)id) : SP_NONE;
}

/* Finds it or adds it, which moves the others. NULL without memory. */
static struct sp_sampled_thread *thread_of(struct reader *reader, int64_t id)
{
    uint32_t place = sp_map_get(&reader->tables[THREADS], (uint64_t)id);
    if (place != SP_NONE)
        return &reader->threads.items[place];
    struct sp_sampled_thread *thread = sp_array_push(&reader->threads);
    reader->loader->failed |= !thread;
    if (define(reader->loader, &reader->tables[THREADS], (uint64_t)id, reader->threads.count - 1) ==
            SP_NONE ||
        !thread)
        return NULL;
    *thread = sp_owners_thread(&reader->loader->owners, reader->clock->rank, (uint32_t)id, NULL, 0);
    thread->is_main = id == reader->process;
    return thread;
}

static int take_birth(struct reader *reader, const struct sp_record *record)
{
    if (!sp_is_instant(record->birth.instant))
        return -EINVAL;
    const struct sp_sampled_thread *parent = thread_of(reader, record->birth.parent);
    struct sp_sampled_thread born =
        sp_owners_thread(&reader->loader->owners, reader->clock->rank, (uint32_t)record->birth.thread, parent,
                         sp_rank_instant(reader->clock, record->birth.instant));
    struct sp_sampled_thread *thread = thread_of(reader, record->birth.thread);
    if (thread)
        *thread = born;
    return 0;
}

/* A stack whose definition was in a frame that is lost has fewer. */
static bool has_callers(const struct sp_samples *samples, uint32_t stack, int64_t count)
{
    if (!sp_is_below(count, SP_MAX_STACK_DEPTH))
        return false;
    for (; count && stack != SP_NONE; count--)
        stack = samples->stacks.items[stack].caller;
    return stack != SP_NONE;
}

static int take_sample(struct reader *reader, const struct sp_record *record)
{
    struct loader *loader = reader->loader;
    if (!sp_is_instant(record->sample.instant) || record->sample.weight <= 0)
        return -EINVAL;
    struct sp_sampled_thread *thread = thread_of(reader, record->sample.thread);
    if (!thread || !sp_is_below(record->sample.counter, SP_COUNTERS) ||
        record->sample.instant < reader->clock->origin)
        return 0;
    struct sp_sample sample = {.instant = sp_rank_instant(reader->clock, record->sample.instant),
                               .weight = (float)record->sample.weight,
                               .counter = (uint8_t)record->sample.counter,
                               .stack = SP_NONE};
    if (sample.counter == SP_COUNTER_TIME) {
        sample.weight /= 1e9F;
        sample.stack = find(reader, STACKS, record->sample.stack);
        if (sample.stack == SP_NONE && (sample.stack = stack_of(loader, SP_NONE, SP_NONE)) == SP_NONE)
            return 0;
        if (has_callers(loader->samples, sample.stack, record->sample.library_frames)) {
            sample.library_frames = (uint8_t)record->sample.library_frames;
            sample.source = (uint32_t)record->sample.source;
        }
        /* An OpenMP thread waits in its library between loops, and has it among its callers within them. */
        const struct sp_stack *stacks = loader->samples->stacks.items;
        for (uint32_t at = sample.stack, depth = 0;
             thread->worker != SP_NONE && !thread->is_openmp && at != SP_NONE && depth < SP_MAX_STACK_DEPTH;
             at = stacks[at].caller, depth++)
            thread->is_openmp = loader->is_openmp.items[stacks[at].function];
    }
    if (sample.counter == SP_COUNTER_ASLEEP) {
        sample.weight /= 1e9F;
        sample.stack = find(reader, STACKS, record->sample.stack);
        /* A thread that a kernel has started also sleeps when it has nothing to do. */
        if (sample.stack == SP_NONE || thread->thread == SP_NONE ||
            loader->owners.trace->threads.items[thread->thread].worker == SP_NONE)
            return 0;
    }
    if (sp_owners_attribute(&loader->owners, reader->clock, thread, &sample)) {
        struct sp_sample *added = sp_array_push(&loader->samples->list);
        loader->failed |= !added;
        if (added)
            *added = sample;
    }
    return 0;
}

static int take(struct reader *reader, const struct sp_record *record)
{
    struct loader *loader = reader->loader;
    /* A script may leave its program running in the background, and the sampler ends with the script. */
    reader->ended = record->type == SP_RECORD_END && sp_is_instant(record->instant) &&
                    sp_rank_instant(reader->clock, record->instant) >=
                        sp_owners_end(&loader->owners, reader->clock->rank);
    if (record->type == SP_RECORD_SAMPLING) {
        reader->process = record->sampling.process;
        reader->counters = ((unsigned)record->sampling.counters & ALL_COUNTERS) | 1U << SP_COUNTER_TIME;
    }
    if (!reader->counters)
        return -EINVAL;
    uint64_t id = (uint64_t)record->name.id;
    switch (record->type) {
    case SP_RECORD_FUNCTION:
        if (!strchr(record->text, '/'))
            return -EINVAL;
        define(loader, &reader->tables[FUNCTIONS], id, function_of(loader, record->text));
        return 0;
    case SP_RECORD_NAME:
        define(loader, &reader->tables[SOURCES], id, source_of(loader, record->text));
        return 0;
    case SP_RECORD_UNOPTIMISED:
        define(loader, &reader->tables[UNOPTIMISED], id, 0);
        return 0;
    case SP_RECORD_STACK:
        define(loader, &reader->tables[STACKS], id,
               stack_of(loader, find(reader, STACKS, record->stack.caller),
                        find(reader, FUNCTIONS, record->stack.function)));
        return 0;
    case SP_RECORD_LOST:
        loader->samples->lost += (uint64_t)sp_clamp(record->lost.of_time, 0, UINT32_MAX);
        loader->lost_counts += (uint64_t)sp_clamp(record->lost.of_counts, 0, UINT32_MAX);
        return 0;
    case SP_RECORD_BIRTH:
        return take_birth(reader, record);
    case SP_RECORD_SAMPLE:
        return take_sample(reader, record);
    default:
        return 0;
    }
}

/* A line is stored later than its samples, which hold its identifier until then. */
static void resolve_sources(const struct reader *reader, size_t first)
{
    const struct sp_samples *samples = reader->loader->samples;
    for (size_t i = first; i < samples->list.count; i++) {
        struct sp_sample *sample = &samples->list.items[i];
        sample->is_unoptimised =
            !sample->library_frames && find(reader, UNOPTIMISED, sample->source) != SP_NONE;
        sample->source = find(reader, SOURCES, sample->source);
    }
}

static void read_records(struct loader *loader, struct sp_source *source, const struct sp_rank_clock *clock,
                         const char *path)
{
    struct reader reader = {.loader = loader, .clock = clock};
    size_t first = loader->samples->list.count;
    for (struct sp_record record; !loader->failed && sp_source_next(source, &record);)
        if (take(&reader, &record))
            sp_source_reject(source);
    resolve_sources(&reader, first);
    loader->failed |= source->status == -ENOMEM;
    if (reader.counters)
        loader->samples->counters =
            loader->ranks++ ? loader->samples->counters & reader.counters : reader.counters;
    const struct sp_rank *rank = sp_profile_find_rank(loader->profile, clock->rank);
    bool is_short = source->damage || (!reader.ended && rank && rank->complete);
    loader->samples->has_gaps |= is_short;
    if (is_short && !loader->failed)
        sp_profile_add_note(loader->profile, "%s %s: only what could be read of its samples is counted.",
                            path, source->damage ? source->damage : "ends early");
    for (int table = 0; table < TABLES; table++)
        sp_map_free(&reader.tables[table]);
    sp_array_free(&reader.threads);
}

static void read_file(struct loader *loader, const struct sp_trace_file *file)
{
    struct sp_source source;
    struct sp_error error;
    const char *run = loader->profile->run, *flaw = NULL;
    const struct sp_rank_clock *clock = sp_owners_clock(&loader->owners, file->rank);
    int status = sp_source_open(&source, file->path, &error);
    if (status)
        flaw = status == -ENOTSUP  ? "it needs a newer starprof"
               : status == -EINVAL ? "it is empty, cut short or no file of samples"
                                   : strerror(-status);
    else if (run && *source.run && strcmp(sp_trace_label_of(run).run, source.run) != 0)
        flaw = "it is from another run";
    else if (!clock)
        flaw = "its rank has no trace";
    else
        read_records(loader, &source, clock, file->path);
    if (flaw)
        sp_profile_add_note(loader->profile, "%s is left out: %s.", file->path, flaw);
    sp_source_close(&source);
}

static bool is_much_lost(const struct sp_samples *samples)
{
    uint64_t kept = 0;
    SP_EACH (sample, samples->list)
        kept += sample->counter == SP_COUNTER_TIME;
    return samples->lost > kept / KEPT_FOR_EACH_LOST;
}

static void note_gaps(const struct loader *loader)
{
    struct sp_profile *profile = loader->profile;
    if (loader->ranks && loader->ranks < profile->ranks.count)
        sp_profile_add_note(profile, "Only %zu of the %zu ranks have samples, and the functions are theirs.",
                            loader->ranks, profile->ranks.count);
    if (loader->samples->lost)
        sp_profile_add_note(profile,
                            "%" PRIu64
                            " samples were lost, as the sampler was kept from reading them in time: "
                            "the functions that ran meanwhile are counted too low.",
                            loader->samples->lost);
    if (loader->lost_counts)
        sp_profile_add_note(profile,
                            "Page faults, context switches and other counts are too low: %" PRIu64
                            " of their records came faster than they were read.",
                            loader->lost_counts);
}

int sp_samples_load(struct sp_trace *trace, struct sp_profile *profile, const struct sp_trace_file *files,
                    size_t count)
{
    struct loader loader = {.profile = profile, .samples = &trace->samples};
    loader.failed = sp_owners_build(&loader.owners, profile, trace) != 0;
    trace->samples.stage_count = (unsigned)loader.owners.stages.count;
    for (size_t i = 0; i < count && !loader.failed; i++)
        read_file(&loader, &files[i]);
    sp_owners_free(&loader.owners);
    sp_map_free(&loader.functions);
    sp_map_free(&loader.sources);
    sp_map_free(&loader.stacks);
    sp_array_free(&loader.is_openmp);
    trace->samples.has_gaps |= loader.ranks < profile->ranks.count || is_much_lost(&trace->samples);
    if (loader.failed || sp_hotspots_find(profile, trace)) {
        sp_samples_free(&trace->samples);
        return -ENOMEM;
    }
    note_gaps(&loader);
    return 0;
}

void sp_add_samples(struct sp_trace *trace, struct sp_profile *profile, const char *folder)
{
    sp_trace_files files = {0};
    int status = sp_run_list_files(folder, "samples", &files);
    for (size_t i = files.count; profile->ranks_left_out && i-- > 0;) {
        if (sp_profile_find_rank(profile, files.items[i].rank))
            continue;
        free((char *)files.items[i].path);
        memmove(&files.items[i], &files.items[i + 1], (--files.count - i) * sizeof *files.items);
    }
    if (!status && files.count)
        status = sp_samples_load(trace, profile, files.items, files.count);
    if (status)
        sp_profile_add_note(profile, "The samples are left out: %s.", strerror(-status));
    sp_run_free_files(&files);
}

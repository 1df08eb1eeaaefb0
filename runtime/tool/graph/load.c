#include "tool/graph/loader.h"

#include <math.h>
#include <string.h>

struct sp_loader sp_loader_begin(struct sp_trace *trace, struct sp_profile *profile)
{
    *trace = (struct sp_trace){.complete = true,
                               .edges_known = true,
                               .details_known = true,
                               .priorities_known = true,
                               .marks_known = true};
    return (struct sp_loader){.trace = trace, .profile = profile};
}

void sp_loader_add_rank(struct sp_loader *loader, int number)
{
    const struct sp_rank *known = sp_profile_find_rank(loader->profile, number);
    bool stale = !known || !known->complete;
    SP_LOADER_ADD(loader, &loader->ranks, .rank = number, .stale = stale, .reset = INT64_MIN);
    struct sp_rank *rank = sp_profile_rank(loader->profile, number);
    loader->failed |= !rank;
    if (loader->failed)
        return;
    rank->traced = true;
    rank->complete = !stale;
}

static int parse_source(struct sp_loader *loader, struct sp_source *source, const struct sp_trace_file *file,
                        struct sp_error *error)
{
    sp_loader_add_rank(loader, file->rank);
    if (loader->failed)
        return 0;
    sp_loader_parse(loader, source, file->path);
    return source->status
               ? sp_fail(error, source->status, "cannot read %s: %s", file->path, strerror(-source->status))
               : 0;
}

static void mark_incomplete(struct sp_loader *loader, int number)
{
    struct sp_rank *rank =
        sp_profile_find_rank(loader->profile, number) ? sp_profile_rank(loader->profile, number) : NULL;
    if (rank)
        rank->complete = false;
    loader->trace->complete = false;
    loader->trace->has_holes = true;
}

/* A file that does not open is passed over, if the run has another that may. */
static int parse_file(struct sp_loader *loader, const struct sp_trace_file *file, bool has_other,
                      struct sp_error *error)
{
    struct sp_source source;
    int status = sp_source_open(&source, file->path, error);
    const char *run = loader->profile->run;
    if (!status && run && *source.run && strcmp(sp_trace_label_of(run).run, source.run) != 0) {
        status = sp_fail(error, -EXDEV, "%s is from another run than the files beside it; move it away",
                         file->path);
    } else if (!status) {
        if (!run && *source.run)
            loader->profile->run = sp_profile_text(loader->profile, source.run);
        status = parse_source(loader, &source, file, error);
    } else if (has_other && status != -ENOTSUP && status != -ENOMEM) {
        sp_profile_add_note(loader->profile, "%s.", error->text);
        mark_incomplete(loader, file->rank);
        status = 0;
    }
    sp_source_close(&source);
    return status;
}

static void add_to_rank(const struct sp_profile *profile, double *sums, int rank, double amount)
{
    const struct sp_rank *row = sp_profile_find_rank(profile, rank);
    if (row)
        sums[row - profile->ranks.items] += amount;
}

/*
 * A file has an end record after each report, so one that stops there looks whole. The stored counts tell.
 * They may be ahead of the trace by the task that each worker was ending.
 */
static void find_lost_tasks(struct sp_loader *loader)
{
    struct sp_profile *profile = loader->profile;
    double *lost = calloc(profile->ranks.count, sizeof *lost);
    loader->failed |= !lost;
    if (!lost)
        return;
    SP_EACH (kernel, profile->kernels)
        SP_EACH (part, kernel->parts)
            add_to_rank(profile, lost, part->rank, (double)sp_kernel_count(&part->figures));
    SP_EACH (worker, profile->workers)
        add_to_rank(profile, lost, worker->rank, -1);
    SP_EACH (rank, loader->ranks)
        add_to_rank(profile, lost, rank->rank, -(double)rank->unloaded_tasks);
    SP_EACH (task, loader->trace->tasks)
        if (task->kind == SP_TASK_EXECUTED)
            add_to_rank(profile, lost, profile->workers.items[task->worker].rank, -1);
    SP_EACH (rank, profile->ranks) {
        if (!rank->traced || !rank->complete || lost[rank - profile->ranks.items] <= 0)
            continue;
        sp_profile_add_note(profile,
                            "The trace lacks tasks that rank %d counted: rank-%d.trace is missing, cut "
                            "short or from another run.",
                            rank->rank, rank->rank);
        mark_incomplete(loader, rank->rank);
    }
    free(lost);
}

/* A rank's workers stand together, and have equal totals if they were there for the same time. */
static void find_absent_workers(struct sp_loader *loader)
{
    const struct sp_profile *profile = loader->profile;
    for (size_t i = 1; i < profile->workers.count; i++) {
        const struct sp_worker *a = &profile->workers.items[i - 1], *b = a + 1;
        const struct sp_rank *rank = sp_profile_find_rank(profile, a->rank);
        loader->trace->workers_changed |=
            a->rank == b->rank && rank && rank->complete &&
            fabs(a->total - b->total) > fmax(fmax(a->total, b->total) / 10, 0.005);
    }
}

static void resolve(struct sp_loader *loader)
{
    static void (*const steps[])(struct sp_loader *) = {
        find_lost_tasks,          find_absent_workers,      sp_loader_close_holds,     sp_loader_align,
        sp_loader_match_messages, sp_loader_order,          sp_loader_connect,         sp_loader_clip,
        sp_loader_clip_movement,  sp_loader_time_transfers, sp_loader_find_throttling, sp_loader_rebuild,
    };
    for (size_t i = 0; i < SP_LENGTH(steps) && !loader->failed; i++)
        steps[i](loader);
    SP_EACH (rank, loader->ranks)
        loader->trace->complete &= !rank->stale;
    if (loader->ranks.count + loader->profile->ranks_left_out < (size_t)loader->profile->world_size)
        loader->trace->complete = false;
}

static void free_loader(struct sp_loader *loader)
{
    SP_EACH (rank, loader->ranks) {
        sp_array_free(&rank->clock);
        sp_array_free(&rank->windows);
        sp_array_free(&rank->events);
        sp_array_free(&rank->device_copies);
    }
    sp_array_free(&loader->ranks);
    sp_array_free(&loader->thread_ranks);
    sp_array_free(&loader->uses);
    sp_array_free(&loader->accesses);
    sp_array_free(&loader->identities);
    sp_array_free(&loader->holds);
    sp_array_free(&loader->messages);
    sp_map_free(&loader->name_index);
    sp_map_free(&loader->partners);
    sp_map_free(&loader->untimed);
    sp_map_free(&loader->blocking_holds);
    sp_array_free(&loader->order);
    sp_array_free(&loader->numbers);
}

int sp_loader_finish(struct sp_loader *loader, int status, const char *path, struct sp_error *error)
{
    struct sp_trace *trace = loader->trace;
    if (!status && !loader->resolved)
        resolve(loader);
    else if (!status && !loader->failed)
        loader->failed = sp_movement_settle(&trace->movement) != 0;
    if (!status && !loader->failed && !loader->is_part)
        loader->failed = sp_movement_find_needs(&trace->movement, loader->profile) ||
                         sp_hotspots_find(loader->profile, trace);
    if (!status && (loader->failed || loader->profile->failed))
        status = sp_fail(error, -ENOMEM, "not enough memory to load the trace %s", path);
    free_loader(loader);
    if (status)
        sp_trace_free(trace);
    return status;
}

int sp_trace_load(struct sp_trace *trace, struct sp_profile *profile, const struct sp_trace_file *files,
                  size_t count, struct sp_error *error)
{
    if (!count)
        return sp_fail(error, -ENOENT, "this run has no trace: record one with starprof run --trace");
    struct sp_loader loader = sp_loader_begin(trace, profile);
    int status = 0;
    for (size_t i = 0; i < count && !status && !loader.failed; i++) {
        status = parse_file(&loader, &files[i], loader.ranks.count || i + 1 < count, error);
        if (!status && loader.resolved && count > 1)
            status = sp_fail(error, -EINVAL, "%s holds a whole run: move the other traces out of its folder",
                             files[i].path);
    }
    return sp_loader_finish(&loader, status, files[0].path, error);
}

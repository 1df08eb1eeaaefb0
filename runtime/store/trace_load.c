#include "store/trace_loader.h"

static int parse_file(struct sp_loader *loader, const struct sp_trace_file *file, struct sp_error *error)
{
    const struct sp_rank *known = sp_profile_find_rank(loader->profile, file->rank);
    bool stale = !known || !known->complete;
    SP_LOADER_ADD(loader, &loader->ranks, .rank = file->rank, .stale = stale, .reset = INT64_MIN);
    struct sp_rank *rank = sp_profile_rank(loader->profile, file->rank);
    loader->failed |= !rank;
    if (loader->failed)
        return 0;
    rank->traced = true;
    rank->complete = !stale;
    return sp_loader_parse(loader, file, error);
}

static void resolve(struct sp_loader *loader)
{
    static void (*const steps[])(struct sp_loader *) = {
        sp_loader_close_holds, sp_loader_align, sp_loader_match_messages, sp_loader_order,
        sp_loader_connect,     sp_loader_clip,  sp_loader_rebuild,
    };
    for (size_t i = 0; i < SP_LENGTH(steps) && !loader->failed; i++)
        steps[i](loader);
    SP_EACH (rank, loader->ranks)
        loader->trace->complete &= !rank->stale;
    if (loader->ranks.count < (size_t)loader->profile->world_size)
        loader->trace->complete = false;
}

static void free_loader(struct sp_loader *loader)
{
    SP_EACH (rank, loader->ranks) {
        sp_array_free(&rank->clock);
        sp_array_free(&rank->windows);
        sp_array_free(&rank->events);
    }
    sp_array_free(&loader->ranks);
    sp_array_free(&loader->thread_ranks);
    sp_array_free(&loader->uses);
    sp_array_free(&loader->names);
    sp_array_free(&loader->holds);
    sp_array_free(&loader->messages);
    sp_map_free(&loader->partners);
    sp_map_free(&loader->blocking_holds);
    sp_array_free(&loader->order);
}

int sp_trace_load(struct sp_trace *trace, struct sp_profile *profile, const struct sp_trace_file *files,
                  size_t count, struct sp_error *error)
{
    if (!count)
        return sp_fail(error, -ENOENT, "this run has no trace: record one with starprof run --trace");
    *trace = (struct sp_trace){.complete = true, .edges_known = true, .details_known = true};
    struct sp_loader loader = {.trace = trace, .profile = profile};
    int status = 0;
    for (size_t i = 0; i < count && !status && !loader.failed; i++) {
        status = parse_file(&loader, &files[i], error);
        if (!status && loader.resolved && count > 1)
            status = sp_fail(error, -EINVAL, "%s holds a whole run: move the other traces out of its folder",
                             files[i].path);
    }
    if (!status && !loader.resolved)
        resolve(&loader);
    if (!status && (loader.failed || profile->failed))
        status =
            sp_fail(error, -ENOMEM, "not enough memory to load the trace %s: it takes about 150 bytes a task",
                    files[0].path);
    free_loader(&loader);
    if (status)
        sp_trace_free(trace);
    return status;
}

#include "session/trace.h"

#include "collect/window.h"
#include "graph/trace_file.h"
#include "report/after_run.h"
#include "session/output.h"
#include "store/folder.h"

#include <string.h>
#include <unistd.h>

/* A record can take one byte in the file, and the diagnosis must fit in the program's 64 MiB too. */
#define MOST_TASKS 150000
#define MOST_BYTES (46U << 20)

void sp_trace_session_open(void)
{
    char *path = sp_output_folder() ? sp_folder_file(sp_output_folder(), sp_output_rank(), "trace") : NULL;
    if (path)
        sp_recorder_open(path, sp_output_run(), sp_windows.origin, sp_registry_put_new, sp_output_fail);
    else if (sp_output_folder())
        sp_output_fail(-ENOMEM);
    free(path);
}

void sp_trace_session_add_workers(const struct sp_profile *profile)
{
    SP_EACH (worker, profile->workers)
        sp_recorder_add_worker(worker->id, worker->name, worker->kind);
}

/* What another machine has just written to a shared folder need not show here yet. */
static bool has_all_ranks_here(const struct sp_profile *profile)
{
    const struct sp_rank *first = profile->ranks.items;
    bool all = first && profile->ranks.count >= (size_t)profile->world_size;
    for (size_t i = 1; all && i < profile->ranks.count; i++)
        all = first->host && first[i].host && strcmp(first->host, first[i].host) == 0;
    return all;
}

static bool load_files(struct sp_trace *trace, struct sp_profile *profile)
{
    SP_ARRAY(struct sp_trace_file) files = {0};
    bool loaded = !sp_array_extend(&files, profile->ranks.count);
    for (size_t i = 0; loaded && i < files.count; i++) {
        int rank = profile->ranks.items[i].rank;
        files.items[i] = (struct sp_trace_file){rank, sp_folder_file(sp_output_folder(), rank, "trace")};
        loaded = files.items[i].path && access(files.items[i].path, R_OK) == 0;
    }
    struct sp_error error;
    loaded = loaded && sp_trace_fits(files.items, files.count, MOST_BYTES) &&
             !sp_trace_load(trace, profile, files.items, files.count, &error);
    SP_EACH (file, files)
        free((char *)file->path);
    sp_array_free(&files);
    return loaded;
}

/* Other ranks may be writing still, and a file that is read halfway must not mark the profile as damaged. */
static bool load_ranks(struct sp_trace *trace, struct sp_profile *profile)
{
    struct sp_profile copy = {0};
    bool loaded = !sp_profile_merge(&copy, profile) && load_files(trace, &copy) && trace->complete;
    sp_profile_free(loaded ? profile : &copy);
    if (loaded)
        *profile = copy;
    return loaded;
}

static bool has_few_tasks(const struct sp_profile *profile)
{
    uint64_t tasks = 0;
    SP_EACH (kernel, profile->kernels)
        SP_EACH (part, kernel->parts)
            tasks += part->figures.time.count;
    return tasks <= MOST_TASKS;
}

bool sp_trace_session_load(struct sp_trace *trace, struct sp_profile *profile)
{
    if (!sp_recorder_is_on() || profile->failed || !has_few_tasks(profile) || !has_all_ranks_here(profile) ||
        !sp_recorder_lock())
        return false;
    bool loaded = !sp_recorder_flush_locked() && sp_traces_are_short(sp_output_folder()) &&
                  (profile->ranks.count > 1 ? load_ranks(trace, profile) : load_files(trace, profile));
    sp_recorder_unlock();
    return loaded;
}

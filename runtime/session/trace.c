#include "session/trace.h"

#include "collect/window.h"
#include "graph/trace_file.h"
#include "report/report.h"
#include "session/output.h"
#include "store/folder.h"

#include <string.h>
#include <unistd.h>

/* At 200 bytes each, these leave room within 64 MiB for the rings, the registry and the report. */
#define MOST_RECORDS_TO_ANALYSE 200000

void sp_trace_session_open(void)
{
    char *path = sp_output_folder() ? sp_folder_file(sp_output_folder(), sp_output_rank(), "trace") : NULL;
    if (path)
        sp_recorder_open(path, sp_windows.origin, sp_registry_put_new, sp_output_fail);
    else if (sp_output_folder())
        sp_output_fail(-ENOMEM);
    free(path);
    sp_recorder_start_writer();
}

void sp_trace_session_add_workers(const struct sp_profile *profile)
{
    SP_EACH (worker, profile->workers)
        sp_recorder_add_worker(worker->id, worker->name, worker->kind);
}

/* A trace that cannot be written counts as too long. */
static int64_t count_records_locked(void)
{
    int64_t records = sp_recorder_flush_locked();
    return records >= 0 ? records : MOST_RECORDS_TO_ANALYSE + 1;
}

int64_t sp_trace_session_count_records(void)
{
    if (!sp_recorder_is_on() || !sp_recorder_lock())
        return MOST_RECORDS_TO_ANALYSE + 1;
    int64_t records = count_records_locked();
    sp_recorder_unlock();
    return records;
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
    loaded = loaded && !sp_trace_load(trace, profile, files.items, files.count, &error);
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

bool sp_trace_session_analyse(struct sp_analysis *analysis, struct sp_profile *profile,
                              int64_t records_of_ranks)
{
    if (!sp_recorder_is_on() || profile->failed || !has_all_ranks_here(profile) ||
        records_of_ranks > MOST_RECORDS_TO_ANALYSE || !sp_recorder_lock())
        return false;
    struct sp_trace trace = {0};
    bool loaded = count_records_locked() <= MOST_RECORDS_TO_ANALYSE &&
                  (profile->ranks.count > 1 ? load_ranks(&trace, profile) : load_files(&trace, profile));
    sp_recorder_unlock();
    bool analysed = loaded && !sp_analyse(analysis, profile, &trace);
    sp_trace_free(&trace);
    return analysed;
}

void sp_trace_session_refer(FILE *stream)
{
    if (sp_recorder_is_on())
        sp_report_refer(stream, sp_output_folder());
}

#include "collect/recorder_session.h"

#include "collect/output.h"
#include "collect/window.h"
#include "report/report.h"
#include "store/folder.h"
#include "store/trace_file.h"

/* At 200 bytes each, these leave room within 64 MiB for the rings, the registry and the report. */
#define MOST_RECORDS_TO_ANALYSE 200000

static char *trace_path(void)
{
    return sp_output_folder() ? sp_folder_file(sp_output_folder(), sp_output_rank(), "trace") : NULL;
}

void sp_trace_session_open(void)
{
    char *path = trace_path();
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

bool sp_trace_session_analyse(struct sp_analysis *analysis, struct sp_profile *profile)
{
    if (!sp_recorder_is_on() || profile->failed || profile->world_size > 1 || !sp_recorder_lock())
        return false;
    int64_t records = sp_recorder_flush_locked();
    char *path = records >= 0 && records <= MOST_RECORDS_TO_ANALYSE ? trace_path() : NULL;
    struct sp_trace trace = {0};
    struct sp_error error;
    bool loaded =
        path && !sp_trace_load(&trace, profile, &(struct sp_trace_file){sp_output_rank(), path}, 1, &error);
    sp_recorder_unlock();
    bool analysed = loaded && !sp_analyse(analysis, profile, &trace);
    sp_trace_free(&trace);
    free(path);
    return analysed;
}

void sp_trace_session_refer(FILE *stream)
{
    if (sp_recorder_is_on())
        sp_report_refer(stream, sp_output_folder());
}

#include "probe/session/trace.h"

#include "core/store/folder.h"
#include "probe/collect/window.h"
#include "probe/session/output.h"

void sp_trace_session_open(void)
{
    char *path = sp_output_folder() ? sp_folder_file(sp_output_folder(), sp_output_rank(), "trace") : NULL;
    if (path)
        sp_recorder_open(path, sp_output_run(), sp_windows.origin, sp_registry_put_new, sp_output_fail);
    else if (sp_output_folder())
        sp_output_fail(-ENOMEM);
    free(path);
}

void sp_trace_session_note_gaps(struct sp_profile *profile)
{
    for (enum sp_gap gap = 0; gap < SP_GAPS && sp_recorder_is_on(); gap++)
        if (sp_recorder_has_gap(gap))
            sp_profile_add_note(profile, "%s", sp_gap_note(gap));
}

void sp_trace_session_add_workers(const struct sp_profile *profile)
{
    SP_EACH (worker, profile->workers)
        sp_recorder_add_worker(worker->id, worker->name, worker->kind);
}

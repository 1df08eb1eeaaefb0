/* The executed tasks of a trace as one table. */
#include "base/clock.h"
#include "base/text.h"
#include "model/totals.h"
#include "report/export/export.h"
#include "report/render/csv.h"

#include <inttypes.h>
#include <math.h>

static int write_path(FILE *stream, const struct sp_profile *profile, uint32_t index,
                      char *(*label)(const struct sp_profile *, uint32_t))
{
    fputc(',', stream);
    if (index == SP_NONE)
        return 0;
    char *path = label(profile, index);
    if (!path)
        return -ENOMEM;
    sp_csv_text(stream, path);
    free(path);
    return 0;
}

static int write_row(FILE *stream, const struct sp_profile *profile, size_t index, const struct sp_task *task)
{
    const struct sp_worker *worker = &profile->workers.items[task->worker];
    fprintf(stream, "%zu,%d,%d,", index, worker->rank, worker->id);
    sp_csv_text(stream, profile->kernels.items[task->kernel].name);
    fprintf(stream, ",%.9f,%.9f,%.9f,%.9f,%.9f,", sp_seconds(task->submit), sp_seconds(task->ready),
            sp_seconds(task->start), sp_seconds(task->end), sp_seconds(task->end - task->start));
    if (task->flops > 0 && isfinite(task->flops))
        fprintf(stream, "%.17g", task->flops);
    fprintf(stream, ",%" PRIu64, task->bytes);
    int status = write_path(stream, profile, task->iteration, sp_iteration_label);
    if (!status)
        status = write_path(stream, profile, task->region, sp_region_label);
    fputc('\n', stream);
    return status;
}

int sp_export_task_csv(FILE *stream, const struct sp_profile *profile, const struct sp_trace *trace)
{
    locale_t locale = sp_locale_enter();
    fputs("task,rank,worker,kernel,submit_s,ready_s,start_s,end_s,time_s,flops,bytes,iteration,region\n",
          stream);
    int status = 0;
    for (size_t i = 0; !status && i < trace->tasks.count && !ferror(stream); i++)
        if (trace->tasks.items[i].kind == SP_TASK_EXECUTED)
            status = write_row(stream, profile, i, &trace->tasks.items[i]);
    sp_locale_leave(locale);
    return status ? status : sp_export_flush(stream);
}

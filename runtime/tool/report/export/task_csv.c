/* The executed tasks of a trace as one table. */
#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/model/totals.h"
#include "tool/analysis/stages.h"
#include "tool/report/csv.h"
#include "tool/report/export/export.h"
#include "tool/report/export/task_facts.h"

#include <inttypes.h>
#include <math.h>

struct writer {
    FILE *stream;
    const struct sp_profile *profile;
    const struct sp_trace *trace;
    struct sp_task_facts facts;
    struct sp_stages stages;
};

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

/* A list is numbers with spaces between them. */
static void write_predecessors(struct writer *writer, uint32_t index)
{
    struct sp_task_facts *facts = &writer->facts;
    sp_find_predecessors(facts, index);
    for (size_t i = 0; i < facts->predecessor_count; i++)
        fprintf(writer->stream, "%s%" PRIu32, i ? " " : "",
                sp_task_number(writer->trace, facts->predecessors[i]));
    if (facts->has_more)
        fputs(facts->predecessor_count ? " ..." : "...", writer->stream);
}

static void write_team(const struct writer *writer, const struct sp_task *task)
{
    size_t size;
    const uint32_t *members = sp_trace_team(writer->trace, task, &size);
    for (size_t i = 0; i < size; i++)
        fprintf(writer->stream, "%s%d", i ? " " : "", writer->profile->workers.items[members[i]].id);
}

/* The columns from `priority` on. */
static void write_place_in_run(struct writer *writer, uint32_t index)
{
    const struct sp_trace *trace = writer->trace;
    const struct sp_task *task = &trace->tasks.items[index];
    FILE *stream = writer->stream;
    fputc(',', stream);
    if (trace->priorities_known)
        fprintf(stream, "%" PRId32, task->priority);
    fputc(',', stream);
    write_predecessors(writer, index);
    fputc(',', stream);
    if (trace->details_known)
        fprintf(stream, "%.9f", sp_seconds(sp_task_overhead(task)));
    unsigned marks = writer->facts.marks[index];
    fprintf(stream, ",%u,%d,%d,", writer->stages.items[sp_stage_of(&writer->stages, task)].number,
            (marks & SP_MARK_CRITICAL) != 0, (marks & SP_MARK_OUTLIER) != 0);
    write_team(writer, task);
    fputc(',', stream);
    sp_csv_text(stream, sp_trace_name(trace, task));
    fputc(',', stream);
    if (!isnan(writer->profile->workers.items[task->worker].device))
        fprintf(stream, "%.9f", sp_seconds(task->device));
    fputc(',', stream);
    sp_csv_text(stream, sp_trace_source(trace, task));
}

static int write_row(struct writer *writer, uint32_t index)
{
    FILE *stream = writer->stream;
    const struct sp_profile *profile = writer->profile;
    const struct sp_task *task = &writer->trace->tasks.items[index];
    const struct sp_worker *worker = &profile->workers.items[task->worker];
    fprintf(stream, "%" PRIu32 ",%d,%d,", sp_task_number(writer->trace, index), worker->rank, worker->id);
    sp_csv_text(stream, profile->kernels.items[task->kernel].name);
    fprintf(stream, ",%.9f,%.9f,%.9f,%.9f,", sp_seconds(task->submit), sp_seconds(task->ready),
            sp_seconds(task->start), sp_seconds(task->end));
    if (!task->untimed)
        fprintf(stream, "%.9f", sp_seconds(task->end - task->start));
    fputc(',', stream);
    if (task->flops > 0 && isfinite(task->flops))
        fprintf(stream, "%.17g", task->flops);
    fprintf(stream, ",%" PRIu64, task->bytes);
    int status = write_path(stream, profile, task->iteration, sp_iteration_label);
    if (!status)
        status = write_path(stream, profile, task->region, sp_region_label);
    write_place_in_run(writer, index);
    fputc('\n', stream);
    return status;
}

int sp_export_task_csv(FILE *stream, const struct sp_profile *profile, const struct sp_trace *trace)
{
    locale_t locale = sp_locale_enter();
    struct writer writer = {.stream = stream, .profile = profile, .trace = trace};
    int status = sp_task_facts_build(&writer.facts, profile, trace);
    status = status ? status : sp_find_stages(&writer.stages, trace);
    if (!status)
        fputs("task,rank,worker,kernel,submit_s,ready_s,start_s,end_s,time_s,flops,bytes,iteration,region,"
              "priority,predecessors,overhead_s,stage,critical,outlier,workers,name,device_s,submitted_at\n",
              stream);
    for (uint32_t i = 0; !status && i < trace->tasks.count && !ferror(stream); i++)
        if (trace->tasks.items[i].kind == SP_TASK_EXECUTED)
            status = write_row(&writer, i);
    sp_task_facts_free(&writer.facts);
    sp_locale_leave(locale);
    return status ? status : sp_export_flush(stream);
}

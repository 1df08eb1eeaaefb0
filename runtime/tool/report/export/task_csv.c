/* The executed tasks of a trace as one table. */
#include "core/model/totals.h"
#include "tool/analysis/stages.h"
#include "tool/model/sites.h"
#include "tool/report/csv.h"
#include "tool/report/export/digits.h"
#include "tool/report/export/export.h"
#include "tool/report/export/lineage.h"

#include <math.h>
#include <string.h>

/* Texts by an index, each made when it is first asked for. */
typedef SP_ARRAY(char *) text_cache;

struct writer {
    FILE *stream;
    const struct sp_profile *profile;
    const struct sp_trace *trace;
    struct sp_task_facts facts;
    text_cache iterations, regions, data;
    SP_ARRAY(char) field;
    bool is_whole; /* the critical path of a slice is not the run's */
    bool failed;   /* out of memory */
};

static void separate(const struct writer *writer)
{
    putc_unlocked(',', writer->stream);
}

static void write_seconds(const struct writer *writer, int64_t nanoseconds, bool is_known)
{
    separate(writer);
    if (is_known)
        sp_put_seconds(writer->stream, nanoseconds);
}

static void write_text(const struct writer *writer, const char *text)
{
    separate(writer);
    sp_csv_text(writer->stream, text);
}

static char *iteration_text(const struct writer *writer, uint32_t index)
{
    return sp_iteration_label(writer->profile, index);
}

static char *region_text(const struct writer *writer, uint32_t index)
{
    return sp_region_label(writer->profile, index);
}

static char *data_text(const struct writer *writer, uint32_t index)
{
    return strdup(sp_data_label(&writer->trace->movement, index).text);
}

/* NULL for SP_NONE, and without memory. */
static const char *cached(struct writer *writer, text_cache *cache, uint32_t index,
                          char *(*make)(const struct writer *, uint32_t))
{
    if (index == SP_NONE || (writer->failed |= sp_array_extend(cache, (size_t)index + 1) != 0))
        return NULL;
    if (!cache->items[index])
        cache->items[index] = make(writer, index);
    writer->failed |= !cache->items[index];
    return cache->items[index];
}

static void free_cache(text_cache *cache)
{
    SP_EACH (text, *cache)
        free(*text);
    sp_array_free(cache);
}

static void write_flops(const struct writer *writer, double flops)
{
    separate(writer);
    if (flops >= 1 && flops < 1e17 && (double)(uint64_t)flops == flops)
        sp_put_count(writer->stream, (uint64_t)flops);
    else if (flops > 0 && isfinite(flops))
        fprintf(writer->stream, "%.17g", flops);
}

/* A list is numbers with spaces between them. */
static void write_predecessors(struct writer *writer, uint32_t index)
{
    struct sp_task_facts *facts = &writer->facts;
    writer->failed |= sp_number_predecessors(facts, index) != 0;
    separate(writer);
    for (size_t i = 0; i < facts->numbers.count; i++) {
        if (i)
            putc_unlocked(' ', writer->stream);
        sp_put_count(writer->stream, facts->numbers.items[i]);
    }
    if (facts->has_more)
        fputs(facts->numbers.count ? " ..." : "...", writer->stream);
}

static void write_team(const struct writer *writer, const struct sp_task *task)
{
    size_t size;
    const uint32_t *members = sp_trace_team(writer->trace, task, &size);
    for (size_t i = 0; i < size; i++) {
        putc_unlocked(i ? ' ' : ',', writer->stream);
        sp_put_signed(writer->stream, writer->profile->workers.items[members[i]].id, 0);
    }
}

/* The columns from `priority` to `submitted_at`. */
static void write_place_in_run(struct writer *writer, uint32_t index)
{
    const struct sp_trace *trace = writer->trace;
    const struct sp_task *task = &trace->tasks.items[index];
    const struct sp_stages *stages = &writer->facts.analysis.stages;
    separate(writer);
    if (trace->priorities_known)
        sp_put_signed(writer->stream, task->priority, 0);
    write_predecessors(writer, index);
    write_seconds(writer, sp_task_overhead(task), trace->details_known);
    separate(writer);
    sp_put_count(writer->stream, stages->items[sp_stage_of(stages, task)].number);
    separate(writer);
    if (writer->is_whole)
        putc_unlocked(writer->facts.marks[index] & SP_MARK_CRITICAL ? '1' : '0', writer->stream);
    separate(writer);
    putc_unlocked(writer->facts.marks[index] & SP_MARK_OUTLIER ? '1' : '0', writer->stream);
    write_team(writer, task);
    write_text(writer, sp_trace_name(trace, task));
    write_seconds(writer, task->device, !isnan(writer->profile->workers.items[task->worker].device));
    write_text(writer, task->source ? sp_site_first(sp_trace_source(trace, task)).source : NULL);
}

/* The columns `data`, `modes` and `tag`. */
static void write_data(struct writer *writer, const struct sp_task *task)
{
    static const char between[] = "; ";
    size_t count, length = 0;
    const struct sp_data_access *accesses = sp_trace_accesses(writer->trace, task, &count);
    if ((writer->failed |=
         sp_array_reserve(&writer->field, count * (SP_DATA_LABEL_SIZE + sizeof between)) != 0))
        return;
    for (size_t i = 0; i < count; i++) {
        const char *label = cached(writer, &writer->data, accesses[i].data, data_text);
        if (!label)
            return;
        length = (size_t)(stpcpy(stpcpy(writer->field.items + length, i ? between : ""), label) -
                          writer->field.items);
    }
    write_text(writer, count ? writer->field.items : NULL);
    separate(writer);
    for (size_t i = 0; i < count; i++) {
        if (i)
            putc_unlocked(' ', writer->stream);
        fputs_unlocked(sp_mode_name(accesses[i].mode), writer->stream);
    }
    separate(writer);
    if (task->tag)
        sp_put_count(writer->stream, *sp_trace_tag(writer->trace, task));
}

static void write_row(struct writer *writer, uint32_t index)
{
    FILE *stream = writer->stream;
    const struct sp_task *task = &writer->trace->tasks.items[index];
    const struct sp_worker *worker = &writer->profile->workers.items[task->worker];
    sp_put_count(stream, sp_task_number(writer->trace, index));
    separate(writer);
    sp_put_signed(stream, worker->rank, 0);
    separate(writer);
    sp_put_signed(stream, worker->id, 0);
    write_text(writer, writer->profile->kernels.items[task->kernel].name);
    write_seconds(writer, task->submit, true);
    write_seconds(writer, task->ready, true);
    write_seconds(writer, task->start, true);
    write_seconds(writer, task->end, true);
    write_seconds(writer, task->end - task->start, !task->untimed);
    write_flops(writer, task->flops);
    separate(writer);
    sp_put_count(stream, task->bytes);
    write_text(writer, cached(writer, &writer->iterations, task->iteration, iteration_text));
    write_text(writer, cached(writer, &writer->regions, task->region, region_text));
    write_place_in_run(writer, index);
    write_data(writer, task);
    putc_unlocked('\n', stream);
}

static int write_rows(FILE *stream, void *lineage, const struct sp_piece *piece)
{
    const struct sp_trace *trace = piece->trace;
    struct writer writer = {.stream = stream,
                            .profile = piece->profile,
                            .trace = trace,
                            .is_whole = piece->is_first && piece->is_last};
    int status = sp_task_facts_build(&writer.facts, piece->profile, trace);
    if (!status && !writer.is_whole)
        status = sp_lineage_recall(lineage, &writer.facts, piece->is_first);
    if (!status && piece->is_first)
        fputs("task,rank,worker,kernel,submit_s,ready_s,start_s,end_s,time_s,flops,bytes,iteration,region,"
              "priority,predecessors,overhead_s,stage,critical,outlier,workers,name,device_s,submitted_at,"
              "data,modes,tag\n",
              stream);
    for (uint32_t i = 0; !status && !writer.failed && i < trace->tasks.count && !ferror_unlocked(stream); i++)
        if (trace->tasks.items[i].kind == SP_TASK_EXECUTED)
            write_row(&writer, i);
    status = writer.failed ? -ENOMEM : status;
    if (!status && !piece->is_last)
        status = sp_lineage_record(lineage, &writer.facts);
    free_cache(&writer.iterations);
    free_cache(&writer.regions);
    free_cache(&writer.data);
    sp_array_free(&writer.field);
    sp_task_facts_free(&writer.facts);
    return status;
}

static bool declares_dependencies(const struct sp_run *run)
{
    SP_EACH (file, run->large.files)
        SP_EACH (frame, file->index.frames)
            if (frame->times[SP_DECLARES].least <= frame->times[SP_DECLARES].most)
                return true;
    return false;
}

int sp_export_task_csv(FILE *stream, const struct sp_run *run, struct sp_error *error)
{
    struct sp_lineage lineage = {.declares = declares_dependencies(run)};
    int status =
        sp_run_write(stream, run, &(struct sp_piece_writer){.write = write_rows, .context = &lineage}, error);
    sp_lineage_free(&lineage);
    return status;
}

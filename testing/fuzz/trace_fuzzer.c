/* Loads any bytes as a trace, checks all that tool/model/trace.h promises, and analyses the result. */
#include "core/trace/sink.h"
#include "record_files.h"
#include "tool/analysis/diagnosis/analysis.h"

#include <string.h>

static bool is_index(uint32_t index, size_t count)
{
    return index == SP_NONE || index < count;
}

static void check_task(const struct sp_trace *trace, const struct sp_profile *profile, size_t index)
{
    const struct sp_task *task = &trace->tasks.items[index];
    CHECK(task->submit <= task->ready && task->ready <= task->start && task->start <= task->end);
    CHECK(task->thread < trace->threads.count && is_index(task->submitter, index) &&
          task->fetch <= task->before);
    CHECK(is_index(task->region, profile->timers[SP_REGION].count));
    CHECK(is_index(task->iteration, profile->iterations.count));
    if (task->kind == SP_TASK_EXECUTED)
        CHECK(task->kernel < profile->kernels.count && task->worker < profile->workers.count);
    else
        CHECK(task->kernel == SP_NONE && task->worker == SP_NONE);
    CHECK(task->name <= trace->names.count && task->team <= trace->teams.count);
    CHECK(task->source <= trace->names.count);
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(trace, index, &count);
    CHECK(count <= trace->edges.count);
    while (count--)
        CHECK(predecessors[count] < index);
    CHECK(task->accesses <= trace->accesses.count && task->tag <= trace->tags.count);
    const struct sp_data_access *accesses = sp_trace_accesses(trace, task, &count);
    while (count--)
        CHECK(accesses[count].data < trace->movement.data.count);
}

static void check(const struct sp_trace *trace, const struct sp_profile *profile)
{
    for (size_t i = 0; i < trace->tasks.count; i++)
        check_task(trace, profile, i);
    SP_EACH (thread, trace->threads)
        CHECK(sp_profile_find_rank(profile, thread->rank) &&
              is_index(thread->worker, profile->workers.count));
    SP_EACH (wait, trace->waits) {
        CHECK(wait->begin <= wait->end && wait->thread < trace->threads.count);
        CHECK(wait->source <= trace->names.count);
        for (uint32_t i = 0; i < wait->awaited_count; i++)
            CHECK(trace->awaited.items[wait->first_awaited + i] < trace->tasks.count);
    }
    SP_EACH (span, trace->spans)
        CHECK(span->begin <= span->end && span->thread < trace->threads.count &&
              span->timer < profile->timers[span->kind].count);
    SP_EACH (member, trace->members)
        CHECK(*member < profile->workers.count);
    SP_EACH (role, trace->roles)
        CHECK(role->task < trace->tasks.count && role->group < trace->group_count);
    SP_EACH (off, trace->off_core)
        CHECK(off->begin <= off->end && off->worker < profile->workers.count);
    SP_EACH (window, trace->windows)
        CHECK(window->begin <= window->end && sp_profile_find_rank(profile, window->rank));
}

static void load(const uint8_t *data, size_t size, uint8_t version)
{
    struct files files;
    open_files(&files, data, size, version);

    struct sp_profile profile = {0};
    struct sp_trace trace = {0};
    struct sp_error error = {0};
    struct sp_analysis analysis = {0};
    if (sp_trace_load(&trace, &profile, files.list, (size_t)files.count, &error)) {
        CHECK(strstr(error.text, "/proc/self/fd/"));
    } else {
        check(&trace, &profile);
        sp_analyse(&analysis, &profile, &trace);
    }
    sp_analysis_free(&analysis);
    sp_trace_free(&trace);
    sp_profile_free(&profile);
    close_files(&files);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    for (uint8_t version = 1; version <= SP_TRACE_VERSION; version++)
        load(data, size, version);
    return 0;
}

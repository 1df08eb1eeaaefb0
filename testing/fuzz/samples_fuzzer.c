/*
 * Loads any bytes as the samples of a run, checks what tool/model/samples.h promises, and reports on them.
 *
 * The run is made up and small, for speed. It has the clock and the threads of a stored one, whose samples
 * therefore fall in its tasks.
 */
#include "../unit/synthetic.h"
#include "core/trace/sink.h"
#include "record_files.h"
#include "tool/analysis/samples/load.h"
#include "tool/analysis/samples/naming.h"
#include "tool/report/export/export.h"
#include "tool/report/json.h"
#include "tool/report/report.h"

#include <math.h>

enum {
    WORKERS = 2,
    STAGES = 2,
    TASKS_A_STAGE = 6
};

#define ADD(list, ...)                                                                                       \
    (CHECK(!sp_array_extend(&(list), (list).count + 1)), (list).items[(list).count - 1] = (__VA_ARGS__))

static const struct sp_trace *stored_trace(void)
{
    static struct sp_profile profile;
    static struct sp_trace trace;
    struct sp_error error;
    CHECK(trace.tasks.count ||
          !sp_trace_load(&trace, &profile, &(struct sp_trace_file){0, SAMPLED_TRACE}, 1, &error));
    return &trace;
}

static void make_run(struct synthetic *run)
{
    const struct sp_trace *stored = stored_trace();
    int64_t time = stored->windows.items->end / STAGES / TASKS_A_STAGE;
    synthetic_begin(run, 1, WORKERS);
    for (int stage = 0; stage < STAGES; stage++) {
        run->clock[0] += 2 * time;
        for (int i = 0; i < TASKS_A_STAGE; i++)
            ADD_TASK(run, .kernel = stage ? "second" : "first", .time = time, .before = (uint32_t)time / 8);
        synthetic_wait(run, 0, SP_NONE);
    }
    synthetic_end(run);
    ADD(run->trace.clocks, *stored->clocks.items);
    SP_EACH (thread, stored->threads) {
        if (thread->worker < WORKERS)
            ADD(run->trace.threads, *thread);
        else
            run->trace.threads.items->number = thread->number;
    }
    SP_EACH (thread, stored->system_threads)
        ADD(run->trace.system_threads, *thread);
}

static void check(const struct sp_trace *trace, const struct sp_profile *profile)
{
    const struct sp_samples *samples = &trace->samples;
    SP_EACH (stack, samples->stacks)
        CHECK(stack->function < samples->functions.count &&
              (stack->caller == SP_NONE || stack->caller < stack - samples->stacks.items));
    SP_EACH (sample, samples->list) {
        CHECK(sample->weight > 0 && isfinite(sample->weight) && sample->period <= 2 * samples->stage_count);
        CHECK(sample->counter < SP_COUNTERS && sample->owner < SP_OWNERS);
        CHECK(sample->source == SP_NONE || sample->source < samples->sources.count);
        CHECK(sample->task == SP_NONE || sample->task < trace->tasks.count);
        CHECK(sample->owner != SP_OWNER_KERNEL || sample->kernel < profile->kernels.count);
        if (sample->counter == SP_COUNTER_TIME || sample->counter == SP_COUNTER_ASLEEP)
            CHECK(sample->stack < samples->stacks.count &&
                  sp_sample_own_function(samples, sample) < samples->functions.count);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static FILE *nowhere;
    CHECK(nowhere || (nowhere = fopen("/dev/null", "we")));
    struct files files;
    struct synthetic run;
    open_files(&files, data, size, SP_TRACE_VERSION);
    make_run(&run);
    CHECK(!sp_samples_load(&run.trace, &run.profile, files.list, (size_t)files.count));
    check(&run.trace, &run.profile);

    struct sp_report report = {.profile = &run.profile,
                               .analysis = &run.analysis,
                               .sections = SP_SECTIONS_ALL,
                               .every_row = size % 2};
    CHECK(!sp_analyse_with_samples(&run.analysis, &run.profile, &run.trace));
    CHECK(!sp_report_print(nowhere, &report) && !sp_report_json(nowhere, &report));
    CHECK(!sp_export_folded(nowhere, &(struct sp_run){.profile = run.profile, .trace = run.trace},
                            &(struct sp_error){0}));
    synthetic_free(&run);
    close_files(&files);
    return 0;
}

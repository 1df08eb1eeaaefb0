/* The analysis of a run of any size. That of a large one is the sum of its ranks' summaries. */
#include "tool/analysis/diagnosis/steps.h"
#include "tool/analysis/samples/naming.h"
#include "tool/analysis/slices/steps.h"
#include "tool/model/parallel.h"

struct gathering {
    struct sp_total *total;
    size_t threads; /* of each rank */
    struct sp_error *error;
    bool has_failed;
};

struct summarising {
    struct sp_rank_summary summary;
    struct sp_error error;
};

static int summarise(void *context, size_t job, void *state)
{
    const struct gathering *gathering = context;
    struct summarising *own = state;
    const struct sp_run *run = gathering->total->run;
    own->summary.file = &run->large.files.items[job];
    return sp_summarise(&own->summary, run, &gathering->total->analysis->stages, gathering->threads,
                        &own->error);
}

static int add_summary(void *context, size_t job, void *state, int status)
{
    (void)job;
    struct gathering *gathering = context;
    struct summarising *own = state;
    status = status ? status : sp_total_add_rank(gathering->total, &own->summary);
    if (status && !gathering->has_failed)
        *gathering->error = own->error;
    gathering->has_failed |= status != 0;
    sp_rank_summary_free(&own->summary);
    return status;
}

static int begin_total(struct sp_analysis *analysis, const struct sp_run *run)
{
    struct sp_stages stages;
    if (sp_analysis_begin(analysis, &run->profile, &run->trace) || sp_outline_stages(&stages, run))
        return -ENOMEM;
    analysis->stages = stages;
    if (stages.count < 2)
        return 0;
    if (!(analysis->parts = calloc(stages.count, sizeof *analysis->parts)))
        return -ENOMEM;
    for (size_t i = 0; i < stages.count; i++) {
        if (sp_analysis_begin(&analysis->parts[i], &run->profile, &run->trace))
            return -ENOMEM;
        sp_array_free(&analysis->parts[i].iterations);
        sp_array_free(&analysis->parts[i].regions);
    }
    return 0;
}

int sp_outline_axis(struct sp_axis *axis, const struct sp_stages *stages, const struct sp_trace *outline)
{
    int64_t start = stages->items->start, end = stages->items[stages->count - 1].end;
    SP_EACH (window, outline->windows)
        sp_cover_add(&axis->stretches, sp_later(window->begin, start), sp_earlier(window->end, end));
    if (sp_cover_close(&axis->stretches))
        return -ENOMEM;
    axis->begin = start;
    axis->length = sp_cover_length(&axis->stretches);
    return 0;
}

static int add_caveats(struct sp_analysis *analysis, const struct sp_run *run)
{
    int status = sp_add_caveats(analysis, &run->profile, &run->trace);
    if (status || !analysis->task_count)
        return status;
    return sp_add_caveat(
        analysis,
        sp_text_format(
            "The run is large, so it was read in slices. Its sums cover all of it. For the tasks of "
            "the critical path and for single transfers, choose a part with --from and --to."));
}

static int measure_large(struct sp_total *total, struct sp_error *error)
{
    struct sp_analysis *analysis = total->analysis;
    const struct sp_run *run = total->run;
    size_t ranks = run->large.files.count, threads = sp_usable_threads();
    struct gathering gathering = {total, ranks < threads ? threads / ranks : 1, error, false};
    int status = begin_total(analysis, run);
    if (!status && analysis->stages.count) {
        status = sp_run_jobs(&(struct sp_jobs){ranks, threads, sizeof(struct summarising), &gathering,
                                               summarise, add_summary});
        if (!status)
            sp_total_close(total);
        status = status ? status : sp_outline_axis(&analysis->schedule.axis, &analysis->stages, &run->trace);
        status = status ? status : sp_measure_outside(analysis, &run->trace);
    }
    return status ? status : add_caveats(analysis, run);
}

static int study(struct sp_analysis *analysis, struct sp_run *run, bool judges, struct sp_error *error)
{
    if (!sp_run_is_large(run))
        return (judges ? sp_analyse_with_samples : sp_measure)(analysis, &run->profile, &run->trace);
    struct sp_total total = {.analysis = analysis, .run = run};
    int status = measure_large(&total, error);
    if (!status && judges && analysis->task_count)
        status = sp_judge_total(&total, error);
    sp_total_free(&total);
    return status;
}

int sp_run_measure(struct sp_analysis *analysis, struct sp_run *run, struct sp_error *error)
{
    return sp_explain_memory(study(analysis, run, false, error), run, error);
}

int sp_run_analyse(struct sp_analysis *analysis, struct sp_run *run, struct sp_error *error)
{
    return sp_explain_memory(study(analysis, run, true, error), run, error);
}

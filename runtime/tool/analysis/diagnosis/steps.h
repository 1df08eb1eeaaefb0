/* The steps of an analysis, in their order. Each needs those before it, and gives 0 or -ENOMEM. */
#ifndef SP_TOOL_ANALYSIS_DIAGNOSIS_STEPS_H
#define SP_TOOL_ANALYSIS_DIAGNOSIS_STEPS_H

#include "tool/analysis/diagnosis/analysis.h"

/* Gives an analysis its schedule, its flags and its empty rows. */
int sp_analysis_begin(struct sp_analysis *analysis, const struct sp_profile *profile,
                      const struct sp_trace *trace);
int sp_measure_outside(struct sp_analysis *analysis, const struct sp_trace *trace);
int sp_find_outliers(struct sp_analysis *analysis, const struct sp_profile *profile,
                     const struct sp_trace *trace);
int sp_split_time(struct sp_analysis *analysis, const struct sp_profile *profile,
                  const struct sp_trace *trace);
int sp_measure_submission(struct sp_analysis *analysis, const struct sp_profile *profile,
                          const struct sp_trace *trace);
void sp_find_small_kernels(struct sp_analysis *analysis);
int sp_add_caveats(struct sp_analysis *analysis, const struct sp_profile *profile,
                   const struct sp_trace *trace);

/* Takes over the sentence, which is NULL without memory. */
int sp_add_caveat(struct sp_analysis *analysis, char *sentence);

/* The largest excess first. */
void sp_sort_outliers(struct sp_analysis *analysis);

/* What the findings call the time that a trace with so many stages covers: "run", "stage" or "interval". */
const char *sp_name_of_whole(const struct sp_trace *trace, size_t stages);

/* Makes `parts` the only stage, which shares the run's lists. Gives what its gains are shares of. */
double sp_share_only_stage(struct sp_analysis *analysis, const struct sp_profile *profile,
                           const struct sp_trace *trace);

/* The run's time before its main stages and after them, or NAN. Brief stages out there start it and end it.
 */
double sp_serial_time(const struct sp_analysis *analysis, const struct sp_profile *profile,
                      const struct sp_trace *trace);

/* Whether the task has a kernel, and one of the program's own threads submitted it. */
static inline bool sp_is_the_programs(const struct sp_trace *trace, const struct sp_task *task)
{
    return task->kind == SP_TASK_EXECUTED && trace->threads.items[task->thread].worker == SP_NONE &&
           task->submitter == SP_NONE;
}

/* What one of those threads submitted. Zeroed is nothing. */
struct sp_program {
    int64_t first, last;
    size_t tasks;
};

static inline void sp_program_add(struct sp_program *into, struct sp_program more)
{
    if (into->tasks && more.tasks)
        *into = (struct sp_program){sp_earlier(into->first, more.first), sp_later(into->last, more.last),
                                    into->tasks + more.tasks};
    else if (more.tasks)
        *into = more;
}

/* The nanoseconds between a thread's submissions, and how many such gaps it has. */
struct sp_pace {
    int64_t median, mean;
    size_t steps;
};

/* That of the thread which needs longest for the tasks that it submitted from that instant on. */
int sp_find_pace(struct sp_pace *pace, const struct sp_trace *trace, int64_t since);

/* What a finding's gain is a share of. */
struct sp_whole {
    const char *name; /* "run", "stage" or "interval" */
    double time;
};

/* Makes the account of a trace of one stage. With a `whole` that has a name, it draws the findings too. */
int sp_judge_stage(struct sp_analysis *analysis, const struct sp_profile *profile,
                   const struct sp_trace *trace, struct sp_whole whole);

/*
 * A loss whose cure would gain little gets no finding, unless it is the largest. Then it is named as it was
 * measured; but more workers or another graph are advised only where a replay shows a gain.
 */
static inline bool sp_needs_gain(const enum sp_loss *order, size_t place)
{
    return place > 0 || order[place] == SP_LOSS_GRAPH || order[place] == SP_LOSS_UNUSED_CORES;
}

/* Whether the sentence for this loss needs nothing but sums, whichever fault is behind it. */
bool sp_sums_explain(enum sp_loss loss);

/* The finding for a loss that no known remedy would win back. */
struct sp_finding sp_admit_loss(const struct sp_account *account, enum sp_loss loss);

/* Makes the account and the findings of a run from those of its `parts`. */
int sp_judge_run(struct sp_analysis *analysis, const struct sp_profile *profile, const struct sp_trace *trace,
                 const char *whole);

#endif

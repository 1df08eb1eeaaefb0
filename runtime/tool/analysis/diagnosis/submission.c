/* What it cost the program to submit a task, how many were in flight, and which are too small. */
#include "core/base/clock.h"
#include "tool/analysis/diagnosis/steps.h"

#include <math.h>

/* Seconds. Larger tiles help a shorter kernel. */
#define SMALL_TASK 500e-6

/* A shorter kernel is small even where the time around it is not known. */
#define TINY_TASK 20e-6

/*
 * The thread that submitted the task, if that is one of the program's own; else SP_NONE. So too where a slice
 * lacks the tasks that were submitted around it, since they would pass for a pause.
 */
static uint32_t program_of(const struct sp_trace *trace, const struct sp_task *task)
{
    const struct sp_trace_cut *cut = &trace->part.cut;
    if (cut->is_slice && ((cut->continues && task->submit <= cut->after) || task->submit >= cut->next_submit))
        return SP_NONE;
    return sp_is_the_programs(trace, task) ? task->thread : SP_NONE;
}

int sp_find_pace(struct sp_pace *pace, const struct sp_trace *trace, int64_t since)
{
    struct sp_pair *calls = calloc(trace->tasks.count + 1, sizeof *calls);
    int64_t *own = calloc(trace->tasks.count + 1, sizeof *own);
    size_t count = 0;
    *pace = (struct sp_pace){0};
    SP_EACH (task, trace->tasks)
        if (calls && sp_is_the_programs(trace, task) && !task->added && task->submit >= since)
            calls[count++] = (struct sp_pair){task->submit, task->thread};
    int status = calls && own ? sp_sort_pairs(calls, count) : -ENOMEM;
    for (size_t i = 0; !status && i < count; i++)
        calls[i] = (struct sp_pair){calls[i].value, calls[i].key};
    status = status ? status : sp_sort_pairs(calls, count);
    for (size_t i = 1, known = 0; !status && i <= count; i++) {
        if (i < count && calls[i].key == calls[i - 1].key) {
            own[known++] = calls[i].value - calls[i - 1].value;
        } else if (known) {
            /* The first and the last of them may stand among tasks that ended elsewhere. */
            size_t ends = known / 10;
            double mean = (double)(calls[i - 1 - ends].value - calls[i - 1 - known + ends].value) /
                          (double)(known - 2 * ends);
            struct sp_pace found = {sp_percentile(own, known, 50), (int64_t)mean, known};
            if ((double)found.median * (double)known > (double)pace->median * (double)pace->steps)
                *pace = found;
            known = 0;
        }
    }
    free(own);
    free(calls);
    return status;
}

/* Gives the seconds of those that lie between the submissions in `programs`. */
static double count_waits(struct sp_submission *submission, const struct sp_program *programs,
                          const struct sp_trace *trace)
{
    const struct sp_trace_cut *cut = &trace->part.cut;
    double between = 0;
    SP_EACH (wait, trace->waits) {
        const struct sp_program *program = &programs[wait->thread];
        double time = sp_seconds(wait->end - wait->begin);
        bool is_between = program->tasks && wait->begin >= program->first && wait->end <= program->last;
        between += is_between ? time : 0;
        /* Near a cut, the submissions around a wait are those of the next slices. */
        bool is_near_cut = cut->adds_up && wait->end <= cut->last_submit &&
                           (cut->continues || (program->tasks && wait->begin >= program->first));
        if (!is_between && !is_near_cut)
            continue;
        enum sp_wait_kind kind = sp_wait_is_throttle(wait) ? SP_WAIT_THROTTLE : wait->kind;
        submission->waits[kind] += !cut->continues || wait->begin > cut->after + 1;
        submission->waited[kind] += time;
    }
    return between;
}

static int measure_cost(struct sp_analysis *analysis, const struct sp_trace *trace)
{
    struct sp_program *programs = calloc(trace->threads.count + 1, sizeof *programs);
    if (!programs)
        return -ENOMEM;
    SP_EACH (task, trace->tasks) {
        if (program_of(trace, task) != SP_NONE)
            sp_program_add(&programs[task->thread], (struct sp_program){task->submit, task->submit, 1});
    }
    struct sp_submission *submission = &analysis->submission;
    double time = -count_waits(submission, programs, trace), steps = 0;
    for (size_t i = 0; i < trace->threads.count; i++) {
        time += sp_seconds(programs[i].last - programs[i].first);
        steps += programs[i].tasks ? (double)programs[i].tasks - 1 : 0;
    }
    /* Between two windows the program's waits are not recorded. */
    bool known =
        trace->details_known && !trace->waits_missed && analysis->schedule.axis.stretches.pieces.count < 2;
    submission->time = known ? fmax(0, time) : NAN;
    submission->steps = steps;
    submission->cost = sp_ratio(submission->time, steps);
    free(programs);
    /* Behind a backlog, a slice has few of the tasks that were submitted in it. */
    const struct sp_trace_cut *cut = &trace->part.cut;
    struct sp_pace pace = {0};
    if (known && cut->is_slice && !cut->adds_up && 2 * steps < (double)analysis->task_count &&
        sp_find_pace(&pace, trace, INT64_MIN))
        return -ENOMEM;
    if (pace.steps)
        submission->cost = sp_seconds(sp_seconds(pace.mean) < SP_TASK_HANDLING ? pace.mean : pace.median);
    return 0;
}

/*
 * A pause of a few milliseconds may be a wait for a core. It is not if the thread has just woken from a wait,
 * nor are such pauses if they add up to far more than it lost. `submits` has each task's instant, in order,
 * and its program_of.
 */
static int measure_pauses(struct sp_submission *submission, const struct sp_profile *profile,
                          const struct sp_trace *trace, const struct sp_pair *submits, size_t count)
{
    struct {
        double time;
        size_t count;
    } doubtful = {0};
    struct {
        int64_t last;
        const struct sp_wait *wait; /* its next */
        bool has_begun;
    } *threads = calloc(trace->threads.count + 1, sizeof *threads);
    if (!threads)
        return -ENOMEM;
    for (size_t i = trace->waits.count; i-- > 0;)
        threads[trace->waits.items[i].thread].wait = &trace->waits.items[i];
    for (const struct sp_pair *submit = submits; submit < submits + count; submit++) {
        if (submit->value == SP_NONE)
            continue;
        __typeof__(threads) own = &threads[submit->value];
        int64_t pause = own->has_begun ? submit->key - own->last : 0;
        const struct sp_wait *first_wait = own->wait;
        for (; own->wait && own->wait < trace->waits.items + trace->waits.count &&
               own->wait->thread == submit->value && own->wait->begin < submit->key;
             own->wait++)
            pause -=
                sp_later(0, sp_earlier(own->wait->end, submit->key) - sp_later(own->wait->begin, own->last));
        if (pause > (own->wait == first_wait ? SP_LONG_PAUSE_NS : SP_SHORT_PAUSE_NS)) {
            submission->paused += sp_seconds(pause);
        } else if (pause > SP_SHORT_PAUSE_NS) {
            doubtful.time += sp_seconds(pause);
            doubtful.count++;
        }
        own->last = submit->key;
        own->has_begun = true;
    }
    /* Pauses before most tasks are their cost. */
    if (10 * doubtful.count < count &&
        doubtful.time > 1.5 * SP_SUM_THREADS(profile, SP_ROLE_SUBMITTING, off_cpu)) {
        submission->paused += doubtful.time;
        submission->least_pause = SP_SHORT_PAUSE_NS;
    }
    free(threads);
    return 0;
}

static int measure_flight(struct sp_analysis *analysis, const struct sp_profile *profile,
                          const struct sp_trace *trace)
{
    struct sp_axis *axis = &analysis->schedule.axis;
    size_t count = 0;
    struct sp_pair *submits = malloc(analysis->task_count * sizeof *submits);
    struct sp_pair *ends = malloc(analysis->task_count * sizeof *ends);
    double flown = 0;
    for (size_t i = 0; submits && ends && i < trace->tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        flown += (double)(trace->part.cut.continues
                              ? task->end - task->submit
                              : sp_axis_place(axis, task->end) - sp_axis_place(axis, task->submit));
        submits[count] = (struct sp_pair){task->submit, program_of(trace, task)};
        ends[count++] = (struct sp_pair){.key = task->end};
    }
    int status = submits && ends ? sp_sort_pairs(submits, count) : -ENOMEM;
    status = status ? status : sp_sort_pairs(ends, count);
    struct sp_submission *submission = &analysis->submission;
    for (size_t i = 0, ended = 0; !status && i < count; i++) {
        while (ended < i && ends[ended].key <= submits[i].key)
            ended++;
        if (i + 1 - ended > submission->most_in_flight)
            submission->most_in_flight = i + 1 - ended;
    }
    status = status ? status : measure_pauses(submission, profile, trace, submits, count);
    submission->in_flight = sp_ratio(flown, (double)axis->length);
    free(ends);
    free(submits);
    return status;
}

/* With many workers, tasks are also small if they end faster than StarPU can submit them. */
void sp_find_small_kernels(struct sp_analysis *analysis)
{
    size_t workers = 0;
    SP_EACH (rank, analysis->ranks)
        workers = rank->workers > workers ? rank->workers : workers;
    struct sp_submission *submission = &analysis->submission;
    double usual = sp_usual_submission(analysis);
    submission->least_task = usual < SP_TASK_HANDLING ? fmax(0, usual) * (double)workers : 0;
    SP_EACH (kernel, analysis->kernels) {
        double time = sp_usual_mean(kernel);
        double overhead = sp_ratio(kernel->overhead, (double)kernel->tasks);
        kernel->small = overhead < SP_SLOW_CALLBACK && (time < fmax(TINY_TASK, submission->least_task) ||
                                                        (time < SMALL_TASK && overhead > time / 20));
    }
}

int sp_measure_submission(struct sp_analysis *analysis, const struct sp_profile *profile,
                          const struct sp_trace *trace)
{
    analysis->submission.least_pause = SP_LONG_PAUSE_NS;
    int status = measure_cost(analysis, trace);
    /* Tasks in flight are shown for each stage, and a run of several has them in its parts. */
    if (!status && analysis->stages.count == 1)
        status = measure_flight(analysis, profile, trace);
    sp_find_small_kernels(analysis);
    return status;
}

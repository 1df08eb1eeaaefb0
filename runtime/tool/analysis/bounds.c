/*
 * The area bound is a linear program, and this solves its dual. Give the kinds of worker weights that add up
 * to one. A schedule takes at least the weighted mean of the times for which the kinds are busy, and so at
 * least the sum of what each task adds to that mean on its cheapest kind. That holds for any weights: the
 * search for the best ones can only make the bound tighter, never false.
 */
#include "tool/analysis/bounds.h"

#include <math.h>
#include <string.h>

/* Each step shrinks the search's volume a little. These many times the kinds squared leave over six digits.
 */
#define STEPS 60

/* With very many classes and kinds, the search ends after this many multiplications. */
#define MOST_WORK 2e8

struct sp_machine sp_machine_of(const struct sp_schedule *schedule, const struct sp_trace *trace)
{
    struct sp_machine machine = {.schedule = schedule, .trace = trace};
    for (size_t kind = 0; kind < schedule->kinds.count; kind++)
        machine.workers[kind] = schedule->kinds.items[kind].workers;
    return machine;
}

/* Infinite where the task cannot run. */
static double time_on(const struct sp_machine *machine, size_t index, size_t kind)
{
    const struct sp_kinds *kinds = &machine->schedule->kinds;
    const struct sp_task *task = &machine->trace->tasks.items[index];
    int64_t time = kind != machine->schedule->workers.items[task->worker].kind
                       ? sp_class_time(kinds, sp_class_of(kinds, index), kind)
                   : machine->times ? machine->times[index]
                                    : sp_task_time(kinds, machine->trace, index);
    if (time < 0 || !machine->workers[kind])
        return INFINITY;
    return machine->speedups ? floor((double)time / machine->speedups[task->kernel]) : (double)time;
}

int64_t sp_least_time(const struct sp_machine *machine, size_t task)
{
    if (machine->trace->tasks.items[task].kind != SP_TASK_EXECUTED)
        return 0;
    double least = INFINITY;
    for (size_t kind = 0; kind < machine->schedule->kinds.count; kind++) {
        double time = time_on(machine, task, kind);
        least = time < least ? time : least;
    }
    return isinf(least) ? 0 : (int64_t)least;
}

/* For how long the task alone keeps all workers of each kind busy. A team shrinks to its rank's workers. */
static void find_loads(const struct sp_machine *machine, size_t task, double *loads)
{
    size_t size;
    sp_trace_team(machine->trace, &machine->trace->tasks.items[task], &size);
    for (size_t kind = 0; kind < machine->schedule->kinds.count; kind++) {
        double workers = fmax(1, (double)machine->workers[kind]);
        double held =
            size > 1 ? fmin((double)size, ceil(workers / (double)machine->schedule->rank_count)) : 1;
        loads[kind] = time_on(machine, task, kind) * held / workers;
    }
}

/* Gives the least weighted load, and adds that kind's load to `slopes`. */
static double cheapest(const double *loads, const double *weights, size_t kinds, double *slopes)
{
    size_t best = kinds;
    for (size_t kind = 0; kind < kinds; kind++)
        if (!isinf(loads[kind]) &&
            (best == kinds || loads[kind] * weights[kind] < loads[best] * weights[best]))
            best = kind;
    if (best == kinds)
        return 0;
    slopes[best] += loads[best];
    return loads[best] * weights[best];
}

/* The search works on sums: a row for each class and kind that ran it, then one for each kind's other tasks.
 */
struct search {
    size_t kinds, rows;
    double *loads;                                                     /* by row, then kind */
    double centre[SP_MOST_KINDS], shape[SP_MOST_KINDS][SP_MOST_KINDS]; /* map a unit ball to the ellipsoid */
};

static void sum_loads(struct search *search, const struct sp_machine *machine)
{
    const struct sp_schedule *schedule = machine->schedule;
    for (size_t i = 0; i < machine->trace->tasks.count; i++) {
        const struct sp_task *task = &machine->trace->tasks.items[i];
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        size_t row = sp_class_of(&schedule->kinds, i) == SP_NONE
                         ? search->rows - search->kinds + schedule->workers.items[task->worker].kind
                         : sp_class_cell(schedule, machine->trace, i);
        double loads[SP_MOST_KINDS] = {0};
        find_loads(machine, i, loads);
        for (size_t kind = 0; kind < search->kinds; kind++)
            search->loads[row * search->kinds + kind] += loads[kind];
    }
}

/* The ellipsoid method's step: keeps the half that `slopes` points into. False once nothing is left. */
static bool cut(struct search *search, const double *slopes)
{
    double direction[SP_MOST_KINDS] = {0}, width = 0, n = (double)search->kinds;
    for (size_t j = 0; j < search->kinds; j++) {
        for (size_t i = 0; i < search->kinds; i++)
            direction[j] += search->shape[i][j] * slopes[i];
        width = hypot(width, direction[j]);
    }
    if (!(width > 0))
        return false;
    const double growth = n / sqrt(n * n - 1), squeeze = 1 - sqrt((n - 1) / (n + 1));
    for (size_t i = 0; i < search->kinds; i++) {
        double step = 0;
        for (size_t j = 0; j < search->kinds; j++)
            step += search->shape[i][j] * direction[j] / width;
        search->centre[i] += step / (n + 1);
        for (size_t j = 0; j < search->kinds; j++)
            search->shape[i][j] = growth * (search->shape[i][j] - squeeze * step * direction[j] / width);
    }
    return true;
}

/* Gives the bound at the search's centre and the way up from there, or 0 and the way back to real weights. */
static double look(const struct search *search, double *slopes, double *sum)
{
    for (size_t kind = 0; kind < search->kinds; kind++) {
        if (search->centre[kind] < 0) {
            slopes[kind] = 1;
            return 0;
        }
        *sum += search->centre[kind];
    }
    for (size_t kind = 0; *sum > 1 && kind < search->kinds; kind++)
        slopes[kind] = -1;
    double bound = 0;
    for (size_t row = 0; *sum <= 1 && row < search->rows; row++)
        bound += cheapest(search->loads + row * search->kinds, search->centre, search->kinds, slopes);
    return bound / *sum;
}

static void find_weights(struct search *search, double *weights)
{
    size_t kinds = search->kinds;
    for (size_t kind = 0; kind < kinds; kind++) {
        search->centre[kind] = 1 / (double)(kinds + 1);
        search->shape[kind][kind] = 1;
    }
    size_t steps = (size_t)fmin(STEPS * (double)(kinds * kinds), MOST_WORK / (double)(search->rows * kinds));
    for (double best = 0; steps--;) {
        double slopes[SP_MOST_KINDS] = {0}, sum = 0, bound = look(search, slopes, &sum);
        for (size_t kind = 0; bound > best && kind < kinds; kind++)
            weights[kind] = search->centre[kind] / sum;
        best = fmax(best, bound);
        if (!cut(search, slopes))
            return;
    }
}

int sp_find_area_bound(struct sp_area *area, const struct sp_machine *machine)
{
    const struct sp_kinds *kinds = &machine->schedule->kinds;
    double weights[SP_MOST_KINDS] = {0}, slopes[SP_MOST_KINDS] = {0};
    for (size_t kind = 0; kind < kinds->count; kind++)
        weights[kind] = 1 / (double)kinds->count;
    if (kinds->count > 1) {
        struct search search = {.kinds = kinds->count, .rows = (kinds->class_count + 1) * kinds->count};
        if (!(search.loads = calloc(search.rows * search.kinds, sizeof *search.loads)))
            return -ENOMEM;
        sum_loads(&search, machine);
        find_weights(&search, weights);
        free(search.loads);
    }
    /* Task by task, since a schedule may move just the slower tasks of a class. */
    *area = (struct sp_area){0};
    for (size_t i = 0; i < machine->trace->tasks.count; i++) {
        if (machine->trace->tasks.items[i].kind != SP_TASK_EXECUTED)
            continue;
        double loads[SP_MOST_KINDS] = {0};
        find_loads(machine, i, loads);
        area->bound += cheapest(loads, weights, kinds->count, slopes);
    }
    area->bound /= 1e9;
    for (size_t kind = 0; kind < kinds->count; kind++)
        area->prices[kind] = weights[kind] / fmax(1, (double)machine->workers[kind]);
    return 0;
}

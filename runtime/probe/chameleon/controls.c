/* Chameleon's clock, iterations, window and pruning counters. */
#include "config.h"
#include "probe/session/private.h"

#include <starprof.h>
#include <starprof/chameleon.h>
#include <starpu.h>

unsigned long RUNTIME_total_tasks, RUNTIME_exec_tasks, RUNTIME_comm_tasks, RUNTIME_changed_tasks;

static __attribute__((constructor)) void offer_counters(void)
{
    const struct sp_private *starprof = starprof_private(SP_VERSION);
    unsigned long *const counters[SP_PRUNING_COUNTERS] = {[SP_PRUNING_EXEC] = &RUNTIME_exec_tasks,
                                                          [SP_PRUNING_COMM] = &RUNTIME_comm_tasks,
                                                          [SP_PRUNING_CHANGED] = &RUNTIME_changed_tasks,
                                                          [SP_PRUNING_TOTAL] = &RUNTIME_total_tasks};
    if (starprof)
        starprof->adopt_pruning_counters(counters);
}

double RUNTIME_get_time(void)
{
    return starpu_timing_now() / 1e6;
}

void RUNTIME_iteration_push(CHAM_context_t *context, unsigned long iteration)
{
    (void)context;
    starprof_iteration_push(iteration);
}

void RUNTIME_iteration_pop(CHAM_context_t *context)
{
    (void)context;
    starprof_iteration_pop();
}

void RUNTIME_start_profiling(void)
{
    starprof_start();
}

void RUNTIME_stop_profiling(void)
{
    starprof_stop();
}

void RUNTIME_start_stats(void)
{
    const struct sp_private *starprof = starprof_private(SP_VERSION);
    if (starprof)
        starprof->zero_pruning_counters();
}

static unsigned long read_counter(const unsigned long *counter)
{
    return __atomic_load_n(counter, __ATOMIC_RELAXED);
}

void RUNTIME_stop_stats(void)
{
    fprintf(stderr, "\ntasks: %lu = exec: %lu + comm: %lu + changed: %lu\n",
            read_counter(&RUNTIME_total_tasks), read_counter(&RUNTIME_exec_tasks),
            read_counter(&RUNTIME_comm_tasks), read_counter(&RUNTIME_changed_tasks));
}

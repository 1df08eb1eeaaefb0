/* A solver written for Chameleon's RUNTIME_* interface. */
#include "support.h"

#include <starprof.h>
#include <starprof/chameleon.h>
#include <starpu.h>

/* Each kernel runs twice on worker 0, for at least 1 ms and 2 MFlop. */
static void run_kernels(void)
{
    static struct starpu_codelet codelets[] = {
        CODELET("map", spinning_kernel), CODELET("sgemm", spinning_kernel), CODELET("dgemm", spinning_kernel),
        CODELET("cgemm", spinning_kernel), CODELET("zgemm", spinning_kernel)};
    for (int i = 0; i < 10; i++) {
        RUNTIME_iteration_push(NULL, i % 2);
        struct starpu_task *task = task_of(&codelets[i / 2], 1000);
        task->flops = i / 2 ? 2e6 : 0;
        task->execute_on_a_specific_worker = 1;
        CHECK(starpu_task_submit(task) == 0);
        RUNTIME_iteration_pop(NULL);
    }
    CHECK(starpu_task_wait_for_all() == 0);
}

static void profile(void)
{
    start_starpu();
    run_kernels();
    RUNTIME_start_profiling();
    double before = starpu_timing_now(), time = RUNTIME_get_time();
    CHECK(before / 1e6 <= time && time <= starpu_timing_now() / 1e6);
    run_kernels();
    RUNTIME_stop_profiling();
}

static void kernels(void)
{
    profile();
    RUNTIME_kernelprofile_display();
    stop_starpu();
    RUNTIME_sdisplay_allprofile();
    RUNTIME_ddisplay_allprofile();
    RUNTIME_cdisplay_allprofile();
    RUNTIME_zdisplay_allprofile();
}

static void efficiency(void)
{
    profile();
    RUNTIME_profiling_display_efficiency();
    RUNTIME_schedprofile_display();
    stop_starpu();
}

static void own_sums(void)
{
    static measure_t sums[STARPU_NMAXWORKERS];
    start_starpu();
    RUNTIME_profiling_display_info("unused", sums);
    for (int i = 0; i < 10; i++) {
        sums[0].sum += 33.3;
        sums[0].sum2 += 33.3 * 33.3;
        sums[0].n++;
    }
    sums[1] = (measure_t){.sum = 1 + 3, .sum2 = 1 + 9, .n = 2};
    RUNTIME_profiling_display_info("mine", sums);
    stop_starpu();
}

static void pruning(void)
{
    start_starpu();
    starprof_count_decision(STARPROF_DECISION_EXEC);
    RUNTIME_start_stats();
    RUNTIME_total_tasks += 10;
    RUNTIME_exec_tasks += 4;
    RUNTIME_comm_tasks += 3;
    starprof_count_decision(STARPROF_DECISION_CHANGED);
    starprof_count_decision(STARPROF_DECISION_PRUNED);
    RUNTIME_stop_stats();
    RUNTIME_stop_stats();
    CHECK(RUNTIME_total_tasks == 12 && RUNTIME_changed_tasks == 1);
    stop_starpu();
}

SCENARIOS(SCENARIO(kernels), SCENARIO(efficiency), SCENARIO(own_sums), SCENARIO(pruning))

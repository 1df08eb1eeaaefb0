/* Unchanged programs with time of their own, and with their own starts and stops of StarPU's profiling. */
#include "../core/support.h"

#include <signal.h>
#include <starpu.h>
#include <unistd.h>

static struct starpu_codelet warm_up = CODELET("warm_up", spinning_kernel);
static struct starpu_codelet timed = CODELET("timed", spinning_kernel);
static struct starpu_codelet check = CODELET("check", spinning_kernel);

static void run(struct starpu_codelet *codelet, int count)
{
    submit(codelet, count, 100);
    CHECK(starpu_task_wait_for_all() == 0);
}

/* Prints its own times before StarPU's first start and after its last end. */
static void own_code(void)
{
    double before = nap(0.1);
    for (long starts = scenario_size(1); starts; starts--) {
        start_starpu();
        run(&timed, 5);
        stop_starpu();
        if (starts > 1)
            nap(0.3);
    }
    printf("%f %f\n", before, nap(0.3));
}

static void start_like_chameleon(void)
{
    starpu_fxt_autostart_profiling(0);
    start_starpu();
    starpu_fxt_stop_profiling();
}

/* Its driver's options: 1 for --profile, 2 for --trace. It never switches the counters off. */
static void like_chameleon(void)
{
    long options = scenario_size(0);
    nap(0.02);
    start_like_chameleon();
    run(&warm_up, 7);
    for (int repeat = 0; repeat < 2; repeat++) {
        if (options)
            starpu_profiling_status_set(STARPU_PROFILING_ENABLE);
        if (options & 2)
            starpu_fxt_start_profiling();
        run(&timed, 5);
        if (options & 2)
            starpu_fxt_stop_profiling();
        run(&check, 1);
    }
    stop_starpu();
    nap(0.02);
}

/* With 1 it also switches the counters off after its timed part. */
static void counters_after_set_up(void)
{
    start_starpu();
    nap(0.1);
    starpu_profiling_status_set(STARPU_PROFILING_ENABLE);
    starpu_fxt_stop_profiling();
    run(&timed, 5);
    starpu_profiling_status_set(STARPU_PROFILING_ENABLE);
    run(&timed, 5);
    if (scenario_size(0))
        starpu_profiling_status_set(STARPU_PROFILING_DISABLE);
    run(&check, 1);
    stop_starpu();
}

/* With a signal's number it is killed after StarPU's end. With none it leaves by _exit. */
static void ends_abruptly(void)
{
    start_starpu();
    run(&timed, 5);
    stop_starpu();
    raise((int)scenario_size(0));
    _exit(0);
}

SCENARIOS(SCENARIO(own_code), SCENARIO(like_chameleon), SCENARIO(counters_after_set_up),
          SCENARIO(ends_abruptly))

/* Solvers whose workers lose their cores in known ways. Each prints what its kernels saw on their own clocks.
 */
#include "../core/support.h"

#include <sched.h>
#include <starprof.h>
#include <starpu.h>
#include <stdatomic.h>
#include <stdio.h>

static _Atomic long lost_us, ended;
static atomic_int worker_cpu = -1;

static double cpu_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static void *burn(void *unused)
{
    for (double end = cpu_time() + 0.005; cpu_time() < end;)
        ;
    return unused;
}

/* It never sleeps, so its wall time less its CPU time is its time off the core. */
static void plain_kernel(void **buffers, void *argument)
{
    (void)buffers, (void)argument;
    worker_cpu = sched_getcpu();
    double before = now() - cpu_time();
    burn(NULL);
    lost_us += (long)(1e6 * (now() - cpu_time() - before));
    ended++;
}

static void burn_too(void)
{
    burn(NULL);
}

static void threaded_kernel(void **buffers, void *argument)
{
    (void)buffers, (void)argument;
    run_threads(4, burn, burn_too);
}

static struct starpu_codelet plain = CODELET("plain", plain_kernel),
                             threaded = CODELET("threaded", threaded_kernel);

static void plain_tasks(void)
{
    start_starpu();
    submit(&plain, 60, 0);
    stop_starpu();
    printf("%g\n", (double)lost_us / 1e6);
}

static void threaded_tasks(void)
{
    start_starpu();
    submit(&threaded, 20, 0);
    stop_starpu();
}

/* The submitting thread polls on the worker's CPU. */
static void polling(void)
{
    start_starpu();
    submit(&plain, 40, 0);
    while (worker_cpu < 0)
        ;
    cpu_set_t one = {0};
    CPU_SET((size_t)worker_cpu, &one);
    CHECK(sched_setaffinity(0, sizeof one, &one) == 0);
    while (ended < 40)
        ;
    stop_starpu();
}

/* Only the threaded kernels share a core, and they are forgotten or outside the window. */
static void windows(void)
{
    start_starpu();
    submit(&threaded, 10, 0);
    starpu_task_wait_for_all();
    starprof_reset();
    submit(&plain, 10, 0);
    starpu_task_wait_for_all();
    starprof_stop();
    submit(&threaded, 10, 0);
    stop_starpu();
}

SCENARIOS(SCENARIO(plain_tasks), SCENARIO(threaded_tasks), SCENARIO(polling), SCENARIO(windows))

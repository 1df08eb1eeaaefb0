/* Programs with regions and phases. Most never start StarPU. */
#include "support.h"

#include <math.h>
#include <starprof.h>
#include <starpu.h>
#include <stdatomic.h>

static void pass(const char *name, double seconds)
{
    CHECK(starprof_begin(name) == 0);
    spin(seconds);
    CHECK(starprof_end(name) == 0);
}

/* Prints the seconds that "solve" took, seen from inside it and from outside. */
static void tree(void)
{
    int step = starprof_handle("step");
    CHECK(step >= 0);
    double outside = now();
    starprof_begin("solve");
    double inside = now();
    for (int i = 1; i <= 3; i++) {
        starprof_begin_handle(step);
        pass("update", 2e-3 * i);
        CHECK((i == 2 ? starprof_end_work("step", 100, "cells")
                      : starprof_end_work_handle(step, 100, "cells")) == 0);
    }
    spin(5e-3);
    inside = now() - inside;
    starprof_end("solve");
    outside = now() - outside;
    pass("update", 0);
    printf("{\"inside\": %.9f, \"outside\": %.9f}\n", inside, outside);
}

static void resumed(void)
{
    pass("step", 2e-3);
    pass("between", 50e-3);
    starprof_resume("step");
    spin(2e-3);
    starprof_end("step");
    starprof_resume_handle(starprof_handle("step"));
    spin(2e-3);
    starprof_end_handle(starprof_handle("step"));
}

static void reused_buffer(void)
{
    char name[8];
    for (int i = 0; i < 6; i++) {
        snprintf(name, sizeof name, "r%d", i % 3);
        pass(name, 0);
    }
}

static void misuse(void)
{
    starprof_begin("outer");
    for (int i = 0; i < 3; i++) {
        CHECK(starprof_end("never begun") == -EINVAL);
        pass("after stray", 0);
    }
    starprof_begin("parent");
    starprof_begin("right name");
    CHECK(starprof_end("wrong name") == -EINVAL);
    starprof_end("parent");
    starprof_begin("parent");
    starprof_begin("forgotten");
    CHECK(starprof_end("parent") == -EINVAL);
    pass("later", 0);
    CHECK(starprof_begin(NULL) == -EINVAL && starprof_begin_handle(12345) == -EINVAL);
    CHECK(starprof_begin_handle(-1) == -EINVAL && starprof_end_handle(-1) == -EINVAL);

    const char *units[] = {"cells", "bytes", "cells"};
    for (int i = 0; i < 3; i++) {
        starprof_begin("counted");
        CHECK(starprof_end_work("counted", i == 2 ? NAN : 5, units[i]) == (i ? -EINVAL : 0));
    }
    CHECK(starprof_end("outer") == 0);
    starprof_begin("open at exit");
}

static void mistyped_in_a_loop(void)
{
    starprof_begin("solve");
    for (int i = 0; i < 200; i++) {
        starprof_begin("step");
        pass("update", 0);
        starprof_end("stpe");
    }
    starprof_end("solve");
    pass("output", 0);
}

static void filtered(void)
{
    starprof_begin("solve");
    int noise = starprof_handle("noise");
    starprof_begin_handle(noise);
    pass("state-a", 2e-3);
    pass("state-b", 2e-3);
    starprof_end_handle(noise);
    starprof_end("solve");
    pass("output", 0);
}

static void groups(void)
{
    starprof_group("exchange", "MPI");
    starprof_group("send", "MPI");
    starprof_group("send", "IO");
    starprof_begin("exchange");
    pass("send", 5e-3);
    starprof_end("exchange");
    pass("send", 5e-3);
    pass("compute", 5e-3);
    starprof_group("compute", "named late");
}

static void phases(void)
{
    starprof_phase("before");
    starprof_start();
    for (int i = 0; i < 3; i++) {
        starprof_phase("work");
        spin(2e-3 * (i + 1));
        starprof_phase("wait");
        spin(1e-3);
    }
    starprof_stop();
    starprof_phase("after");
    starprof_phase(NULL);
}

/* Prints the seconds from before the first window to after it, plus the same for the second. */
static void across_windows(void)
{
    double length = 0;
    starprof_stop();
    starprof_reset();
    pass("outside", 0);
    starprof_begin("main");
    for (int i = 0; i < 2; i++) {
        nap(0.03);
        length -= now();
        starprof_start();
        pass("inside", 3e-3);
        starprof_stop();
        length += now();
    }
    starprof_end("main");
    printf("%.9f\n", length);
}

static void open_while_printing(void)
{
    starprof_begin("main");
    pass("early", 1e-3);
    spin(5e-3);
    starprof_report(stdout);
    starprof_flush(stderr);
    pass("late", 1e-3);
    starprof_end("main");
}

static void large_and_small(void)
{
    starprof_begin("large");
    pass("small", 0);
    nap(0.5);
    starprof_end("large");
}

static void *team_member(void *index)
{
    for (int i = 0; i < 100; i++) {
        starprof_begin("first");
        pass("nested", 1e-5 * (1 + *(int *)index));
        starprof_end("first");
        pass("second", 1e-5);
    }
    return NULL;
}

static void main_joins_in(void)
{
    for (int i = 0; i < 300; i++)
        pass("shared", 1e-5);
}

static void *share_work(void *index)
{
    (void)index;
    main_joins_in();
    return NULL;
}

static void threads(void)
{
    starprof_begin("stage 1");
    run_threads(4, team_member, NULL);
    starprof_end("stage 1");
    starprof_begin("stage 2");
    run_threads(3, share_work, main_joins_in);
    starprof_end("stage 2");
    run_threads(2, share_work, NULL);
}

static atomic_bool finished;

static void *mark_until_finished(void *index)
{
    long calls = 0;
    starprof_group("marked", *(int *)index % 2 ? "odd" : "even");
    for (; !finished || !calls; calls++) {
        starprof_phase(calls % 2 ? "tick" : "tock");
        starprof_iteration_push(calls % 5);
        starprof_begin("marked");
        pass("nested", 0);
        starprof_end_work("marked", 1, "calls");
        starprof_iteration_pop();
    }
    printf("%ld\n", calls);
    return NULL;
}

static void report_often(void)
{
    FILE *sink = fopen("/dev/null", "w");
    CHECK(sink);
    for (int i = 0; i < 50; i++) {
        CHECK(starprof_report(sink) == 0);
        nap(1e-3);
    }
    fclose(sink);
    finished = true;
}

static void switch_often(void)
{
    for (int i = 0; i < 100; i++) {
        starprof_stop();
        starprof_reset();
        starprof_start();
        pass("main", 1e-4);
    }
    report_often();
}

static void reported_meanwhile(void)
{
    run_threads(4, mark_until_finished, report_often);
}

static void switched_meanwhile(void)
{
    run_threads(4, mark_until_finished, switch_often);
}

static void marking_kernel(void **buffers, void *argument)
{
    starprof_begin("in task");
    spinning_kernel(buffers, argument);
    starprof_end("in task");
}

static struct starpu_codelet marking = CODELET("marking", marking_kernel);

static void submitting_kernel(void **buffers, void *argument)
{
    empty_kernel(buffers, argument);
    submit(&marking, 2, 100);
}

static void forgetful_kernel(void **buffers, void *argument)
{
    empty_kernel(buffers, argument);
    starprof_begin("left open");
}

/* No task runs before all are submitted and every region has ended. */
static void stages(void)
{
    static struct starpu_codelet plain = CODELET("plain", spinning_kernel);
    static struct starpu_codelet submitting = CODELET("submitting", submitting_kernel);
    static struct starpu_codelet forgetful = CODELET("forgetful", forgetful_kernel);
    start_starpu();
    starpu_pause();
    nap(0.02);
    starprof_begin("forgetful stage");
    submit(&forgetful, 4, 0);
    starprof_end("forgetful stage");
    starprof_begin("assemble");
    submit(&plain, 7, 2000);
    starprof_begin("boundary");
    submit(&marking, 3, 1000);
    starprof_end("boundary");
    starprof_end("assemble");
    starprof_begin("solve");
    starprof_iteration_push(5);
    submit(&submitting, 4, 0);
    starprof_iteration_pop();
    starprof_end("solve");
    submit(&marking, 1, 0);
    starpu_resume();
    starprof_begin("wait");
    CHECK(starpu_task_wait_for_all() == 0);
    starprof_end("wait");
    stop_starpu();
}

static void forgetful_callback(void *argument)
{
    (void)argument;
    starprof_begin("left open");
    starprof_iteration_push(77);
}

/* For one worker. */
static void forgetful_callbacks(void)
{
    static struct starpu_codelet forgetful = {
        .name = "forgetful", .cpu_funcs = {empty_kernel}, .callback_func = forgetful_callback};
    static struct starpu_codelet submitting = CODELET("submitting", submitting_kernel);
    start_starpu();
    starprof_begin("first");
    submit(&forgetful, 1, 0);
    starprof_end("first");
    CHECK(starpu_task_wait_for_all() == 0);
    starprof_begin("second");
    starprof_iteration_push(2);
    submit(&submitting, 1, 0);
    starprof_iteration_pop();
    starprof_end("second");
    stop_starpu();
}

SCENARIOS(SCENARIO(tree), SCENARIO(resumed), SCENARIO(reused_buffer), SCENARIO(misuse),
          SCENARIO(mistyped_in_a_loop), SCENARIO(filtered), SCENARIO(groups), SCENARIO(phases),
          SCENARIO(across_windows), SCENARIO(open_while_printing), SCENARIO(large_and_small),
          SCENARIO(threads), SCENARIO(reported_meanwhile), SCENARIO(switched_meanwhile), SCENARIO(stages),
          SCENARIO(forgetful_callbacks))

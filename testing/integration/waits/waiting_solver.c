/* Waits that cover only some of a program's tasks. */
#include "support.h"

#include <starpu.h>

static struct starpu_codelet step = CODELET("step", spinning_kernel);

static unsigned context_on(int worker, const char *name)
{
    return starpu_sched_ctx_create(&worker, 1, name, STARPU_SCHED_CTX_POLICY_NAME, "eager", 0);
}

/* Context 0 is the only one, so each call covers every task. */
static void one_context(void)
{
    start_starpu();
    submit(&step, 2, 100);
    starpu_task_wait_for_n_submitted_in_ctx(0, 1);
    starpu_task_wait_for_all_in_ctx(0);
    starpu_shutdown();
}

static void two_contexts(void)
{
    start_starpu();
    unsigned contexts[] = {context_on(0, "left"), context_on(1, "right")};
    for (int round = 0; round < 10; round++) {
        CHECK(starpu_task_submit_to_ctx(task_of(&step, 2000), contexts[round % 2]) == 0);
        starpu_task_wait_for_all_in_ctx(contexts[round % 2]);
    }
    starpu_task_wait_for_all();
    starpu_task_wait_for_n_submitted_in_ctx(contexts[0], 3);
    starpu_sched_ctx_set_context(&contexts[1]);
    starpu_task_wait_for_all();
    starpu_shutdown();
}

/* One task lacks a tag that the program gives only after its wait. */
static void no_ready(void)
{
    start_starpu();
    struct starpu_task *held = task_of(&step, 100);
    held->use_tag = 1;
    held->tag_id = 2;
    starpu_tag_declare_deps(2, 1, (starpu_tag_t)1);
    CHECK(starpu_task_submit(held) == 0);
    for (int round = 0; round < 10; round++) {
        submit(&step, 1, 5000);
        starpu_task_wait_for_no_ready();
    }
    starpu_tag_notify_from_apps(1);
    stop_starpu();
}

SCENARIOS(SCENARIO(one_context), SCENARIO(two_contexts), SCENARIO(no_ready))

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

static void write_for(starpu_data_handle_t handle, long microseconds)
{
    static struct starpu_codelet writing = {
        .name = "write", .cpu_funcs = {spinning_kernel}, .nbuffers = 1, .modes = {STARPU_RW}};
    struct starpu_task *task = task_of(&writing, microseconds);
    task->handles[0] = handle;
    CHECK(starpu_task_submit(task) == 0);
}

/* Tasks on a vector and on a quarter of it take turns, so they are one chain, with or without the waits. */
static void partitions(void)
{
    struct starpu_data_filter halves = {.filter_func = starpu_vector_filter_block, .nchildren = 2};
    int values[4] = {0};
    starpu_data_handle_t whole;
    start_starpu();
    starpu_vector_data_register(&whole, STARPU_MAIN_RAM, (uintptr_t)values, 4, sizeof *values);
    for (unsigned round = 0; round < 4; round++) {
        write_for(whole, 5000);
        starpu_data_map_filters(whole, 2, &halves, &halves);
        write_for(starpu_data_get_sub_data(whole, 2, round / 2, round % 2), 5000);
        starpu_data_unpartition(whole, STARPU_MAIN_RAM);
    }
    starpu_data_unregister(whole);
    stop_starpu();
}

SCENARIOS(SCENARIO(one_context), SCENARIO(two_contexts), SCENARIO(no_ready), SCENARIO(partitions))

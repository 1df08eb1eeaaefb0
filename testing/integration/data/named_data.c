/* Programs whose tasks are best told apart by their data. */
#include "naps.h"
#include "support.h"

static starpu_data_handle_t new_data(const char *name)
{
    starpu_data_handle_t handle;
    starpu_vector_data_register(&handle, -1, 0, 16, sizeof(double)); /* origin of wrapper */
    if (name)
        starpu_data_set_name(handle, name);
    return handle;
}

static void submit_on(const char *kernel, long microseconds, starpu_data_handle_t handle,
                      enum starpu_data_access_mode mode)
{
    check(starpu_task_submit(using(nap_task(kernel, microseconds), handle, mode)));
}

/* Tile (4,2) is slow the second time. */
static void tiles(void)
{
    enum {
        SIDE = 6
    };
    start_starpu();
    starpu_data_handle_t handles[SIDE * SIDE];
    for (int i = 0; i < SIDE * SIDE; i++) {
        handles[i] = new_data("Sigma");
        starpu_data_set_coordinates(handles[i], 2, i / SIDE, i % SIDE);
    }
    for (int round = 0; round < 2; round++)
        for (int i = 0; i < SIDE * SIDE; i++) {
            long time = round && i == 4 * SIDE + 2 ? 400000 : 1000;
            struct starpu_task *task = using(nap_task("compress", time), handles[i], STARPU_W);
            task->tag_id = 7700 + (starpu_tag_t)i;
            task->flops = 1e6;
            check(starpu_task_submit(task));
        }
    for (int i = 0; i < SIDE * SIDE; i++)
        starpu_data_unregister(handles[i]);
    starpu_shutdown();
}

static void modes(void)
{
    start_starpu();
    starpu_data_handle_t in = new_data("in"), out = new_data("out, \"all\""), work = new_data("work");
    starpu_data_handle_t loose = new_data("loose"), late = new_data(NULL);
    starpu_data_set_sequential_consistency_flag(loose, 0);
    check(starpu_task_submit(using(using(nap_task("fill", 0), in, STARPU_W), out, STARPU_W)));
    struct starpu_task *task = using(using(nap_task("mix", 0), in, STARPU_R), out, STARPU_RW);
    task->use_tag = 1;
    task->tag_id = UINT64_MAX;
    check(starpu_task_submit(using(using(task, work, STARPU_SCRATCH), loose, STARPU_W)));
    submit_on("add", 0, out, STARPU_RW | STARPU_COMMUTE);
    submit_on("early", 0, late, STARPU_W);
    starpu_data_set_name(late, "named late");
    starpu_task_wait_for_all();
    starpu_data_handle_t all[] = {in, out, work, loose, late};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        starpu_data_unregister(all[i]);
    starpu_shutdown();
}

/* The handles come and go, so their addresses are used again. A task's tag is its data's coordinate. */
static void temporaries(void)
{
    start_starpu();
    for (int i = 1; i <= 300; i++) {
        starpu_data_handle_t handle = new_data(i % 3 ? "T" : "U");
        starpu_data_set_coordinates(handle, 1, i);
        struct starpu_task *task = using(nap_task("touch", 0), handle, STARPU_W);
        task->tag_id = (starpu_tag_t)i;
        check(starpu_task_submit(task));
        if (i % 2)
            starpu_data_unregister_submit(handle);
        else
            starpu_data_unregister(handle);
    }
    stop_starpu();
}

/* Pairs of tasks that have nothing in common but a temporary. With a size, each pair has its own. */
static void reuse(void)
{
    start_starpu();
    starpu_data_handle_t shared = new_data("workspace");
    for (int i = 0; i < 20; i++) {
        starpu_data_handle_t own = new_data("workspace"), result = new_data("result");
        starpu_data_handle_t workspace = scenario_size(0) ? own : shared;
        submit_on("fill", 1000, workspace, STARPU_W);
        check(starpu_task_submit(using(using(nap_task("use", 1000), workspace, STARPU_R), result, STARPU_W)));
        starpu_data_unregister_submit(own);
        starpu_data_unregister_submit(result);
    }
    starpu_data_unregister(shared);
    stop_starpu();
}

/* Each kernel's name tells how its data was made. */
static void origins(void)
{
    static double values[2][16];
    start_starpu();
    starpu_data_handle_t plain, tile, whole, named, planned[2];
    starpu_variable_data_register(&plain, -1, 0, 8); /* origin of plain */
    starpu_data_handle_t wrapped = new_data(NULL);   /* origin of wrapped */
    starpu_data_handle_t other = new_data(NULL);     /* origin of other */
    starpu_data_register_same(&tile, plain);         /* origin of tile */
    starpu_data_set_coordinates(tile, 2, 3, 4);
    starpu_vector_data_register(&whole, STARPU_MAIN_RAM, (uintptr_t)values[0], 16, sizeof(double));
    starpu_vector_data_register(&named, STARPU_MAIN_RAM, (uintptr_t)values[1], 16, sizeof(double));
    starpu_data_set_name(named, "x");
    struct starpu_data_filter halves = {.filter_func = starpu_vector_filter_block, .nchildren = 2};
    starpu_data_partition(whole, &halves); /* origin of part */
    starpu_data_set_coordinates(starpu_data_get_child(whole, 1), 1, 7);
    starpu_data_partition_plan(named, &halves, planned);

    submit_on("plain", 0, plain, STARPU_W);
    submit_on("wrapped", 0, wrapped, STARPU_W);
    submit_on("other", 0, other, STARPU_W);
    submit_on("tile", 0, tile, STARPU_W);
    submit_on("part", 0, starpu_data_get_child(whole, 1), STARPU_RW);
    submit_on("planned", 0, planned[1], STARPU_RW);
    starpu_data_unpartition(whole, STARPU_MAIN_RAM);
    starpu_data_partition_clean(named, 2, planned);
    starpu_data_handle_t all[] = {plain, wrapped, other, tile, whole, named};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        starpu_data_unregister(all[i]);
    stop_starpu();
}

SCENARIOS(SCENARIO(origins), SCENARIO(reuse), SCENARIO(tiles), SCENARIO(modes), SCENARIO(temporaries))

#include "task/submit.h"
#include "matrix/ranks.h"
#include "task/codelets.h"

#include <starprof.h>

/* T x T tiles make T^3 tasks of some kilobytes each, so submission waits while this many are pending. */
#define TASK_WINDOW 65536
#define USES (sizeof((struct sp_task){0}.uses) / sizeof(struct sp_use))

struct sp_stage sp_stage_begin(const char *name, struct starprof_matrix *result)
{
    struct sp_stage stage = {.result = result, .number = sp_grid_next_stage(result->grid)};
    snprintf(stage.name, sizeof stage.name, "%c%s", SP_PRECISIONS[result->precision], name);
    result->holds_q = false;
    starprof_begin(stage.name);
    return stage;
}

void sp_stage_end(const struct sp_stage *stage)
{
    sp_matrix_forget_copies(stage->result);
    sp_matrix_send_home(stage->result);
    starprof_end(stage->name);
}

static int tiles_used(const struct sp_use *use)
{
    return use->tile.rows && use->tile.columns ? SP_MAX(1, use->depth) : 0;
}

static void list_accesses(const struct sp_task *task, starpu_data_handle_t (*handle_of)(struct sp_tile),
                          struct starpu_data_descr *accesses)
{
    for (const struct sp_use *use = task->uses; use < task->uses + USES; use++) {
        struct sp_tile tile = use->tile;
        for (; tile.i < use->tile.i + tiles_used(use); tile.i++)
            *accesses++ = (struct starpu_data_descr){handle_of(tile), use->mode};
    }
}

/* The task repeats its codelet's name, since FxT would otherwise show that of the performance model. */
static int insert(const struct sp_task *task, struct sp_payload *payload, struct starpu_data_descr *accesses)
{
    struct starprof_grid *grid = payload->grid;
    struct starpu_codelet *codelet = sp_codelet(payload);
    double flops = sp_flops(task->operations, sp_is_complex(task->uses->tile.matrix));
    int priority = SP_MAX(grid->lowest_priority, SP_MIN(task->priority, grid->highest_priority));
    int count = payload->tile_count;

    list_accesses(task, sp_tile_handle_if_any, accesses);
    if (!sp_grid_is_distributed(grid)) {
        starprof_count_decision(STARPROF_DECISION_EXEC);
        return starpu_task_insert(codelet, STARPU_DATA_MODE_ARRAY, accesses, count, STARPU_VALUE, payload,
                                  sizeof *payload, STARPU_PRIORITY, priority, STARPU_FLOPS, flops,
                                  STARPU_NAME, codelet->name, 0);
    }
    int rank = sp_tile_owner(task->placed_with ? *task->placed_with : task->uses->tile);
    if (sp_ranks_prunes(accesses, count, task->placed_with ? rank : -1))
        return 0;
    list_accesses(task, sp_tile_handle, accesses);
    return sp_ranks_insert(codelet, rank, accesses, count, payload, sizeof *payload, priority, flops);
}

void sp_submit(const struct sp_stage *stage, const struct sp_task *task)
{
    struct starprof_grid *grid = stage->result->grid;
    struct sp_payload payload = {grid, stage->number,  task->kernel, stage->result->precision,
                                 0,    task->arguments};
    for (size_t i = 0; i < USES; i++)
        payload.tile_count += tiles_used(&task->uses[i]);

    /* Only the panels of pivoted LU are long, so no rank can run out of memory here and desert the others. */
    struct starpu_data_descr few[USES], *accesses = few;
    if ((size_t)payload.tile_count > USES)
        accesses = malloc((size_t)payload.tile_count * sizeof *accesses);
    if (!accesses)
        sp_grid_fail(grid, stage->number, STARPROF_KERNELS_NO_MEMORY, true);
    else if (insert(task, &payload, accesses))
        sp_grid_fail(grid, stage->number, STARPROF_KERNELS_NO_WORKER, true);
    if (accesses != few)
        free(accesses);

    if (++grid->submissions % 1024 == 0 && starpu_task_nsubmitted() > TASK_WINDOW)
        starpu_task_wait_for_n_submitted(TASK_WINDOW / 2);
}

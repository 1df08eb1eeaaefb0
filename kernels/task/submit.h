/* Submitting one task, or pruning it. */
#ifndef SP_KERNELS_TASK_SUBMIT_H
#define SP_KERNELS_TASK_SUBMIT_H

#include "matrix/matrix.h"
#include "task/flops.h"

/* One algorithm's walk over its tasks. */
struct sp_stage {
    struct starprof_matrix *result;
    uint32_t number;
    char name[24]; /* of its region */
};

/* Between these two its tasks belong to the region of that name, after the precision's letter. */
struct sp_stage sp_stage_begin(const char *name, struct starprof_matrix *result);
void sp_stage_end(const struct sp_stage *stage);

/* `depth` tiles from `tile` downwards, or just that one with a depth of 0. */
struct sp_use {
    enum starpu_data_access_mode mode;
    struct sp_tile tile;
    int depth;
};

struct sp_task {
    enum sp_kernel kernel;
    int priority;
    struct sp_operations operations;
    struct sp_arguments arguments;
    struct sp_use uses[4]; /* in the kernel's order; the first is written; empty tiles are left out */
    const struct sp_tile *placed_with; /* NULL: it runs where its first tile lives */
};

void sp_submit(const struct sp_stage *stage, const struct sp_task *task);

#endif

/* The codelets: one for each tile kernel in each precision. */
#ifndef SP_KERNELS_TASK_CODELETS_H
#define SP_KERNELS_TASK_CODELETS_H

#include "matrix/grid.h"

/* What a task carries beside its tiles. */
struct sp_payload {
    struct starprof_grid *grid;
    uint32_t stage;
    enum sp_kernel kernel;
    int precision, tile_count;
    struct sp_arguments arguments;
};

struct starpu_codelet *sp_codelet(const struct sp_payload *payload);

#endif

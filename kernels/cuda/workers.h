/* A grid's CUDA workers. These functions exist only with SP_WITH_CUDA: call them if sp_grid_has_gpus. */
#ifndef SP_KERNELS_CUDA_WORKERS_H
#define SP_KERNELS_CUDA_WORKERS_H

#include "task/codelets.h"

/* Gives each CUDA worker its handles of cuBLAS and cuSOLVER. Gives 0 or a kernels error. Stop in either case.
 */
int sp_gpus_start(struct starprof_grid *grid);
void sp_gpus_stop(struct starprof_grid *grid);

bool sp_gpus_can_run(enum sp_kernel kernel);

/* Enqueues the task on this worker's stream. Gives 0 or a kernels error; an info goes to sp_grid_fail later.
 */
int sp_gpus_enqueue(const struct sp_payload *payload, const struct sp_block *blocks);

#endif

#include "cuda/workers.h"

#include "cuda/stream.h"

#define ROW(kernel)                                                                                          \
    [SP_KERNEL_##kernel] = {sp_cuda_s##kernel, sp_cuda_d##kernel, sp_cuda_c##kernel, sp_cuda_z##kernel},

static sp_cuda_kernel *const kernels[SP_KERNEL_COUNT][4] = {SP_EACH_CUDA_KERNEL(ROW)};

static void stop_stage(struct starprof_grid *grid, uint32_t stage, int result)
{
    sp_grid_fail(grid, stage, result, true);
}

static void open_stream(void *argument)
{
    struct starprof_grid *grid = argument;
    int result = sp_stream_open(&grid->streams[starpu_worker_get_id()], starpu_cuda_get_local_stream());
    if (result)
        stop_stage(grid, 0, result);
}

static void close_stream(void *argument)
{
    struct starprof_grid *grid = argument;
    sp_stream_close(&grid->streams[starpu_worker_get_id()]);
}

/* Making the handles takes long, and inside a first kernel would spoil both its profile and its model. */
int sp_gpus_start(struct starprof_grid *grid)
{
    grid->streams = calloc(starpu_worker_get_count(), sizeof *grid->streams);
    if (!grid->streams)
        return STARPROF_KERNELS_NO_MEMORY;
    starpu_execute_on_each_worker_ex(open_stream, grid, STARPU_CUDA, "start cuBLAS");
    return grid->failure == SP_NO_FAILURE ? 0 : STARPROF_KERNELS_GPU_FAILED;
}

void sp_gpus_stop(struct starprof_grid *grid)
{
    starpu_execute_on_each_worker_ex(close_stream, grid, STARPU_CUDA, "stop cuBLAS");
    free(grid->streams);
    grid->streams = NULL;
}

bool sp_gpus_can_run(enum sp_kernel kernel)
{
    return kernels[kernel][0];
}

int sp_gpus_enqueue(const struct sp_payload *payload, const struct sp_block *blocks)
{
    return kernels[payload->kernel][payload->precision](
        &payload->arguments, blocks, &payload->grid->streams[starpu_worker_get_id()],
        &(struct sp_late_result){stop_stage, payload->grid, payload->stage});
}

#include "task/codelets.h"

#include "cuda/workers.h"

#include <cblas.h>
#include <pthread.h>

static void run(void *buffers[], void *packed);

struct entry {
    sp_tile_kernel *kernel;
    struct starpu_codelet codelet;
};

#define ENTRY(function, kernel_name, colour)                                                                 \
    {                                                                                                        \
        function,                                                                                            \
        {                                                                                                    \
            .where = STARPU_CPU, .cpu_funcs = {run}, .nbuffers = STARPU_VARIABLE_NBUFFERS,                   \
            .name = (kernel_name), .color = (colour),                                                        \
            .model =                                                                                         \
                &(struct starpu_perfmodel){.type = STARPU_HISTORY_BASED, .symbol = "starprof_" kernel_name}, \
        }                                                                                                    \
    }
#define ENTRIES(kernel, real_name, complex_name, colour)                                                     \
    {ENTRY(sp_tile_s##kernel, "s" real_name, colour), ENTRY(sp_tile_d##kernel, "d" real_name, colour),       \
     ENTRY(sp_tile_c##kernel, "c" complex_name, colour),                                                     \
     ENTRY(sp_tile_z##kernel, "z" complex_name, colour)},

static struct entry entries[SP_KERNEL_COUNT][4] = {SP_EACH_KERNEL(ENTRIES)};

/* The same codelets, with the same models, for tasks that a GPU may take. */
static struct starpu_codelet hybrids[SP_KERNEL_COUNT][4];

static void make_hybrids(void)
{
    for (int kernel = 0; kernel < SP_KERNEL_COUNT; kernel++) {
        for (int precision = 0; precision < 4; precision++) {
            const struct starpu_codelet *plain = &entries[kernel][precision].codelet;
            hybrids[kernel][precision] = (struct starpu_codelet){.where = STARPU_CPU | STARPU_CUDA,
                                                                 .cpu_funcs = {run},
                                                                 .cuda_funcs = {run},
                                                                 .cuda_flags = {STARPU_CUDA_ASYNC},
                                                                 .nbuffers = STARPU_VARIABLE_NBUFFERS,
                                                                 .name = plain->name,
                                                                 .color = plain->color,
                                                                 .model = plain->model};
        }
    }
}

struct starpu_codelet *sp_codelet(const struct sp_payload *payload)
{
    /* A product with no factors only scales its tile, which is not worth a copy. */
    bool only_scales = payload->tile_count == 1 && payload->kernel != SP_KERNEL_potrf;
    if (!sp_grid_has_gpus(payload->grid) || !sp_gpus_can_run(payload->kernel) || only_scales)
        return &entries[payload->kernel][payload->precision].codelet;
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, make_hybrids);
    return &hybrids[payload->kernel][payload->precision];
}

/* An OpenBLAS built on OpenMP takes its thread count from the calling thread, not from the process. */
static void keep_blas_on_this_thread(void)
{
    static _Thread_local bool done;
    if (!done && openblas_get_parallel() == OPENBLAS_OPENMP)
        openblas_set_num_threads(1);
    done = true;
}

static int compute(const struct sp_payload *payload, void *buffers[])
{
    int worker = starpu_worker_get_id();
    struct sp_workspace *space = &payload->grid->workspaces[worker];
    struct sp_block *blocks = sp_scratch_get(&space->blocks, (size_t)payload->tile_count * sizeof *blocks);
    if (!blocks)
        return STARPROF_KERNELS_NO_MEMORY;
    for (int i = 0; i < payload->tile_count; i++) {
        const struct starpu_matrix_interface *tile = buffers[i];
        // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU keeps the address as a number
        blocks[i] = (struct sp_block){(void *)tile->ptr, (int)tile->nx, (int)tile->ny};
    }
    if (sp_grid_has_gpus(payload->grid) && starpu_worker_get_type(worker) == STARPU_CUDA_WORKER)
        return sp_gpus_enqueue(payload, blocks);
    keep_blas_on_this_thread();
    return entries[payload->kernel][payload->precision].kernel(&payload->arguments, blocks, &space->kernel);
}

/* Work that was not done must neither count as a speed nor replace what the performance model has learnt. */
static void disown_work(void)
{
    struct starpu_task *task = starpu_task_get_current();
    task->flops = 0;
#if STARPU_MAJOR_VERSION > 1 || STARPU_MINOR_VERSION >= 4
    task->failed = 1;
#endif
}

static void run(void *buffers[], void *packed)
{
    struct sp_payload payload;
    starpu_codelet_unpack_args(packed, &payload);
    if (sp_grid_skips(payload.grid, payload.stage)) {
        disown_work();
        return;
    }
    int result = compute(&payload, buffers);
    /* As in LAPACK, pivoted LU goes on past a zero pivot. */
    bool stops = result < 0 || (result && payload.kernel != SP_KERNEL_getrf);
    if (stops)
        disown_work();
    if (result)
        sp_grid_fail(payload.grid, payload.stage, result, stops);
}

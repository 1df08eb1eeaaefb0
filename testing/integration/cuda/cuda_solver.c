/*
 * Asynchronous CUDA tasks for the simulated GPU, whose cudaLaunchKernel takes a name and microseconds.
 *
 *   cuda_solver plain    a round: 20 tasks "pair" with two launches, 20 "single", and launches outside tasks
 *   cuda_solver windows  a round before, inside and after a window
 *   cuda_solver flush    a round before and after starprof_flush
 *   cuda_solver twice    a round in each of two StarPUs
 *   cuda_solver exit     a round, and no starpu_shutdown
 *   cuda_solver report   a report while a kernel is running
 *   cuda_solver helper   20 tasks that wait for a long kernel which another thread launches
 *   cuda_solver copies   each of four vectors goes to the device and back
 */
#include <pthread.h>
#include <starprof.h>
#include <starpu.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#define TASKS 20

static atomic_bool has_launched;

static void launch(const char *name, unsigned microseconds, cudaStream_t stream)
{
    cudaLaunchKernel(name, (dim3){microseconds, 1, 1}, (dim3){1, 1, 1}, NULL, 0, stream);
}

static void run_pair(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    launch("_ZN6solver6updateIdEEvPT_i", 300, starpu_cuda_get_local_stream());
    launch("shared", 100, starpu_cuda_get_local_stream());
}

static void run_single(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    usleep(200);
    launch("scale", 50, starpu_cuda_get_local_stream());
    cudaMemsetAsync(NULL, 0, 0, starpu_cuda_get_local_stream());
}

static void run_long(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    launch("long", 900000, starpu_cuda_get_local_stream());
    has_launched = true;
}

static void *help(void *stream)
{
    launch("in_helper", 5000, stream);
    return NULL;
}

static void run_helped(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    pthread_t helper;
    if (pthread_create(&helper, NULL, help, starpu_cuda_get_local_stream()) || pthread_join(helper, NULL))
        abort();
    launch("scale", 50, starpu_cuda_get_local_stream());
}

static void call_back(void *argument)
{
    (void)argument;
    launch("in_callback", 0, NULL);
}

#define CODELET(kernel)                                                                                      \
    {                                                                                                        \
        .cuda_funcs = {run_##kernel}, .cuda_flags = {STARPU_CUDA_ASYNC},                                     \
        .nbuffers = STARPU_VARIABLE_NBUFFERS, .name = #kernel                                                \
    }
static struct starpu_codelet pair = CODELET(pair), single = CODELET(single), long_one = CODELET(long),
                             helped = CODELET(helped);

/* The two kernels alternate, so that a launch given to the task before it in the pipeline shows. */
static void run_round(void)
{
    launch("in_main", 0, NULL);
    for (int i = 0; i < TASKS; i++) {
        starpu_task_insert(&pair, 0);
        starpu_task_insert(&single, STARPU_CALLBACK, call_back, 0);
    }
    starpu_task_wait_for_all();
    cudaDeviceSynchronize();
}

static void copy_vectors(void)
{
    for (unsigned i = 1; i <= 4; i++) {
        void *memory;
        starpu_data_handle_t handle;
        starpu_malloc_flags(&memory, i << 16, STARPU_MALLOC_PINNED);
        starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)memory, i << 16, 1);
        starpu_task_insert(&pair, STARPU_RW, handle, 0);
        starpu_data_unregister(handle);
        starpu_free_flags(memory, i << 16, STARPU_MALLOC_PINNED);
    }
}

static void report_midway(void)
{
    starpu_task_insert(&long_one, 0);
    while (!has_launched)
        usleep(1000);
    starprof_report(stdout);
}

int main(int count, char **words)
{
    const char *mode = count > 1 ? words[1] : "plain";
    if (starpu_init(NULL))
        return 1;
    if (strcmp(mode, "copies") == 0)
        copy_vectors();
    else if (strcmp(mode, "helper") == 0)
        for (int i = 0; i < TASKS; i++)
            starpu_task_insert(&helped, 0);
    else
        run_round();
    if (strcmp(mode, "windows") == 0) {
        starprof_start();
        run_round();
        starprof_stop();
        run_round();
    } else if (strcmp(mode, "flush") == 0) {
        starprof_flush(stdout);
        run_round();
    } else if (strcmp(mode, "twice") == 0) {
        starpu_shutdown();
        if (starpu_init(NULL))
            return 1;
        run_round();
    } else if (strcmp(mode, "report") == 0) {
        report_midway();
    }
    if (strcmp(mode, "exit") != 0)
        starpu_shutdown();
    return 0;
}

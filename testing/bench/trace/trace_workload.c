/*
 * trace_workload independent TASKS MICROSECONDS, or cholesky TILES MICROSECONDS: tasks that spin. The second
 * has the accesses and flops of a tiled Cholesky. Prints, as JSON, the seconds from the first submission
 * until StarPU has shut down, and the peak of its memory.
 */
#include <starpu.h>
#include <sys/resource.h>
#include <time.h>

#define IN_FLIGHT 4096

static double task_time;

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void spin(void *buffers[], void *argument)
{
    (void)buffers;
    (void)argument;
    for (double end = now() + task_time; now() < end;)
        continue;
}

static struct starpu_codelet codelets[] = {
    {.cpu_funcs = {spin}, .name = "alone"},
    {.cpu_funcs = {spin}, .name = "potrf", .nbuffers = 1, .modes = {STARPU_RW}},
    {.cpu_funcs = {spin}, .name = "trsm", .nbuffers = 2, .modes = {STARPU_RW, STARPU_R}},
    {.cpu_funcs = {spin}, .name = "syrk", .nbuffers = 2, .modes = {STARPU_RW, STARPU_R}},
    {.cpu_funcs = {spin}, .name = "gemm", .nbuffers = 3, .modes = {STARPU_RW, STARPU_R, STARPU_R}},
};

static void submit(int kernel, starpu_data_handle_t a, starpu_data_handle_t b, starpu_data_handle_t c)
{
    static unsigned long submitted;
    struct starpu_task *task = starpu_task_create();
    task->cl = &codelets[kernel];
    task->flops = kernel * 1e7 / 3;
    task->handles[0] = a;
    task->handles[1] = b;
    task->handles[2] = c;
    if (starpu_task_submit(task))
        abort();
    if (++submitted % IN_FLIGHT == 0)
        starpu_task_wait_for_n_submitted(IN_FLIGHT);
}

static void cholesky(long tiles)
{
    static double value;
    starpu_data_handle_t(*tile)[tiles] = calloc((size_t)tiles, sizeof *tile);
    if (!tile)
        abort();
    for (long m = 0; m < tiles; m++)
        for (long n = 0; n <= m; n++)
            starpu_variable_data_register(&tile[m][n], STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);
    for (long k = 0; k < tiles; k++) {
        starpu_iteration_push((unsigned long)k);
        submit(1, tile[k][k], NULL, NULL);
        for (long m = k + 1; m < tiles; m++)
            submit(2, tile[m][k], tile[k][k], NULL);
        for (long m = k + 1; m < tiles; m++) {
            submit(3, tile[m][m], tile[m][k], NULL);
            for (long n = k + 1; n < m; n++)
                submit(4, tile[m][n], tile[m][k], tile[n][k]);
        }
        starpu_iteration_pop();
    }
    for (long m = 0; m < tiles; m++)
        for (long n = 0; n <= m; n++)
            starpu_data_unregister(tile[m][n]);
    free(tile);
}

int main(int argc, char **argv)
{
    if (argc != 4 || starpu_init(NULL))
        return 2;
    long count = atol(argv[2]);
    task_time = 1e-6 * atof(argv[3]);
    double start = now();
    if (!strcmp(argv[1], "cholesky"))
        cholesky(count);
    else
        while (count--)
            submit(0, NULL, NULL, NULL);
    starpu_task_wait_for_all();
    starpu_shutdown();
    double seconds = now() - start;
    struct rusage used;
    getrusage(RUSAGE_SELF, &used);
    printf("{\"seconds\": %.9f, \"bytes\": %ld}\n", seconds, 1024 * used.ru_maxrss);
    return 0;
}

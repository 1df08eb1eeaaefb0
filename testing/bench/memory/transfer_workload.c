/*
 * transfer_workload TASKS MICROSECONDS MOVES: tasks that spin. If MOVES is 1, every second needs its data
 * moved, by an asynchronous copy that takes no time. Prints the seconds that they took, as JSON.
 */
#include "timed_disk.h"

#include <starpu.h>

enum {
    HANDLES = 256,
    IN_FLIGHT = 4096
};

static double task_time;

static void spin(void *buffers[], void *argument)
{
    (void)buffers, (void)argument;
    for (double end = starpu_timing_now() + task_time; starpu_timing_now() < end;)
        continue;
}

int main(int argc, char **argv)
{
    if (argc != 4 || starpu_init(NULL))
        return 2;
    task_time = atof(argv[2]);
    struct starpu_codelet near = {.name = "near", .cpu_funcs = {spin}, .nbuffers = 1, .modes = {STARPU_RW}},
                          afar = near;
    afar.name = "afar";
    afar.specific_nodes = atoi(argv[3]) != 0;
    afar.nodes[0] = (int)timed_disk_register(0);
    static double values[HANDLES];
    starpu_data_handle_t handles[HANDLES];
    for (int i = 0; i < HANDLES; i++) {
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)&values[i], sizeof *values);
        starpu_data_set_coordinates(handles[i], 1, i);
    }
    double start = starpu_timing_now();
    for (long i = 0, count = atol(argv[1]); i < count; i++) {
        if (starpu_task_insert(i / HANDLES % 4 < 2 ? &afar : &near, STARPU_RW, handles[i % HANDLES], 0))
            abort();
        if (i % IN_FLIGHT == 0)
            starpu_task_wait_for_n_submitted(IN_FLIGHT);
    }
    for (int i = 0; i < HANDLES; i++)
        starpu_data_unregister(handles[i]);
    double seconds = (starpu_timing_now() - start) / 1e6;
    starpu_shutdown();
    printf("{\"seconds\": %.9f}\n", seconds);
    return 0;
}

/* A program as it is released, with no frame pointers. The tests find lines by the comments that end them. */
#include "../core/support.h"
#include "tile_library.h"

#include <starpu.h>
#include <string.h>

#define KEPT __attribute__((noinline))

static volatile int returns; /* counting them keeps a call from becoming a jump */

static KEPT void solve_steps(void)
{
    for (int step = 0; step < 6; step++) {
        library_factor(10000); /* one factor */
        library_wait();        /* each step */
    }
    for (int tile = 0; tile < 4; tile++)
        library_update(1); /* updates */
    returns++;
}

static void wrapped(void)
{
    start_starpu();
    solve_steps();
    stop_starpu();
}

static void acquiring(void)
{
    static struct starpu_codelet step = {
        .name = "step", .cpu_funcs = {spinning_kernel}, .nbuffers = 1, .modes = {STARPU_RW}};
    int values[6] = {0};
    starpu_data_handle_t handles[6];
    start_starpu();
    for (int i = 0; i < 6; i++)
        starpu_variable_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)&values[i],
                                      sizeof *values); /* register */
    for (int i = 0; i < 6; i++) {
        struct starpu_task *task = task_of(&step, 10000);
        task->handles[0] = handles[i];
        CHECK(starpu_task_submit(task) == 0);
        CHECK(starpu_data_acquire(handles[i], STARPU_R) == 0); /* acquire */
        starpu_data_release(handles[i]);
    }
    for (int i = 0; i < 6; i++)
        starpu_data_unregister(handles[i]);
    stop_starpu();
}

static struct starpu_codelet leaf = CODELET("leaf", empty_kernel);

static inline __attribute__((always_inline)) void submit_leaf(void)
{
    CHECK(starpu_task_submit(task_of(&leaf, 0)) == 0);
}

static KEPT void descend(unsigned short *seed, int depth, long counts[2])
{
    volatile char padding[1 + 16 * (nrand48(seed) % 4)];
    padding[0] = 0;
    long choice = nrand48(seed) % 2;
    if (depth)
        descend(seed, depth - 1, counts);
    else if (choice)
        submit_leaf(); /* heads */
    else
        library_update(0);
    counts[choice] += !depth + padding[0];
}

/* Stacks of every depth and size, whose words are left over from each other. Prints the tasks of each kernel.
 */
static void recursive(void)
{
    unsigned short seed[3] = {23};
    long counts[2] = {0};
    start_starpu();
    for (long i = 0; i < scenario_size(3000); i++)
        descend(seed, (int)(nrand48(seed) % 8), counts);
    stop_starpu();
    printf("%ld %ld\n", counts[0], counts[1]);
}

static double processor_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static KEPT void clear_mesh(double seconds)
{
    static char mesh[1 << 22];
    static volatile size_t size = sizeof mesh;
    for (double end = processor_seconds() + seconds; processor_seconds() < end;) {
        memset(mesh, 0, size); /* memset */
        __asm__ volatile("" : : "r"(mesh) : "memory");
    }
}

static KEPT void set_up(void)
{
    clear_mesh(0.4);
    returns++;
}

static void clearing_kernel(void **buffers, void *argument)
{
    (void)buffers, (void)argument;
    clear_mesh(0.25);
    returns++;
}

static void clearing(void)
{
    static struct starpu_codelet clear = CODELET("clear", clearing_kernel);
    start_starpu();
    set_up();
    submit(&clear, 1, 0);
    stop_starpu();
}

SCENARIOS(SCENARIO(wrapped), SCENARIO(acquiring), SCENARIO(recursive), SCENARIO(clearing))

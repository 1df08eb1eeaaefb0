/* The tests find lines by the comments that end them. */
#include "tile_library.h"

#include <starpu.h>
#include <unistd.h>

static void sleeping_kernel(void **buffers, void *argument)
{
    (void)buffers;
    usleep((useconds_t)(long)argument);
}

static struct starpu_codelet factor = {.name = "factor", .cpu_funcs = {sleeping_kernel}};
static struct starpu_codelet update = {.name = "update", .cpu_funcs = {sleeping_kernel}};
static volatile int calls; /* counting them keeps the wrappers from ending in a jump */

static __attribute__((noinline)) void insert(struct starpu_codelet *codelet, long microseconds)
{
    void *argument = (void *)microseconds; // NOLINT(performance-no-int-to-ptr)
    if (starpu_task_insert(codelet, STARPU_CL_ARGS_NFREE, argument, (size_t)0, 0)) /* wrapper */
        abort();
}

static inline __attribute__((always_inline)) void insert_and_count(struct starpu_codelet *codelet,
                                                                   long microseconds)
{
    insert(codelet, microseconds);
    calls++;
}

void library_factor(long microseconds)
{
    insert_and_count(&factor, microseconds); /* factor */
}

void library_update(long microseconds)
{
    insert_and_count(&update, microseconds); /* update */
}

void library_wait(void)
{
    starpu_task_wait_for_all(); /* wait */
    calls++;
}

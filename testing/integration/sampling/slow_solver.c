/* Kernels that are slow for reasons that only samples can name. */
#include "../core/support.h"
#include "burn.h"

#include <poll.h>
#include <semaphore.h>
#include <starpu.h>
#include <unistd.h>

void compute(long steps);
BURNER(compute)

static sem_t never;
static volatile int calls; /* counted after each, so that none is a tail call */

static void computing_kernel(void **buffers, void *argument)
{
    (void)buffers;
    compute((long)argument);
}

static void polling_kernel(void **buffers, void *argument)
{
    (void)buffers;
    usleep(100);
    poll(NULL, 0, (int)(long)argument);
    calls++;
}

static void waiting_kernel(void **buffers, void *argument)
{
    (void)buffers;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long nanoseconds = until.tv_nsec + 1000000 * (long)argument;
    sem_timedwait(&never,
                  &(struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000});
    calls++;
}

static struct starpu_codelet computing = CODELET("computing", computing_kernel);
static struct starpu_codelet polling = CODELET("polling", polling_kernel);
static struct starpu_codelet waiting = CODELET("waiting", waiting_kernel);

static void computes(void)
{
    start_starpu();
    submit(&computing, 20, 15000000);
    stop_starpu();
}

static void sleeps(void)
{
    CHECK(sem_init(&never, 0, 0) == 0);
    start_starpu();
    for (int i = 0; i < 80; i++) {
        submit(&polling, 1, 10);
        submit(&computing, 1, 500000);
        submit(&waiting, 1, 10);
    }
    stop_starpu();
}

SCENARIOS(SCENARIO(computes), SCENARIO(sleeps))

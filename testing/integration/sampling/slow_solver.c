/* Kernels that are slow for reasons that only samples can name. */
#include "../core/support.h"
#include "burn.h"

#include <poll.h>
#include <starpu.h>
#include <unistd.h>

void compute(long steps);
BURNER(compute)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t never = PTHREAD_COND_INITIALIZER;

static void computing_kernel(void **buffers, void *argument)
{
    (void)buffers;
    compute((long)argument);
}

static void polling_kernel(void **buffers, void *argument)
{
    (void)buffers;
    usleep(100);
    CHECK(poll(NULL, 0, (int)(long)argument) == 0);
}

static void waiting_kernel(void **buffers, void *argument)
{
    (void)buffers;
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    long nanoseconds = until.tv_nsec + 1000000 * (long)argument;
    until = (struct timespec){until.tv_sec + nanoseconds / 1000000000, nanoseconds % 1000000000};
    pthread_mutex_lock(&lock);
    pthread_cond_timedwait(&never, &lock, &until);
    pthread_mutex_unlock(&lock);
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
    start_starpu();
    for (int i = 0; i < 80; i++) {
        submit(&polling, 1, 10);
        submit(&computing, 1, 500000);
        submit(&waiting, 1, 10);
    }
    stop_starpu();
}

SCENARIOS(SCENARIO(computes), SCENARIO(sleeps))

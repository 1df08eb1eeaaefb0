#include "probe/starpu/iterations.h"

#include "probe/collect/iterations.h"
#include "probe/collect/runtime.h"
#include "probe/starpu/real.h"

#include <limits.h>
#include <pthread.h>
#include <string.h>

/* StarPU has one unlocked stack for each scheduling context, and asserts on a pop too many. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned depths[STARPU_NMAX_SCHED_CTXS];

static unsigned *depth_of_context(void)
{
    unsigned context = sp_real.sched_ctx_get_context();
    return &depths[context < STARPU_NMAX_SCHED_CTXS ? context : 0];
}

static void push(unsigned long iteration)
{
    pthread_mutex_lock(&lock);
    sp_real.iteration_push(iteration);
    ++*depth_of_context();
    pthread_mutex_unlock(&lock);
}

static bool pop(void)
{
    pthread_mutex_lock(&lock);
    unsigned *depth = depth_of_context();
    bool possible = *depth > 0;
    if (possible) {
        --*depth;
        sp_real.iteration_pop();
        /* StarPU leaves the popped number on later tasks: overwrite it with its "none". */
        sp_real.iteration_push(ULONG_MAX);
        sp_real.iteration_pop();
    }
    pthread_mutex_unlock(&lock);
    return possible;
}

void sp_iterations_detach(void)
{
    pthread_mutex_lock(&lock);
    memset(depths, 0, sizeof depths);
    pthread_mutex_unlock(&lock);
}

void sp_runtime_iteration_push(unsigned long iteration)
{
    if (sp_runtime_fxt_is_on)
        push(iteration);
}

void sp_runtime_iteration_pop(void)
{
    if (sp_runtime_fxt_is_on)
        pop();
}

static bool is_watched(void)
{
    return sp_starpu_is_measured() || sp_runtime_fxt_is_on;
}

SP_STAND_IN(void, starpu_iteration_push, unsigned long iteration)
{
    if (is_watched()) {
        push(iteration);
        sp_iteration_push(iteration);
    } else {
        SP_NEXT(starpu_iteration_push)(iteration);
    }
}

SP_STAND_IN(void, starpu_iteration_pop, void)
{
    if (!is_watched()) {
        SP_NEXT(starpu_iteration_pop)();
        return;
    }
    bool ours = sp_iteration_pop();
    if (!pop() && !ours)
        sp_warn_once("starpu_iteration_pop has no push before it, and is ignored");
}

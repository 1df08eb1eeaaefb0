#include "tool/model/parallel.h"

#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>

#define MOST_THREADS 8

struct crew {
    const struct sp_jobs *jobs;
    pthread_mutex_t lock;
    pthread_cond_t has_finished;
    size_t begun, finished;
    int status;
};

static bool (*cancels)(void);

void sp_cancel_jobs_when(bool (*is_cancelled)(void))
{
    cancels = is_cancelled;
}

size_t sp_usable_threads(void)
{
    cpu_set_t cores;
    int count = sched_getaffinity(0, sizeof cores, &cores) ? MOST_THREADS : CPU_COUNT(&cores);
    return count < MOST_THREADS ? (size_t)count : MOST_THREADS;
}

/* Call it with the lock, which it holds again at the end. */
static void do_job(struct crew *crew, size_t job, void *state)
{
    const struct sp_jobs *jobs = crew->jobs;
    pthread_mutex_unlock(&crew->lock);
    memset(state, 0, jobs->state_size);
    int status = cancels && cancels() ? -ECANCELED : jobs->work(jobs->context, job, state);
    pthread_mutex_lock(&crew->lock);
    if (jobs->finish) {
        while (crew->finished != job)
            pthread_cond_wait(&crew->has_finished, &crew->lock);
        pthread_mutex_unlock(&crew->lock);
        status = jobs->finish(jobs->context, job, state, status);
        pthread_mutex_lock(&crew->lock);
        crew->finished++;
        pthread_cond_broadcast(&crew->has_finished);
    }
    crew->status = crew->status ? crew->status : status;
}

static void *do_jobs(void *argument)
{
    struct crew *crew = argument;
    void *state = malloc(crew->jobs->state_size + 1);
    pthread_mutex_lock(&crew->lock);
    if (!state)
        crew->status = -ENOMEM;
    while (state && !crew->status && crew->begun < crew->jobs->count)
        do_job(crew, crew->begun++, state);
    pthread_mutex_unlock(&crew->lock);
    free(state);
    return NULL;
}

int sp_run_jobs(const struct sp_jobs *jobs)
{
    struct crew crew = {
        .jobs = jobs, .lock = PTHREAD_MUTEX_INITIALIZER, .has_finished = PTHREAD_COND_INITIALIZER};
    pthread_t others[MOST_THREADS];
    size_t started = 0;
    while (started + 1 < jobs->threads && started + 1 < jobs->count && started < MOST_THREADS &&
           !pthread_create(&others[started], NULL, do_jobs, &crew))
        started++;
    do_jobs(&crew);
    while (started)
        pthread_join(others[--started], NULL);
    return crew.status;
}

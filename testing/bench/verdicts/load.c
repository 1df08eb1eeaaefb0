#include "load.h"

#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    STEPS_A_MICROSECOND = 500, /* about, at 3 GHz */
    DEVICE_SPEED = 5,
    MOST_HANDLES = 4096
};

static char **options;
static long computes, cold, slow, locks, sleeps, buffer_size;
static double values[MOST_HANDLES];
static starpu_data_handle_t handles[MOST_HANDLES];
static size_t handle_count;

void read_options(char **arguments)
{
    options = arguments;
    computes = option("compute", 0);
    cold = option("cold", 0);
    slow = option("slow", 1);
    locks = option("lock", 0);
    sleeps = option("sleep", 0);
    buffer_size = option("buffer", 0) << 20;
}

long option(const char *name, long usual)
{
    for (char **word = options; *word; word++) {
        size_t length = strcspn(*word, "=");
        if (length == strlen(name) && strncmp(*word, name, length) == 0)
            return (*word)[length] ? strtol(*word + length + 1, NULL, 10) : 1;
    }
    return usual;
}

static unsigned give_way(void *unused)
{
    (void)unused;
    sched_yield();
    return 1;
}

void make_idle_workers_yield(void)
{
    if (!computes)
        check(starpu_idle_hook_register(give_way, NULL) < 0 ? -ENOSPC : 0);
}

void check(int status)
{
    if (status) {
        fprintf(stderr, "A StarPU call failed: %s\n", strerror(-status));
        exit(1);
    }
}

static void sleep_for(long microseconds)
{
    if (microseconds)
        nanosleep(&(struct timespec){microseconds / 1000000, microseconds % 1000000 * 1000}, NULL);
}

void spend(long microseconds)
{
    if (computes) {
        double result = 0;
        for (long steps = microseconds * STEPS_A_MICROSECOND; steps > 0; steps--)
            result = result * 0.999 + 1;
        volatile double kept = result;
        (void)kept;
    } else {
        sleep_for(microseconds);
    }
}

long uneven(long usual)
{
    static unsigned seed = 1;
    return usual / 2 + usual * (rand_r(&seed) % 1000) / 1000;
}

static void use_fresh_buffer(void)
{
    /* A compiler drops what a known function writes just before `free`. */
    static void *(*volatile fill)(void *, int, size_t) = memset;
    char *buffer = malloc((size_t)buffer_size);
    check(buffer ? 0 : -ENOMEM);
    fill(buffer, 1, (size_t)buffer_size);
    free(buffer);
}

void take_time(void **buffers, void *argument)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static _Thread_local int calls;
    long microseconds;
    (void)buffers;
    starpu_codelet_unpack_args(argument, &microseconds);
    if (buffer_size)
        use_fresh_buffer();
    sleep_for(sleeps);
    if (locks)
        pthread_mutex_lock(&lock);
    spend(microseconds * (starpu_worker_get_id() == 0 ? slow : 1) + (calls++ ? 0 : cold));
    if (locks)
        pthread_mutex_unlock(&lock);
}

void take_device_time(void **buffers, void *argument)
{
    long microseconds;
    (void)buffers;
    starpu_codelet_unpack_args(argument, &microseconds);
    sleep_for(microseconds / DEVICE_SPEED);
}

starpu_data_handle_t new_handle(void)
{
    check(handle_count < MOST_HANDLES ? 0 : -ENOMEM);
    starpu_variable_data_register(&handles[handle_count], STARPU_MAIN_RAM, (uintptr_t)&values[handle_count],
                                  sizeof *values);
    return handles[handle_count++];
}

void release_handles(void)
{
    while (handle_count)
        starpu_data_unregister(handles[--handle_count]);
}

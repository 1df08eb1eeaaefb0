/* What the benchmark's programs share: their options, and kernels that take a given time. */
#ifndef LOAD_H
#define LOAD_H

#include <starpu.h>

/* The arguments are NAME=NUMBER, or NAME for NAME=1. With `compute`, kernels do arithmetic; else they sleep.
 */
void read_options(char **arguments);
long option(const char *name, long usual);

/* Where kernels sleep, several workers may stand on one core. An idle one then must not keep it from the
 * others. */
void make_idle_workers_yield(void);

/* Exits if a StarPU call failed. */
void check(int status);

void spend(long microseconds);

/* The same in every run: from half of `usual` to one and a half times as much. */
long uneven(long usual);

/*
 * The function of a kernel whose one packed argument is its microseconds, as a long. A worker's first task
 * takes `cold` microseconds more, and worker 0 takes `slow` times as long. Each task first fills a
 * new buffer of `buffer` MiB, and sleeps for `sleep` microseconds. With `lock`, all work under one mutex.
 */
void take_time(void **buffers, void *argument);

/* The same kernel on a device, which is five times as fast. */
void take_device_time(void **buffers, void *argument);

#define KERNEL(text)                                                                                         \
    {                                                                                                        \
        .cpu_funcs = {take_time}, .nbuffers = STARPU_VARIABLE_NBUFFERS, .name = (text)                       \
    }

/* A handle of one number in main memory. release_handles unregisters them all. */
starpu_data_handle_t new_handle(void);
void release_handles(void);

#endif

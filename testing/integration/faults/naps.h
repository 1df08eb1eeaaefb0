/* Tasks that sleep for a given time. */
#ifndef NAPS_H
#define NAPS_H

#include <starpu.h>
#include <stdio.h>
#include <stdlib.h>

/* Exits if a StarPU call failed. */
void check(int status);

void sleep_for(long microseconds);

/* The name is not copied. */
struct starpu_task *nap_task(const char *kernel, long microseconds);

/* Adds a buffer to the task, and gives the task back. */
struct starpu_task *using(struct starpu_task *task, starpu_data_handle_t handle,
                          enum starpu_data_access_mode mode);

/* The seconds from the start of the first task that slept to the end of the last. */
double napping_span(void);

#endif

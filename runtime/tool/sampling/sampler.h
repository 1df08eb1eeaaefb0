/*
 * Samples the programs that this process starts, from outside. The sampler is a process of its own: a program
 * dies with the command that runs it, and must not die of a library that elfutils cannot read.
 */
#ifndef SP_TOOL_SAMPLING_SAMPLER_H
#define SP_TOOL_SAMPLING_SAMPLER_H

#include "core/base/message.h"

#include <sys/types.h>

struct sp_sampler {
    pid_t process; /* 0 if none runs */
    int socket;
};

/*
 * `announcements` is the path of an empty file, which the programs must find in SP_ANNOUNCEMENTS_VARIABLE.
 * Gives 0, or a negative errno with the cause and its cure in the error.
 */
int sp_sampler_start(struct sp_sampler *sampler, const char *announcements, struct sp_error *error);

/* Waits until all samples so far are stored. */
void sp_sampler_stop(struct sp_sampler *sampler);

#endif

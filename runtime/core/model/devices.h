/*
 * Kinds of worker, and devices. StarPU makes a worker of each stream of a GPU. Its name tells which device
 * and stream it is, in a run of any age. An import of tasks.rec alone has only its memory node to tell by.
 */
#ifndef SP_CORE_MODEL_DEVICES_H
#define SP_CORE_MODEL_DEVICES_H

#include "core/model/profile.h"

/* The kinds of worker that a task may run on, as bits of a trace file. None at all: it is not known. */
enum sp_runs_on {
    SP_RUNS_ON_CPU = 1,
    SP_RUNS_ON_CUDA = 2,
    SP_RUNS_ON_OPENCL = 4,
    SP_RUNS_ON_HIP = 8,
    SP_RUNS_ON_OTHER = 16,
    SP_RUNS_ON_ANY = 31
};

enum sp_runs_on sp_kind_bit(const char *kind);

/* "CPU", "CUDA", ... Never NULL. */
const char *sp_worker_kind(const struct sp_worker *worker);

static inline bool sp_worker_is_device(const struct sp_worker *worker)
{
    return sp_kind_bit(sp_worker_kind(worker)) != SP_RUNS_ON_CPU;
}

/* Whether its kind is "memory node N", as an import of tasks.rec alone has it outside the host's first
 * memory. */
bool sp_is_known_by_memory(const struct sp_worker *worker);

bool sp_has_several_kinds(const struct sp_profile *profile);

/* The stream in a worker's name, as the 1 in "CUDA 0.1 (H100)". 0 for any other name, and for NULL. */
int sp_stream_in_name(const char *name);

/* The worker that stands for the device of this one: its first stream, and for most workers themselves. */
const struct sp_worker *sp_first_stream(const struct sp_profile *profile, const struct sp_worker *worker);

/* Whether other workers are streams of the same device. */
bool sp_shares_device(const struct sp_profile *profile, const struct sp_worker *worker);

/* Use as `.text`. */
struct sp_short_name {
    char text[96];
};

/* "CPU 3" or "CUDA 0", without the model and the stream. */
struct sp_short_name sp_device_name(const struct sp_worker *worker);

/* The same, but "CUDA 0.1" where the device has several streams. */
struct sp_short_name sp_worker_name(const struct sp_profile *profile, const struct sp_worker *worker);

/* A sentence on devices whose tasks the host cannot time, or an empty one. */
struct sp_timing_doubt {
    char text[400];
};
struct sp_timing_doubt sp_doubt_device_times(const struct sp_profile *profile);

#endif

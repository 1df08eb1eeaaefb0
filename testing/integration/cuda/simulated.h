/*
 * A simulated GPU: one thread that runs what is enqueued, in order, on memory of the host. It is asynchronous
 * as a real one is, and aborts on a pointer or a handle of the wrong device. It says nothing about speed.
 *
 *   SIMULATED_GPUS   how many devices there are; by default 1
 *   SIMULATED_FAULT  the name of a function that is to fail, or "dlopen" for CUPTI's library not to load
 *
 * Each operation is appended to the file "device.log": what, name, start, end, bytes.
 */
#ifndef SP_SIMULATED_H
#define SP_SIMULATED_H

#include <cuda_runtime_api.h>
#include <stdbool.h>
#include <stdint.h>

enum simulated_kind {
    SIMULATED_KERNEL,
    SIMULATED_COPY,
    SIMULATED_MEMSET,
    SIMULATED_HOST_FUNCTION
};

struct simulated_operation {
    enum simulated_kind kind;
    const char *name;
    void (*run)(void *argument);
    void *argument;
    bool owns_argument;
    int source, device; /* -1 for the host */
    uint64_t bytes;

    /* The device fills these in. */
    uint32_t correlation;
    uint64_t start, end;
    void *record; /* the observer's */
    struct simulated_operation *next;
};

/* A NULL stream stands for the current device's default one. */
void simulated_enqueue(cudaStream_t stream, struct simulated_operation given);

int simulated_current_device(void);
void simulated_require_on_device(const void *memory, size_t size);
bool simulated_fails(const char *function);

/* CUPTI's stand-in sets these. The first runs on the thread that enqueues, and the second on the device's. */
extern void (*_Atomic simulated_on_call)(struct simulated_operation *operation);
extern void (*_Atomic simulated_on_end)(const struct simulated_operation *operation);

#endif

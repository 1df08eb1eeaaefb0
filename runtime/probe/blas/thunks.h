/* A thunk is a function that counts a call of one routine, and passes it on unchanged to its target. */
#ifndef SP_PROBE_BLAS_THUNKS_H
#define SP_PROBE_BLAS_THUNKS_H

#include "probe/blas/routines.h"

/* The code of thunks.c knows the places of these members. */
struct sp_thunk {
    void (*entry)(void);
    uintptr_t target;
    struct sp_routine routine;
};

/*
 * NULL if the system gives no memory for code, or on a processor that has no thunks. A thunk lasts for good,
 * since another tool may have kept its address. One thread at a time may call these.
 */
struct sp_thunk *sp_thunk_create(struct sp_routine routine, uintptr_t target);

/* The address to call. */
uintptr_t sp_thunk_code(const struct sp_thunk *thunk);

bool sp_is_thunk_code(uintptr_t address);

#endif

/*
 * Leads the loaded objects' calls of BLAS and LAPACK through thunks, by rewriting the slots in which the
 * loader keeps the addresses of their imports. starprof defines no BLAS symbol, so no look-up finds another
 * one than it would without starprof; and an object that imports none is not touched.
 */
#ifndef SP_PROBE_BLAS_IMPORTS_H
#define SP_PROBE_BLAS_IMPORTS_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Does that for the objects that were loaded since the last time. Any thread may call it. Keeps errno. */
void sp_blas_redirect(void);

/* Whether the system has refused the memory or the permission for some of that. */
bool sp_blas_was_refused(void);

/*
 * The loader announces no new object. But a program that has loaded one submits a function that is new, or
 * has waited for its tasks in between: those are the times to ask.
 */
#define SP_BLAS_KNOWN_FUNCTIONS 256
extern _Atomic uintptr_t sp_blas_known_functions[SP_BLAS_KNOWN_FUNCTIONS];
extern atomic_bool sp_blas_program_waited;

static inline void sp_blas_before_submission(uintptr_t function)
{
    _Atomic uintptr_t *known = &sp_blas_known_functions[function * 0x9e3779b97f4a7c15U >> 56];
    if (atomic_load_explicit(known, memory_order_acquire) == function &&
        !atomic_load_explicit(&sp_blas_program_waited, memory_order_relaxed))
        return;
    atomic_store_explicit(&sp_blas_program_waited, false, memory_order_relaxed);
    sp_blas_redirect();
    atomic_store_explicit(known, function, memory_order_release);
}

static inline void sp_blas_note_wait(void)
{
    atomic_store_explicit(&sp_blas_program_waited, true, memory_order_relaxed);
}

#endif

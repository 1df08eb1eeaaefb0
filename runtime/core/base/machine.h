/* What the hot paths assume of the processor and the loader. */
#ifndef SP_CORE_BASE_MACHINE_H
#define SP_CORE_BASE_MACHINE_H

#include <stdalign.h>
#include <stdatomic.h>
#include <stddef.h>

/* Data that different threads write stands this far apart: processors fetch 64-byte lines in pairs. */
#define SP_CACHE_LINE 128

#define SP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

/*
 * Memory that starts on a cache line, not zeroed, or NULL. It comes from malloc: a program's own allocator
 * may replace free and not aligned_alloc.
 */
void *sp_lines_allocate(size_t size);
void sp_lines_free(void *memory);

/*
 * Set once the program exits from a signal handler, which may have interrupted malloc. Another thread still
 * gets new memory from its own arena, but to free or resize old memory takes the lock of the arena that gave
 * it.
 */
extern atomic_bool sp_leaves_old_memory;

#endif

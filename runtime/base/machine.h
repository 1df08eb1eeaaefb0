/* What the hot paths assume of the processor and the loader. */
#ifndef SP_BASE_MACHINE_H
#define SP_BASE_MACHINE_H

#include <stdalign.h>

/* Data that different threads write stands this far apart: processors fetch 64-byte lines in pairs. */
#define SP_CACHE_LINE 128

#define SP_THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

#endif

/*
 * Where the program made the call that this thread is in: its innermost frames, as files and offsets. The
 * command turns them into functions and lines. Only while tracing.
 */
#ifndef SP_PROBE_WORKERS_CALL_SITE_H
#define SP_PROBE_WORKERS_CALL_SITE_H

#include "probe/collect/thread.h"

/*
 * The trace's name for the site that submits this kernel. `line` is the name of the file and line that StarPU
 * has for it, or 0; that is given back if the stack has no frame of the program, or past a limit.
 */
uint16_t sp_submitting_site(struct sp_thread *thread, uint32_t kernel, uint16_t line);

/* The same for any other call. */
uint16_t sp_call_site(void);

#endif

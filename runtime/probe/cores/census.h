/*
 * Where this process's CPU time went inside windows: each worker's time on and off its core, and that of the
 * other threads, with the CPUs that each may run on. core/model/sharing.h draws the conclusions.
 *
 * A census reads every thread's account from outside, so no thread does anything for it.
 */
#ifndef SP_PROBE_CORES_CENSUS_H
#define SP_PROBE_CORES_CENSUS_H

#include "core/base/machine.h"
#include "core/model/profile.h"

extern SP_THREAD_LOCAL bool sp_census_knows_submitter;
void sp_census_add_submitter(void);

/* From any thread that submits a task. */
static inline void sp_census_note_submitter(void)
{
    if (__builtin_expect(!sp_census_knows_submitter, 0))
        sp_census_add_submitter();
}

/* One thread at a time may call the rest. Each keeps errno. */

/* A window opens or closes. Where windows come too fast for a census each, one is shared out by time. */
void sp_census_count(bool in_window);

/* Workers have just been created. What threads did until now took nothing from them, and is passed over. */
void sp_census_start(void);

void sp_census_forget(void);

/* Fills in the rank's workers that the profile has; call it before they end. With `forget`, the figures start
 * again from zero. */
void sp_census_describe(struct sp_profile *profile, int rank, bool forget);

#endif

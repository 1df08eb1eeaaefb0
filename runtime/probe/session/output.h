/*
 * This process's place in a stored run. The session's lock serialises these calls, and a forked child makes
 * none. Failures warn once, and the program goes on.
 */
#ifndef SP_PROBE_SESSION_OUTPUT_H
#define SP_PROBE_SESSION_OUTPUT_H

#include "core/store/launcher.h"
#include "core/store/live.h"

/*
 * Called when measuring starts, before StarPU does; later calls do nothing. Settles the rank, the world's
 * size and the run's identity from the launcher's environment, and reserves this process's file under
 * STARPROF_OUTPUT, which for a traced run defaults to ./starprof-profiles.
 */
void sp_output_open(bool traced);

/* The run folder as an absolute path, or NULL if nothing is stored. */
const char *sp_output_folder(void);

/* The identity of the run. */
const char *sp_output_run(void);

int sp_output_rank(void);

/* What is known of this process's place in its job, also before sp_output_open. */
struct sp_launch sp_output_launch(void);

/* Takes what MPI says instead. For another job, the process's files move to a run of that job. */
void sp_output_correct(const struct sp_launch *launch);

/* Sets the run and its size, and adds this rank's row with `traced`, the command, host and settings. */
void sp_output_describe(struct sp_profile *profile);

/* Writes this process's file, or replaces it in one step. */
void sp_output_save(const struct sp_profile *profile);

/* The same for a run that goes on, on a thread that takes no signals. A failure is not worth a word. */
void sp_output_refresh(const struct sp_profile *profile, enum sp_live_part part);

/* Tells `starprof run` that the process is not killed with more to measure. */
void sp_output_note_exit(void);

/* Says that a file of the run cannot be written, unless that has been said. Any thread may call it. */
void sp_output_fail(int status);

/* Whether `starprof run` prints the report once the program has ended. Ask after saving: it may have failed.
 */
bool sp_output_is_reported_elsewhere(void);

#endif

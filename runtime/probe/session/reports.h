/* When this process's profile is stored and its report printed: on request, at shutdown and at exit. */
#ifndef SP_PROBE_SESSION_REPORTS_H
#define SP_PROBE_SESSION_REPORTS_H

#include "core/store/launcher.h"
#include "probe/session/share.h"

#include <stdio.h>

/* Under the session's lock: around StarPU's first starpu_init, around its last starpu_shutdown, at exit. */
void sp_reports_before_runtime(void);
void sp_reports_runtime_started(void);
void sp_reports_runtime_ending(void);
void sp_reports_runtime_ended(void);
void sp_reports_at_exit(void);
bool sp_reports_would_be_empty(void);
bool sp_reports_is_owed(void);

/* Prints a snapshot or a merge of ranks, from its sums alone. Gives 0 or a negative errno. */
int sp_reports_print(FILE *stream, struct sp_profile *profile, unsigned sections, bool per_rank);

/* The rest is for starprof's other libraries, and takes the lock itself. */

/* A snapshot for a report that the program prints: none is then printed at shutdown. Free it in any case. */
int sp_reports_snapshot(struct sp_profile *profile);

/* The process is this rank of a group, which prints the report that StarPU's shutdown would have. */
void sp_reports_join_ranks(const struct sp_launch *launch);

/* StarPU-MPI has started on all ranks, and numbers their FxT files. */
void sp_reports_number_fxt_files(int rank, int world_size);

/* Fills an empty share, and stores it. Counts as a report. The last is the one for the end of MPI. */
void sp_reports_share(struct sp_share *share, bool is_last);

#endif

/* One simulated job at a time in a scratch folder, to be read whole or in slices. */
#ifndef SP_STORED_JOB_H
#define SP_STORED_JOB_H

#include "simulated_job.h"
#include "tool/run/load.h"

extern char job_folder[64];

/* Replaces the job that was stored before. */
struct job_truth store_job(const struct simulated_job *job);
void remove_job(void);

/* Sets STARPROF_SLICE. With 0 records the run is loaded whole. */
void open_job(struct sp_run *run, unsigned records, const sp_rank_choice *ranks);

/* Some thousand tasks a rank. */
struct simulated_job random_job(uint64_t *seed, enum job_shape shape);

#endif

/* What an MPI launcher's environment says of this process. */
#ifndef SP_CORE_STORE_LAUNCHER_H
#define SP_CORE_STORE_LAUNCHER_H

#include "core/store/folder.h"

struct sp_launch {
    bool launched; /* false for a process on its own, which is rank 0 of 1 with a job of its own */
    int rank;
    int world_size; /* where the launcher does not tell, the least that it can be */
    struct sp_job job;
    bool is_distinct; /* false if another launch at the same time may have the same job */
};

/* Knows Open MPI, MPICH and its relatives (PMI), Slurm's srun, Flux, Cray's PALS, and any other PMIx
 * launcher. */
struct sp_launch sp_launch_from_environment(void);

/* A text is empty if it is not known. */
struct sp_batch_job {
    const char *system; /* NULL outside a job */
    char job[64], array_job[64], array_index[32];
};

/* Knows Slurm, PBS, LSF, OAR and Flux. */
struct sp_batch_job sp_batch_job_from_environment(void);

#endif

/* Who had a core while a worker waited for it. core/model/sharing.h works it out. */
#ifndef SP_CORE_MODEL_RIVALS_H
#define SP_CORE_MODEL_RIVALS_H

#include <stdbool.h>

enum sp_rival {
    SP_RIVAL_QUOTA,     /* nobody: the cgroup had used up its time */
    SP_RIVAL_WORKER,    /* of the same rank */
    SP_RIVAL_RANK,      /* another rank's workers */
    SP_RIVAL_MPI,       /* StarPU-MPI's progress threads */
    SP_RIVAL_SUBMITTER, /* threads that submit tasks */
    SP_RIVAL_THREAD,    /* any other of the program's, such as those of a threaded kernel */
    SP_RIVAL_STARPROF,  /* the thread that writes the trace */
    SP_RIVAL_PROCESS,   /* what all those cannot account for */
    SP_RIVALS
};

struct sp_rivals {
    bool is_known;
    double shares[SP_RIVALS]; /* of the workers' time off their cores */
    double beyond_submission; /* the share of the submitting threads' time that submission cannot explain */
};

#endif

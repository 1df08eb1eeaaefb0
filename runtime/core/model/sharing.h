/* Whether workers lost their cores, and to whom: what the measured times and affinities allow us to say. */
#ifndef SP_CORE_MODEL_SHARING_H
#define SP_CORE_MODEL_SHARING_H

#include "core/model/profile.h"

/* Seconds, summed over the workers whose time off the core is known. */
struct sp_sharing {
    bool known;
    bool harms; /* kernels lost enough to slow the run, and to more than ordinary submission */
    double off_cpu, off_cpu_executing, executing;
    double rivals[SP_RIVALS]; /* off_cpu, by who had the core; all 0 if it is too little to ask */
    double beyond_submission; /* as in struct sp_rivals */
    bool lacks_ranks;         /* so that other processes may be ranks of this run */
    double cpu_quota;         /* the least of the ranks', or NAN */
};

/* Gives 0 or -ENOMEM. */
int sp_sharing_find(struct sp_sharing *sharing, const struct sp_profile *profile);

/* Threads' times cover the whole run, so a part takes the whole's rivals. Call it before narrowing. 0 or
 * -ENOMEM. */
int sp_sharing_keep_rivals(struct sp_profile *profile);

struct sp_sharing_words {
    char whom[400];  /* completes "the cores are shared with": "other workers and other processes" */
    char cure[1000]; /* whole sentences */
};

/* Names the rivals that matter, the largest first. */
void sp_sharing_say(const struct sp_sharing *sharing, struct sp_sharing_words *words);

#endif

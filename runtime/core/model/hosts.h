/* The cores that a run was given on each of its hosts. Ranks may share cores and quotas, which count once. */
#ifndef SP_CORE_MODEL_HOSTS_H
#define SP_CORE_MODEL_HOSTS_H

#include "core/model/profile.h"

struct sp_host {
    const char *name; /* or NULL */
    int ranks;
    double
        usable_cores; /* NAN if a rank does not know its own, or the profile lacks ranks, which may be here */
    double reserved_cores; /* the ranks' sum, and at most the usable ones; NAN with those */
};

struct sp_hosts {
    SP_ARRAY(struct sp_host) list; /* by name */
    uint32_t *of_rank;             /* for each row of the profile's ranks, its place in the list */
};

/* Gives 0 or -ENOMEM. Free the hosts in either case. */
int sp_hosts_find(struct sp_hosts *hosts, const struct sp_profile *profile);
void sp_hosts_free(struct sp_hosts *hosts);

/* Orders ranks by host: 0 if they are on the same. A rank with no host's name is alone on its host. */
int sp_hosts_compare(const struct sp_rank *a, const struct sp_rank *b);

#endif

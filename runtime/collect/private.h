/* What libstarprof lends to starprof's other libraries. Not for programs: it changes with any version. */
#ifndef SP_COLLECT_PRIVATE_H
#define SP_COLLECT_PRIVATE_H

#include "collect/pruning.h"

struct sp_private {
    /* Leaves the profile empty while starprof is off. Counts as a report that the program printed. */
    int (*snapshot)(struct sp_profile *profile);
    void (*adopt_pruning_counters)(unsigned long *const variables[SP_PRUNING_COUNTERS]);
    void (*zero_pruning_counters)(void);
};

/* NULL, with a warning, unless `version` is libstarprof's own SP_VERSION. */
const struct sp_private *starprof_private(const char *version);

#endif

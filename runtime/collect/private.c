#include "collect/private.h"

#include "collect/session.h"
#include "config.h"

#include <string.h>

const struct sp_private *starprof_private(const char *version)
{
    static const struct sp_private functions = {
        .snapshot = sp_session_snapshot,
        .adopt_pruning_counters = sp_pruning_adopt,
        .zero_pruning_counters = sp_pruning_zero,
    };
    if (strcmp(version, SP_VERSION) == 0)
        return &functions;
    sp_warn_once("libraries of starprof %s and %s are mixed: load them all from one install", version,
                 SP_VERSION);
    return NULL;
}

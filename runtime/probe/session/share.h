/* What a rank brings to a merged report. A zeroed one is that of a rank on which starprof is off. */
#ifndef SP_PROBE_SESSION_SHARE_H
#define SP_PROBE_SESSION_SHARE_H

#include "core/model/profile.h"

struct sp_wishes {
    bool measures;
    bool owes_report; /* neither the program nor `starprof run` prints one */
    bool lacked_memory;
    bool per_rank;
    unsigned sections;
};

struct sp_share {
    struct sp_wishes wishes;
    struct sp_profile profile;
};

#endif

/* What libstarprof lends to starprof's other libraries. Not for programs: it changes with any version. */
#ifndef SP_PROBE_SESSION_PRIVATE_H
#define SP_PROBE_SESSION_PRIVATE_H

#include "core/store/launcher.h"
#include "probe/collect/pruning.h"
#include "probe/collect/recorder.h"
#include "probe/session/share.h"

#include <stdio.h>

struct sp_private {
    /* Leaves the profile empty while starprof is off. Counts as a report that the program printed. */
    int (*snapshot)(struct sp_profile *profile);
    void (*adopt_pruning_counters)(unsigned long *const variables[SP_PRUNING_COUNTERS]);
    void (*zero_pruning_counters)(void);

    /* For libstarprof_mpi. These six are the session's. */
    const char *(*open_output)(void);
    void (*join_ranks)(const struct sp_launch *launch);
    void (*number_fxt_files)(int rank, int world_size);
    void (*skip_start_up)(void);
    void (*pause_own_time)(bool pauses);
    void (*share)(struct sp_share *share, bool is_last);
    struct sp_launch (*launch)(void);
    bool (*is_wanted)(void), (*wants_trace)(void); /* without reading the variables for good */
    bool (*is_reported_elsewhere)(void);
    int (*print)(FILE *stream, struct sp_profile *profile, unsigned sections, bool per_rank);
    bool (*record_clock)(int64_t instant, int64_t offset); /* false while there is no trace */
    int64_t (*begin_wait)(void); /* 0 if the wait is not to be recorded, and has no end */
    void (*end_wait)(int64_t begin, enum sp_wait_kind kind, uint32_t limit, const uint64_t *keys,
                     uint32_t count);
    enum sp_wait_kind (*wait_kind_in)(const unsigned *context); /* see probe/starpu/trace.h */
    int (*change_awaited)(int change);                          /* of the receives that have been asked for */

    /* The rest only while this is true: StarPU runs, and is the one that starprof was built for. */
    bool (*measures_starpu)(void);
    /* Where StarPU would not ask for the size, do so only while the data is held, or if its size is steady.
     */
    uint64_t (*size_of_data)(void *handle);
    bool (*has_steady_size)(void *handle);
    uint64_t (*post_message)(struct sp_message *message);     /* as sp_recorder_post_message */
    void (*record_message)(const struct sp_message *message); /* on any thread, once it has its bytes */
    bool (*counts_traffic)(void);                             /* these three are in probe/collect/traffic.h */
    void (*count_send)(int destination, uint64_t bytes);
    void (*count_arrival)(int source, uint64_t bytes, int64_t time);
    void (*miss_messages)(void); /* some pass unseen, and cannot be counted */
    void (*count_insertion)(enum sp_insertion insertion);
    void (*note_inserting_line)(const char *file, int line);
};

/* NULL, with a warning, unless `version` is libstarprof's own SP_VERSION. */
const struct sp_private *starprof_private(const char *version);

#endif

/* The time for which the program or StarPU-MPI holds a handle. */
#ifndef SP_PROBE_STARPU_CALLS_ACQUISITIONS_H
#define SP_PROBE_STARPU_CALLS_ACQUISITIONS_H

#include "probe/starpu/trace.h"

/* One call that holds or releases data. StarPU may build it from others, which are then not recorded. */
struct sp_data_call {
    bool is_recorded, was_inside;
    int64_t wait_begin;
    starpu_data_handle_t wanted; /* or NULL; also without a trace */
    enum starpu_data_access_mode mode;
    struct sp_acquisition {
        unsigned mode; /* of enum sp_key_mode */
        uint64_t access, identity, submitter;
        int64_t submit;
        uint32_t thread;
        struct sp_labels labels;
    } acquisition;
    unsigned flags;              /* for its record */
    SP_ARRAY(uint64_t) accesses; /* if it holds several handles: those to all, the acquired one first */
};

struct sp_data_call sp_data_call_begin(starpu_data_handle_t handle);
void sp_data_call_end(const struct sp_data_call *call);

/* Around a call that waits until it may write the handle, and lets go of it again. */
struct sp_data_call sp_brief_hold_begin(starpu_data_handle_t handle);
void sp_brief_hold_end(const struct sp_data_call *call, starpu_data_handle_t handle);

#endif

/* Each copy between two memory nodes: whose data it is, whether it came before, and when it ends. */
#ifndef SP_PROBE_STARPU_DATA_COPIES_H
#define SP_PROBE_STARPU_DATA_COPIES_H

#include "probe/starpu/real.h"

struct sp_copy {
    starpu_data_handle_t handle;
    uint64_t bytes;
    unsigned source, destination;
    /* Set by sp_copy_begins. */
    int64_t start; /* 0 if the copy is not recorded */
    uint64_t datum;
    unsigned flags;
};

/* Around a copy method, under StarPU's lock of the handle. Both keep errno. */
void sp_copy_begins(struct sp_copy *copy);
void sp_copy_returns(const struct sp_copy *copy, bool goes_on);

/* StarPU is about to free the handle. */
void sp_copies_end_with(starpu_data_handle_t handle);

/* Records the copies that are still under way, with no end. */
void sp_copies_stop(void);

#endif

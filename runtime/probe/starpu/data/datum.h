/* What a handle stands for, from its registration to its end, and how the trace learns of it. */
#ifndef SP_PROBE_STARPU_DATA_DATUM_H
#define SP_PROBE_STARPU_DATA_DATUM_H

#include "probe/starpu/real.h"

struct sp_live_datum {
    _Atomic uint64_t holders;  /* a bit for each node that has had it since it was last written */
    atomic_uint unseen_writes; /* submitted, and reaching no hook when they happen */
    atomic_bool is_recorded;
    uint16_t site;   /* the trace's name for the call that made the handle, or 0 */
    uint64_t number; /* in the trace, from 1 */
    char *name;
};

struct sp_live_datum *sp_datum_find(starpu_data_handle_t handle);

/* Adds it if it is new. NULL without memory, or if the datum would outlive its handle. */
struct sp_live_datum *sp_datum_of(starpu_data_handle_t handle);

/* StarPU is about to free the handle. */
void sp_datum_ends(starpu_data_handle_t handle);

#endif

/* Whether this process measures. The session sets it, under its lock. */
#ifndef SP_PROBE_COLLECT_SWITCH_H
#define SP_PROBE_COLLECT_SWITCH_H

#include "core/base/machine.h"

#include <errno.h>
#include <stdatomic.h>
#include <stdbool.h>

enum sp_switch_state {
    SP_SWITCH_UNREAD, /* the variables have not been read yet */
    SP_SWITCH_OFF,
    SP_SWITCH_ON,
    SP_SWITCH_FORKED /* a child, which must touch none of its parent's locks and files */
};

struct sp_switch {
    alignas(SP_CACHE_LINE) _Atomic enum sp_switch_state state;
    atomic_bool regions_are_announced; /* a window is open, and FxT or a bridge listens */
    bool (*read_variables)(
        void); /* the session's, set when the library is loaded; true if that switched on */
};
extern struct sp_switch sp_switch;

/* The first call reads the variables. */
static inline bool sp_is_on(void)
{
    enum sp_switch_state state = atomic_load_explicit(&sp_switch.state, memory_order_acquire);
    return state == SP_SWITCH_ON ||
           (state == SP_SWITCH_UNREAD && sp_switch.read_variables && sp_switch.read_variables());
}

/* What a public call gives when sp_thread() is NULL. */
static inline int sp_status_without_thread(void)
{
    return atomic_load_explicit(&sp_switch.state, memory_order_relaxed) == SP_SWITCH_ON ? -ENOMEM : 0;
}

/* Warns, and gives -EINVAL. */
int sp_refuse_null_name(const char *of_what);

#endif

/*
 * Keeps starprof's code apart from the state of the program's thread on which it runs. A solver may trap
 * floating-point exceptions, round upwards, read its flags or errno later, or cancel the thread.
 */
#ifndef SP_CORE_BASE_GUARD_H
#define SP_CORE_BASE_GUARD_H

#include <fenv.h>

struct sp_guard {
    fenv_t floating_point;
    int error_number;
    int cancel_state;
};

/*
 * Between these two calls nothing traps, rounding is to the nearest, and the thread cannot be cancelled. The
 * second puts all that back, with the flags and errno. Guards nest. A pair takes about 0.2 us, so hot paths
 * use core/base/flagless.h instead. Never call the program's own functions inside one.
 */
struct sp_guard sp_guard_enter(void);
void sp_guard_leave(const struct sp_guard *guard);

/* Guards the rest of the enclosing block. */
#define SP_GUARD_BLOCK                                                                                       \
    const struct sp_guard block_guard __attribute__((cleanup(sp_guard_leave), unused)) = sp_guard_enter()

#endif

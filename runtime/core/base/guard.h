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

/*
 * The same for a few operations on doubles, with no call of libm, at a hundredth of the cost. The operands
 * must come from memory after the first call, and the results go there before the second.
 */
#if defined(__x86_64__)
typedef unsigned sp_quick_guard;

static inline unsigned sp_read_mxcsr(void)
{
    unsigned state;
    __asm__ volatile("stmxcsr %0" : "=m"(state) : : "memory");
    return state;
}

static inline void sp_write_mxcsr(unsigned state)
{
    __asm__ volatile("ldmxcsr %0" : : "m"(state) : "memory");
}

static inline sp_quick_guard sp_quick_guard_enter(void)
{
    const unsigned flags = 0x3f;
    const unsigned default_modes = 0x1f80;
    unsigned state = sp_read_mxcsr();
    if ((state & ~flags) != default_modes)
        sp_write_mxcsr(default_modes);
    return state;
}

/* Most programs have raised FE_INEXACT long ago, and then nothing has changed. */
static inline void sp_quick_guard_leave(sp_quick_guard state)
{
    if (sp_read_mxcsr() != state)
        sp_write_mxcsr(state);
}
#else
typedef fenv_t sp_quick_guard;

static inline sp_quick_guard sp_quick_guard_enter(void)
{
    fenv_t state;
    feholdexcept(&state);
    return state;
}

static inline void sp_quick_guard_leave(sp_quick_guard state)
{
    fesetenv(&state);
}
#endif

#endif

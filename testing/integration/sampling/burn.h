#ifndef SAMPLING_BURN_H
#define SAMPLING_BURN_H

/*
 * Defines a function that computes for a number of steps. Each step waits for the one before it, so all such
 * functions have one speed, wherever they lie. They differ in a constant, so that none is merged with
 * another.
 */
#define BURNER(name)                                                                                         \
    __attribute__((noinline)) void name(long steps)                                                          \
    {                                                                                                        \
        for (unsigned long state = 1; steps > 0; steps--) {                                                  \
            state = state * state + __LINE__;                                                                \
            __asm__ volatile("" : "+r"(state));                                                              \
        }                                                                                                    \
    }

#endif

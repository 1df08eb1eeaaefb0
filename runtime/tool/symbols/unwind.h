/* Finding a thread's callers in a copy of the top of its stack. */
#ifndef SP_TOOL_SYMBOLS_UNWIND_H
#define SP_TOOL_SYMBOLS_UNWIND_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Where a function keeps one of its caller's registers. */
struct sp_saved_register {
    enum {
        SP_REGISTER_LOST,
        SP_REGISTER_UNCHANGED,
        SP_REGISTER_ON_STACK
    } where;
    int32_t offset; /* from the caller's stack pointer */
};

/* What the unwinding tables say of one instruction. A zeroed rule finds no caller. */
struct sp_frame_rule {
    bool uses_frame_pointer; /* `size` counts from that register, and not from the stack pointer */
    int32_t size;            /* up to the caller's stack pointer */
    struct sp_saved_register return_address, frame_pointer;
};

/* A register that is not known is 0. */
struct sp_registers {
    uint64_t stack_pointer, frame_pointer;
    uint64_t link; /* in which ARM and POWER pass the return address */
};

struct sp_stack_copy {
    struct sp_registers registers;
    const uint64_t *words; /* from the stack pointer on */
    /* As Linux found them by following the frame pointer's register, whether the code keeps one or not. */
    const uint64_t *returns;
    size_t word_count, return_count;
};

struct sp_unwinding {
    const struct sp_stack_copy *stack;
    struct sp_registers registers;
    size_t next_return; /* the one that the frame pointer leads to; `return_count` if there is none */
};

static inline struct sp_unwinding sp_unwinding_of(const struct sp_stack_copy *stack)
{
    return (struct sp_unwinding){stack, stack->registers, 0};
}

/* Leaves the function whose rule this is. Gives an address within its caller's call, or 0 if that is unknown.
 */
uint64_t sp_unwind(struct sp_unwinding *unwinding, const struct sp_frame_rule *rule);

#endif

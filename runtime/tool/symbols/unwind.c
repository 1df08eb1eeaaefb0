#include "tool/symbols/unwind.h"

/* ARM may sign a return address in the bits above these. */
#define ADDRESS_MASK ((UINT64_C(1) << 48) - 1)

/* 0 beyond the copy. */
static uint64_t word_at(const struct sp_stack_copy *stack, uint64_t address)
{
    uint64_t index = (address - stack->registers.stack_pointer) / sizeof *stack->words;
    return index < stack->word_count ? stack->words[index] : 0;
}

/* Whether the frame pointer points at the caller's, with the return address next to it, as Linux assumes. */
static bool is_chained(const struct sp_frame_rule *rule)
{
    return rule->uses_frame_pointer && rule->frame_pointer.where == SP_REGISTER_ON_STACK &&
           rule->return_address.where == SP_REGISTER_ON_STACK && rule->frame_pointer.offset == -rule->size &&
           rule->return_address.offset == (int32_t)sizeof(uint64_t) - rule->size;
}

uint64_t sp_unwind(struct sp_unwinding *unwinding, const struct sp_frame_rule *rule)
{
    const struct sp_stack_copy *stack = unwinding->stack;
    struct sp_registers own = unwinding->registers, caller = {0};
    uint64_t base = rule->uses_frame_pointer ? own.frame_pointer : own.stack_pointer;
    caller.stack_pointer = base ? base + (uint64_t)rule->size : 0;

    uint64_t address = rule->return_address.where == SP_REGISTER_UNCHANGED ? own.link : 0;
    if (base && rule->return_address.where == SP_REGISTER_ON_STACK)
        address = word_at(stack, caller.stack_pointer + (uint64_t)rule->return_address.offset);

    /* In a function's last instructions, the tables still give the place of a register that is restored. */
    uint64_t saved_at = caller.stack_pointer + (uint64_t)rule->frame_pointer.offset;
    if (base && rule->frame_pointer.where == SP_REGISTER_ON_STACK)
        caller.frame_pointer = saved_at < own.stack_pointer ? own.frame_pointer : word_at(stack, saved_at);
    if (rule->frame_pointer.where == SP_REGISTER_UNCHANGED)
        caller.frame_pointer = own.frame_pointer;

    /* Code that keeps frame pointers can be followed beyond the copy. */
    if (is_chained(rule) && unwinding->next_return < stack->return_count)
        address = stack->returns[unwinding->next_return++];
    else if (!own.frame_pointer || caller.frame_pointer != own.frame_pointer)
        unwinding->next_return = stack->return_count;

    unwinding->registers = caller;
    return address & ADDRESS_MASK ? (address & ADDRESS_MASK) - 1 : 0;
}

#include "tool/model/samples.h"

#include <stdio.h>
#include <string.h>

const char *const sp_owner_names[SP_OWNERS] = {"kernel", "program", "runtime", "waits",
                                               "idle",   "device",  "other",   "unknown"};

const char *const sp_owner_meanings[SP_OWNERS] = {
    [SP_OWNER_KERNEL] = "kernels",
    [SP_OWNER_PROGRAM] = "the submitting threads",
    [SP_OWNER_RUNTIME] = "StarPU around tasks",
    [SP_OWNER_WAITS] = "StarPU's waits",
    [SP_OWNER_IDLE] = "idle workers",
    [SP_OWNER_DEVICE] = "driving devices",
    [SP_OWNER_OTHER] = "other threads",
    [SP_OWNER_UNKNOWN] = "workers, in no known task",
};

struct sp_shown sp_period_label(unsigned period, unsigned stage_count)
{
    struct sp_shown label = {"no stage"};
    bool is_last = period == 2 * stage_count;
    if (stage_count)
        snprintf(label.text, sizeof label.text, "%sstage %u",
                 period % 2 ? ""
                 : is_last  ? "after "
                            : "before ",
                 period / 2 + !is_last);
    return label;
}

size_t sp_stack_functions(const struct sp_samples *samples, uint32_t stack,
                          uint32_t functions[SP_MAX_STACK_DEPTH])
{
    size_t first = SP_MAX_STACK_DEPTH;
    for (; stack != SP_NONE && first; stack = samples->stacks.items[stack].caller)
        functions[--first] = samples->stacks.items[stack].function;
    memmove(functions, functions + first, (SP_MAX_STACK_DEPTH - first) * sizeof *functions);
    return SP_MAX_STACK_DEPTH - first;
}

uint32_t sp_sample_own_function(const struct sp_samples *samples, const struct sp_sample *sample)
{
    uint32_t stack = sample->stack;
    for (unsigned frames = sample->library_frames; frames; frames--)
        stack = samples->stacks.items[stack].caller;
    return samples->stacks.items[stack].function;
}

int sp_samples_copy_tables(struct sp_samples *into, const struct sp_samples *from)
{
    into->counters = from->counters;
    into->stage_count = from->stage_count;
    into->lost = from->lost;
    into->has_gaps = from->has_gaps;
    if (sp_array_reserve(&into->functions, from->functions.count) ||
        sp_array_reserve(&into->stacks, from->stacks.count) ||
        sp_array_reserve(&into->sources, from->sources.count))
        return -ENOMEM;
    SP_EACH (function, from->functions)
        into->functions.items[into->functions.count++] = *function;
    SP_EACH (stack, from->stacks)
        into->stacks.items[into->stacks.count++] = *stack;
    SP_EACH (source, from->sources)
        into->sources.items[into->sources.count++] = *source;
    return 0;
}

void sp_samples_free(struct sp_samples *samples)
{
    sp_array_free(&samples->list);
    sp_array_free(&samples->functions);
    sp_array_free(&samples->stacks);
    sp_array_free(&samples->sources);
    *samples = (struct sp_samples){0};
}

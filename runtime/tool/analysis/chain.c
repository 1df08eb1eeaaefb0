#include "tool/analysis/chain.h"

#include "core/base/clock.h"
#include "tool/analysis/heaviest_path.h"
#include "tool/model/accesses.h"

/* Reuse is what makes a chain if less than this share of the path is left without it. */
#define LEFT_WITHOUT_REUSE 0.75

/* What one datum does on the path. Steps are places on the path, counted from 1. */
struct tally {
    struct sp_data_access access; /* by the task at `step`: one that writes, if it has several */
    uint32_t step, linked_step;
    uint32_t links, values, reuses; /* all links; those that pass a value on; those that are only reuse */
    uint32_t overwrites;            /* by any task of the trace */
    bool is_read;
    int64_t time;
};

static void link_step(struct sp_chain *chain, struct tally *tallies, const struct sp_machine *machine,
                      const uint32_t *path, uint32_t step)
{
    const struct sp_trace *trace = machine->trace;
    uint32_t task = path[step - 1];
    size_t count;
    const struct sp_data_access *accesses = sp_trace_accesses(trace, &trace->tasks.items[task], &count);
    bool is_linked = false, only_reuses = step > 1 && sp_only_reuses(trace, path[step - 2], task, NULL);
    for (size_t i = 0; step > 1 && i < count; i++) {
        struct tally *tally = &tallies[accesses[i].data];
        if (tally->step != step - 1 || tally->linked_step == step ||
            !sp_accesses_conflict(tally->access, accesses[i]))
            continue;
        tally->linked_step = step;
        chain->first = chain->linking_data ? chain->first : accesses[i].data;
        chain->last = accesses[i].data;
        chain->linking_data += !tally->links++;
        tally->values += sp_mode_writes(tally->access.mode) && sp_mode_may_read(accesses[i].mode);
        tally->reuses += only_reuses;
        tally->time += sp_least_time(machine, task);
        is_linked = true;
    }
    chain->linked_tasks += is_linked;
    for (size_t i = 0; i < count; i++) {
        struct tally *tally = &tallies[accesses[i].data];
        if (tally->step != step || sp_mode_writes(accesses[i].mode))
            tally->access = accesses[i];
        tally->step = step;
    }
}

static void count_overwrites(struct tally *tallies, const struct sp_trace *trace)
{
    SP_EACH (task, trace->tasks) {
        size_t count;
        const struct sp_data_access *accesses = sp_trace_accesses(trace, task, &count);
        for (size_t i = 0; i < count; i++) {
            struct tally *tally = &tallies[accesses[i].data];
            tally->overwrites += task->kind == SP_TASK_EXECUTED && accesses[i].mode == SP_OVERWRITTEN;
            tally->is_read |= accesses[i].mode != SP_OVERWRITTEN;
        }
    }
}

/* Of a pool of buffers, the path meets one: the others are known by being overwritten about as often. */
static int weigh_reuse(struct sp_chain *chain, struct tally *tallies, struct sp_machine machine,
                       int64_t whole)
{
    size_t data_count = machine.trace->movement.data.count;
    if (!(chain->reused = calloc(data_count, sizeof *chain->reused)))
        return -ENOMEM;
    count_overwrites(tallies, machine.trace);
    chain->overwrites = tallies[chain->most_reused].overwrites;
    chain->carries_values = tallies[chain->most_reused].is_read;
    for (size_t i = 0; i < data_count; i++) {
        const struct tally *tally = &tallies[i];
        chain->reused[i] =
            tally->reuses || (tally->overwrites > 1 && tally->overwrites >= chain->overwrites / 2);
        chain->reused_count += chain->reused[i];
    }
    machine.separate = chain->reused;
    struct sp_path left;
    int status = sp_find_heaviest_path(&left, &machine);
    sp_array_free(&left.tasks);
    chain->without_reuse = sp_seconds(left.weight);
    if ((double)left.weight >= LEFT_WITHOUT_REUSE * (double)whole)
        sp_chain_free(chain);
    return status;
}

/* Of two data that link the same, the one that passes values on is the harder to do without. */
static bool links_more(const struct tally *one, const struct tally *other)
{
    return one->time != other->time ? one->time > other->time : one->values > other->values;
}

int sp_explain_chain(struct sp_chain *chain, const struct sp_schedule *schedule, const struct sp_trace *trace,
                     const uint32_t *path, size_t length)
{
    *chain = (struct sp_chain){0};
    size_t data_count = trace->movement.data.count;
    if (length < 2 || !data_count)
        return 0;
    struct tally *tallies = calloc(data_count, sizeof *tallies);
    if (!tallies)
        return -ENOMEM;
    struct sp_machine machine = sp_machine_of(schedule, trace);
    int64_t whole = 0;
    for (uint32_t step = 1; step <= length; step++) {
        link_step(chain, tallies, &machine, path, step);
        whole += sp_least_time(&machine, path[step - 1]);
    }
    for (uint32_t i = 0; i < data_count; i++) {
        chain->main = links_more(&tallies[i], &tallies[chain->main]) ? i : chain->main;
        chain->most_reused = tallies[i].reuses > tallies[chain->most_reused].reuses ? i : chain->most_reused;
    }
    const struct tally *main = &tallies[chain->main];
    for (uint32_t i = 0; i < data_count; i++)
        chain->equals += i != chain->main && tallies[i].time == main->time;
    chain->main_links = main->links;
    chain->main_share = sp_ratio((double)main->time, (double)(whole - sp_least_time(&machine, path[0])));
    int status = tallies[chain->most_reused].reuses ? weigh_reuse(chain, tallies, machine, whole) : 0;
    free(tallies);
    return status;
}

void sp_chain_free(struct sp_chain *chain)
{
    free(chain->reused);
    chain->reused = NULL;
}

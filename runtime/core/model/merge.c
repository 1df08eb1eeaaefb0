#include "core/model/hosts.h"
#include "core/model/profile.h"

#include <stdio.h>

static void merge_rank(struct sp_profile *into, const struct sp_rank *from)
{
    struct sp_rank *rank = sp_profile_rank(into, from->rank);
    if (!rank)
        return;
    struct sp_rank before = *rank;
    *rank = *from;
    rank->settings = before.settings;
    rank->libraries = before.libraries;
    rank->command = sp_profile_text(into, from->command);
    rank->host = sp_profile_text(into, from->host);
    rank->starpu_version = sp_profile_text(into, from->starpu_version);
    rank->scheduler = sp_profile_text(into, from->scheduler);
    rank->batch_system = sp_profile_text(into, from->batch_system);
    rank->job = sp_profile_text(into, from->job);
    rank->array_job = sp_profile_text(into, from->array_job);
    rank->array_index = sp_profile_text(into, from->array_index);
    rank->topology = sp_profile_text(into, from->topology);
    rank->fxt_trace = sp_profile_text(into, from->fxt_trace);
    rank->fxt_tool = sp_profile_text(into, from->fxt_tool);
    rank->cores = sp_profile_text(into, from->cores);
    rank->huge_pages = sp_profile_text(into, from->huge_pages);
    SP_EACH (setting, from->settings)
        sp_profile_add_setting(into, from->rank, setting->name, setting->value);
    SP_EACH (library, from->libraries)
        sp_profile_add_library(into, from->rank, library);
}

static void merge_worker(struct sp_profile *into, const struct sp_worker *from)
{
    struct sp_worker *worker = sp_profile_worker(into, from->rank, from->id);
    if (!worker)
        return;
    *worker = *from;
    worker->name = sp_profile_text(into, from->name);
    worker->kind = sp_profile_text(into, from->kind);
    worker->cpus = sp_profile_text(into, from->cpus);
}

static void merge_memory_node(struct sp_profile *into, const struct sp_memory_node *from)
{
    struct sp_memory_node *node = sp_profile_memory_node(into, from->rank, from->id);
    if (!node)
        return;
    *node = *from;
    node->name = sp_profile_text(into, from->name);
}

/* Room for the index in `into` of each of `count` rows of a tree. */
static uint32_t *new_indexes(struct sp_profile *into, size_t count)
{
    uint32_t *indexes = calloc(count + 1, sizeof *indexes);
    into->failed |= !indexes;
    return indexes;
}

static void merge_iterations(struct sp_profile *into, const struct sp_profile *from)
{
    uint32_t *indexes = new_indexes(into, from->iterations.count);
    for (size_t i = 0; indexes && i < from->iterations.count; i++) {
        const struct sp_iteration *iteration = &from->iterations.items[i];
        uint32_t parent = iteration->parent == SP_NONE ? SP_NONE : indexes[iteration->parent];
        indexes[i] = sp_profile_iteration(into, parent, iteration->number);
        sp_profile_add_iteration_tasks(into, indexes[i], &iteration->tasks);
    }
    free(indexes);
}

static void merge_timers(struct sp_profile *into, const struct sp_profile *from, enum sp_timer_kind kind)
{
    uint32_t *indexes = new_indexes(into, from->timers[kind].count);
    for (size_t i = 0; indexes && i < from->timers[kind].count; i++) {
        const struct sp_timer *timer = &from->timers[kind].items[i];
        uint32_t parent = timer->parent == SP_NONE ? SP_NONE : indexes[timer->parent];
        indexes[i] = sp_profile_timer(into, kind, parent, timer->name);
        SP_EACH (part, timer->parts)
            sp_profile_add_timer_part(into, kind, indexes[i], part, timer->unit);
    }
    free(indexes);
}

int sp_profile_merge(struct sp_profile *into, const struct sp_profile *from)
{
    into->failed |= from->failed;
    if (!into->run)
        into->run = sp_profile_text(into, from->run);
    if (from->world_size > into->world_size)
        into->world_size = from->world_size;
    into->ranks_left_out += from->ranks_left_out;
    SP_EACH (rank, from->ranks)
        merge_rank(into, rank);
    SP_EACH (worker, from->workers)
        merge_worker(into, worker);
    SP_EACH (kernel, from->kernels) {
        uint32_t index = sp_profile_kernel(into, kernel->name, kernel->colour);
        SP_EACH (part, kernel->parts)
            sp_profile_add_kernel_part(into, index, part);
        SP_EACH (part, kernel->named)
            sp_profile_add_named_part(into, index, part);
    }
    merge_iterations(into, from);
    for (int kind = 0; kind < SP_TIMER_KINDS; kind++)
        merge_timers(into, from, (enum sp_timer_kind)kind);
    SP_EACH (task, from->running)
        sp_profile_add_running(into, task);
    SP_EACH (threads, from->threads)
        sp_profile_add_threads(into, threads);
    SP_EACH (node, from->memory_nodes)
        merge_memory_node(into, node);
    SP_EACH (bus, from->buses)
        sp_profile_add_bus(into, bus);
    SP_EACH (traffic, from->traffic)
        sp_profile_add_traffic(into, traffic);
    SP_EACH (arrivals, from->arrivals)
        sp_profile_add_arrivals(into, arrivals);
    SP_EACH (function, from->device_functions)
        sp_profile_add_device_function(into, function);
    SP_EACH (route, from->device_routes)
        sp_profile_add_device_route(into, route);
    SP_EACH (note, from->notes)
        sp_profile_add_note(into, "%s", *note);
    return into->failed ? -ENOMEM : 0;
}

/* Ranks find each other in the output folder, so each node stores a run of its own where it is not shared. */
static void note_lone_host(struct sp_profile *profile)
{
    bool is_lone = profile->ranks.count;
    SP_EACH (rank, profile->ranks)
        is_lone &= rank->host && sp_hosts_compare(rank, profile->ranks.items) == 0;
    if (is_lone)
        sp_profile_add_note(
            profile,
            "Only ranks on %s are here. If the job's nodes do not share the output folder, copy "
            "each node's, and give them all to starprof report.",
            profile->ranks.items->host);
}

void sp_note_missing_ranks(struct sp_profile *profile)
{
    if (!sp_lacks_ranks(profile))
        return;
    char list[400] = "";
    size_t used = 0, missing = (size_t)profile->world_size - profile->ranks.count;
    for (int rank = 0; missing && rank < profile->world_size; rank++) {
        if (sp_profile_find_rank(profile, rank))
            continue;
        if (used + 32 > sizeof list) {
            snprintf(list + used, sizeof list - used, ", ...");
            break;
        }
        int first = rank;
        while (rank + 1 < profile->world_size && !sp_profile_find_rank(profile, rank + 1))
            rank++;
        used += (size_t)snprintf(list + used, sizeof list - used, "%s%d", used ? ", " : "", first);
        if (rank > first)
            used += (size_t)snprintf(list + used, sizeof list - used, "-%d", rank);
    }
    if (!missing)
        return;
    sp_profile_add_note(profile, "Missing from the run's %d ranks: rank%s %s. The figures are the others'.",
                        profile->world_size, missing > 1 ? "s" : "", list);
    note_lone_host(profile);
}

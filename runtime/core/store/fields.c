#include "core/store/fields.h"

// clang-format off
#define FIELD(row, member, key, type) {(key), SP_FIELD_##type, false, offsetof(struct row, member), NULL}
#define OPTIONAL(row, member, key, type) {(key), SP_FIELD_##type, true, offsetof(struct row, member), NULL}
#define FIGURES(row, member, key, members) \
    {(key), SP_FIELD_FIGURES, false, offsetof(struct row, member), (members)}
#define END {0}

#define STATE(state, key, ...) OPTIONAL(sp_worker, time[SP_WORKER_##state], key, REAL),
#define RANK_FIGURE(member, key) OPTIONAL(sp_rank, member, key, REAL),
#define WORKER_FACT(member, key, unit, type, ...) FIELD(sp_worker, member, key, type),
#define WORKER_FIGURE(member, key, ...) OPTIONAL(sp_worker, member, key, REAL),
#define PART_FIGURE(member, key, ...) OPTIONAL(sp_kernel_part, figures.member, key, REAL),
#define NAMED_FIGURE(member, key, ...) OPTIONAL(sp_named_part, figures.member, key, REAL),

static const struct sp_field moments_fields[] = {
    FIELD(sp_moments, count, "count", COUNT),
    FIELD(sp_moments, mean, "mean", REAL),
    FIELD(sp_moments, squares, "squares", REAL),
    FIELD(sp_moments, min, "min", REAL),
    FIELD(sp_moments, max, "max", REAL),
    END};

static const struct sp_field task_fields[] = {
    FIELD(sp_task_figures, count, "count", COUNT),
    FIELD(sp_task_figures, time, "time_s", REAL),
    FIELD(sp_task_figures, flops, "flops", REAL),
    FIELD(sp_task_figures, flops_time, "flops_time_s", REAL),
    FIELD(sp_task_figures, first_start, "first_start_s", REAL),
    FIELD(sp_task_figures, last_end, "last_end_s", REAL),
    END};

static const struct sp_field pruning_fields[] = {
    FIELD(sp_pruning, total, "total", TALLY),
    FIELD(sp_pruning, exec, "exec", TALLY),
    FIELD(sp_pruning, comm, "comm", TALLY),
    FIELD(sp_pruning, changed, "changed", TALLY),
    FIELD(sp_pruning, pruned, "pruned", TALLY),
    END};

const struct sp_field sp_rank_fields[] = {
    FIELD(sp_rank, rank, "rank", ID),
    FIELD(sp_rank, complete, "complete", FLAG),
    FIELD(sp_rank, traced, "traced", FLAG),
    FIELD(sp_rank, wall, "wall_s", REAL),
    FIELD(sp_rank, command, "command", TEXT),
    FIELD(sp_rank, host, "host", TEXT),
    FIELD(sp_rank, starpu_version, "starpu_version", TEXT),
    FIELD(sp_rank, scheduler, "scheduler", TEXT),
    FIELD(sp_rank, topology, "topology", TEXT),
    FIELD(sp_rank, fxt_trace, "fxt_trace", TEXT),
    FIELD(sp_rank, fxt_tool, "fxt_tool", TEXT),
    FIGURES(sp_rank, pruning, "pruning", pruning_fields),
    OPTIONAL(sp_rank, missed_tasks, "missed_tasks", TALLY),
    OPTIONAL(sp_rank, missed_messages, "missed_messages", TALLY),
    OPTIONAL(sp_rank, misses_all_messages, "misses_all_messages", FLAG),
    SP_RANK_FIGURES(RANK_FIGURE)
    OPTIONAL(sp_rank, cores, "cores", TEXT),
    OPTIONAL(sp_rank, quota_group, "quota_group", TALLY),
    OPTIONAL(sp_rank, knows_environment, "knows_environment", FLAG),
    OPTIONAL(sp_rank, huge_pages, "huge_pages", TEXT),
    OPTIONAL(sp_rank, vector_bits, "vector_bits", PLACE),
    OPTIONAL(sp_rank, waiting_tasks, "waiting_tasks", TALLY),
    OPTIONAL(sp_rank, pid, "pid", PLACE),
    OPTIONAL(sp_rank, stored_at, "stored_at_s", REAL),
    OPTIONAL(sp_rank, signal, "signal", PLACE),
    OPTIONAL(sp_rank, exit_status, "exit_status", PLACE),
    OPTIONAL(sp_rank, ended_at, "ended_at_s", REAL),
    OPTIONAL(sp_rank, batch_system, "batch_system", TEXT),
    OPTIONAL(sp_rank, job, "job", TEXT),
    OPTIONAL(sp_rank, array_job, "array_job", TEXT),
    OPTIONAL(sp_rank, array_index, "array_index", TEXT),
    END};

const struct sp_field sp_setting_fields[] = {
    FIELD(sp_setting, name, "name", NAME),
    FIELD(sp_setting, value, "value", NAME),
    END};

const struct sp_field sp_worker_fields[] = {
    SP_WORKER_FACTS(WORKER_FACT)
    SP_WORKER_STATE_ROWS(STATE)
    SP_WORKER_FIGURES(WORKER_FIGURE)
    OPTIONAL(sp_worker, cpus, "cpus", TEXT),
    OPTIONAL(sp_worker, memory_node, "memory_node", PLACE),
    END};

const struct sp_field sp_kernel_fields[] = {
    FIELD(sp_kernel, name, "name", NAME),
    FIELD(sp_kernel, colour, "colour", INDEX),
    END};

const struct sp_field sp_kernel_part_fields[] = {
    FIELD(sp_kernel_part, rank, "rank", ID),
    FIELD(sp_kernel_part, worker, "worker", PLACE),
    FIGURES(sp_kernel_part, figures.time, "time_s", moments_fields),
    FIGURES(sp_kernel_part, figures.gflops, "gflops", moments_fields),
    SP_KERNEL_FIGURES(PART_FIGURE)
    END};

const struct sp_field sp_named_part_fields[] = {
    FIELD(sp_named_part, rank, "rank", ID),
    FIELD(sp_named_part, name, "name", NAME),
    FIGURES(sp_named_part, figures.time, "time_s", moments_fields),
    FIGURES(sp_named_part, figures.gflops, "gflops", moments_fields),
    SP_KERNEL_FIGURES(NAMED_FIGURE)
    END};

const struct sp_field sp_running_fields[] = {
    FIELD(sp_running_task, rank, "rank", ID),
    FIELD(sp_running_task, worker, "worker", PLACE),
    FIELD(sp_running_task, kernel, "kernel", TEXT),
    OPTIONAL(sp_running_task, name, "name", TEXT),
    FIELD(sp_running_task, time, "time_s", REAL),
    END};

const struct sp_field sp_iteration_fields[] = {
    FIELD(sp_iteration, parent, "parent", INDEX),
    FIELD(sp_iteration, number, "number", COUNT),
    FIGURES(sp_iteration, tasks, "tasks", task_fields),
    END};

const struct sp_field sp_timer_fields[] = {
    FIELD(sp_timer, parent, "parent", INDEX),
    FIELD(sp_timer, name, "name", NAME),
    FIELD(sp_timer, unit, "unit", TEXT),
    END};

const struct sp_field sp_timer_part_fields[] = {
    FIELD(sp_timer_part, rank, "rank", ID),
    FIELD(sp_timer_part, figures.calls, "calls", COUNT),
    FIGURES(sp_timer_part, figures.threads, "threads_s", moments_fields),
    FIELD(sp_timer_part, figures.self, "self_s", REAL),
    FIELD(sp_timer_part, figures.shortest, "shortest_s", REAL),
    FIELD(sp_timer_part, figures.longest, "longest_s", REAL),
    FIELD(sp_timer_part, figures.work, "work", REAL),
    FIGURES(sp_timer_part, tasks, "tasks", task_fields),
    END};

const struct sp_field sp_threads_fields[] = {
    FIELD(sp_threads, rank, "rank", ID),
    FIELD(sp_threads, role, "role", NAME),
    FIELD(sp_threads, cpus, "cpus", TEXT),
    FIELD(sp_threads, on_cpu, "on_cpu_s", REAL),
    FIELD(sp_threads, off_cpu, "off_cpu_s", REAL),
    END};

const struct sp_field sp_library_fields[] = {
    FIELD(sp_library, kind, "kind", NAME),
    FIELD(sp_library, name, "name", NAME),
    FIELD(sp_library, path, "path", TEXT),
    FIELD(sp_library, version, "version", TEXT),
    FIELD(sp_library, core_type, "core_type", TEXT),
    FIELD(sp_library, threads, "threads", PLACE),
    FIELD(sp_library, vector_bits, "vector_bits", PLACE),
    FIELD(sp_library, is_reference, "is_reference", FLAG),
    END};

const struct sp_field sp_memory_node_fields[] = {
    FIELD(sp_memory_node, rank, "rank", ID),
    FIELD(sp_memory_node, id, "id", ID),
    FIELD(sp_memory_node, name, "name", TEXT),
    FIELD(sp_memory_node, peak, "peak_bytes", TALLY),
    FIELD(sp_memory_node, limit, "limit_bytes", TALLY),
    FIELD(sp_memory_node, refetched, "refetched_bytes", TALLY),
    END};

const struct sp_field sp_bus_fields[] = {
    FIELD(sp_bus, rank, "rank", ID),
    FIELD(sp_bus, source, "source", TEXT),
    FIELD(sp_bus, destination, "destination", TEXT),
    FIELD(sp_bus, transfers, "transfers", COUNT),
    FIELD(sp_bus, bytes, "bytes", COUNT),
    END};

const struct sp_field sp_device_function_fields[] = {
    FIELD(sp_device_function, rank, "rank", ID),
    FIELD(sp_device_function, kernel, "kernel", TEXT),
    FIELD(sp_device_function, name, "name", NAME),
    FIELD(sp_device_function, launches, "launches", COUNT),
    FIELD(sp_device_function, time, "time_s", REAL),
    END};

const struct sp_field sp_device_route_fields[] = {
    FIELD(sp_device_route, rank, "rank", ID),
    FIELD(sp_device_route, source, "source", PLACE),
    FIELD(sp_device_route, destination, "destination", PLACE),
    FIELD(sp_device_route, count, "count", COUNT),
    FIELD(sp_device_route, bytes, "bytes", COUNT),
    FIELD(sp_device_route, busy, "busy_s", REAL),
    END};

const struct sp_field sp_traffic_fields[] = {
    FIELD(sp_traffic, rank, "rank", ID),
    FIELD(sp_traffic, destination, "destination", ID),
    FIELD(sp_traffic, messages, "messages", TALLY),
    FIELD(sp_traffic, bytes, "bytes", TALLY),
    END};

const struct sp_field sp_arrivals_fields[] = {
    FIELD(sp_arrivals, rank, "rank", ID),
    FIELD(sp_arrivals, source, "source", ID),
    FIELD(sp_arrivals, messages, "messages", TALLY),
    FIELD(sp_arrivals, time, "time_s", REAL),
    FIELD(sp_arrivals, quickest, "quickest_s", REAL),
    FIELD(sp_arrivals, quickest_bytes, "quickest_bytes", TALLY),
    END};
// clang-format on

const char *const sp_timer_keys[SP_TIMER_KINDS] = {"regions", "phases", "groups"};

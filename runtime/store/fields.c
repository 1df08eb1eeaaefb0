#include "store/fields.h"

#include <inttypes.h>
#include <math.h>
#include <stddef.h>
#include <string.h>

// clang-format off
#define FIELD(row, member, key, type) {(key), SP_FIELD_##type, offsetof(struct row, member), NULL, false}
#define OPTIONAL(row, member, key, type) {(key), SP_FIELD_##type, offsetof(struct row, member), NULL, true}
#define FIGURES(row, member, key, members) {(key), SP_FIELD_FIGURES, offsetof(struct row, member), (members), false}
#define END {NULL, SP_FIELD_FLAG, 0, NULL, false}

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
    OPTIONAL(sp_rank, waiting_tasks, "waiting_tasks", TALLY),
    OPTIONAL(sp_rank, pid, "pid", PLACE),
    OPTIONAL(sp_rank, stored_at, "stored_at_s", REAL),
    END};

const struct sp_field sp_setting_fields[] = {
    FIELD(sp_setting, name, "name", NAME),
    FIELD(sp_setting, value, "value", NAME),
    END};

const struct sp_field sp_worker_fields[] = {
    FIELD(sp_worker, rank, "rank", ID),
    FIELD(sp_worker, id, "id", ID),
    FIELD(sp_worker, name, "name", TEXT),
    FIELD(sp_worker, kind, "kind", TEXT),
    FIELD(sp_worker, core, "core", PLACE),
    FIELD(sp_worker, package, "package", PLACE),
    FIELD(sp_worker, numa_node, "numa_node", PLACE),
    FIELD(sp_worker, total, "total_s", REAL),
    FIELD(sp_worker, time[SP_WORKER_EXECUTING], "exec_s", REAL),
    FIELD(sp_worker, time[SP_WORKER_CALLBACK], "callback_s", REAL),
    FIELD(sp_worker, time[SP_WORKER_WAITING], "waiting_s", REAL),
    FIELD(sp_worker, time[SP_WORKER_SLEEPING], "sleeping_s", REAL),
    FIELD(sp_worker, time[SP_WORKER_SCHEDULING], "scheduling_s", REAL),
    OPTIONAL(sp_worker, off_cpu, "off_cpu_s", REAL),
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
    FIELD(sp_kernel_part, figures.flops, "flops", REAL),
    FIELD(sp_kernel_part, figures.bytes, "bytes", REAL),
    END};

const struct sp_field sp_named_part_fields[] = {
    FIELD(sp_named_part, rank, "rank", ID),
    FIELD(sp_named_part, name, "name", NAME),
    FIGURES(sp_named_part, figures.time, "time_s", moments_fields),
    FIGURES(sp_named_part, figures.gflops, "gflops", moments_fields),
    FIELD(sp_named_part, figures.flops, "flops", REAL),
    FIELD(sp_named_part, figures.bytes, "bytes", REAL),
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

const struct sp_field sp_bus_fields[] = {
    FIELD(sp_bus, rank, "rank", ID),
    FIELD(sp_bus, source, "source", TEXT),
    FIELD(sp_bus, destination, "destination", TEXT),
    FIELD(sp_bus, transfers, "transfers", COUNT),
    FIELD(sp_bus, bytes, "bytes", COUNT),
    END};

const struct sp_field sp_traffic_fields[] = {
    FIELD(sp_traffic, rank, "rank", ID),
    FIELD(sp_traffic, destination, "destination", ID),
    FIELD(sp_traffic, messages, "messages", TALLY),
    FIELD(sp_traffic, bytes, "bytes", TALLY),
    END};
// clang-format on

const char *const sp_timer_keys[SP_TIMER_KINDS] = {"regions", "phases", "groups"};

json_t *sp_json_real(double number)
{
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *sp_json_tally(int64_t count)
{
    return count >= 0 ? json_integer(count) : json_null();
}

json_t *sp_json_text(const char *text)
{
    return text ? json_string(text) : json_null();
}

static json_t *pack_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_sprintf("%" PRIu64, count);
}

static json_t *pack(const struct sp_field *field, const void *member)
{
    switch (field->type) {
    case SP_FIELD_FLAG:
        return json_boolean(*(const bool *)member);
    case SP_FIELD_ID:
    case SP_FIELD_PLACE:
        return sp_json_tally(*(const int *)member);
    case SP_FIELD_INDEX:
        return *(const uint32_t *)member == SP_NONE ? json_null() : json_integer(*(const uint32_t *)member);
    case SP_FIELD_COUNT:
        return pack_count(*(const uint64_t *)member);
    case SP_FIELD_TALLY:
        return sp_json_tally(*(const int64_t *)member);
    case SP_FIELD_REAL:
        return sp_json_real(*(const double *)member);
    case SP_FIELD_NAME:
    case SP_FIELD_TEXT:
        return sp_json_text(*(const char *const *)member);
    case SP_FIELD_FIGURES:
        break;
    }
    return sp_fields_pack(field->members, member);
}

json_t *sp_fields_pack(const struct sp_field *fields, const void *row)
{
    json_t *object = json_object();
    for (const struct sp_field *field = fields; object && field->key; field++) {
        if (json_object_set_new_nocheck(object, field->key, pack(field, (const char *)row + field->offset))) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

/* The value if it is a whole number from 0 to `most`, else -1. */
static int64_t whole(const json_t *value, int64_t most)
{
    int64_t number = json_is_integer(value) ? json_integer_value(value) : -1;
    return number >= 0 && number <= most ? number : -1;
}

static bool unpack_count(const json_t *value, uint64_t *count)
{
    const char *digits = json_string_value(value);
    if (!digits) {
        *count = (uint64_t)whole(value, INT64_MAX);
        return *count <= INT64_MAX;
    }
    errno = 0;
    *count = strtoull(digits, NULL, 10);
    return !errno && *digits && !digits[strspn(digits, "0123456789")];
}

static bool unpack(const struct sp_field *field, const json_t *value, void *member)
{
    switch (field->type) {
    case SP_FIELD_FLAG:
        *(bool *)member = json_is_true(value);
        return json_is_boolean(value);
    case SP_FIELD_ID:
    case SP_FIELD_PLACE:
        *(int *)member = (int)whole(value, INT32_MAX - 1);
        return *(int *)member >= 0 || (field->type == SP_FIELD_PLACE && json_is_null(value));
    case SP_FIELD_INDEX:
        *(uint32_t *)member = (uint32_t)whole(value, SP_NONE - 1);
        return *(uint32_t *)member != SP_NONE || json_is_null(value);
    case SP_FIELD_COUNT:
        return unpack_count(value, member);
    case SP_FIELD_TALLY:
        *(int64_t *)member = whole(value, INT64_MAX);
        return *(int64_t *)member >= 0 || json_is_null(value);
    case SP_FIELD_REAL:
        *(double *)member = json_is_number(value) ? json_number_value(value) : NAN;
        return json_is_number(value) || json_is_null(value);
    case SP_FIELD_NAME:
    case SP_FIELD_TEXT:
        *(const char **)member = json_string_value(value);
        return json_is_string(value) || (field->type == SP_FIELD_TEXT && json_is_null(value));
    case SP_FIELD_FIGURES:
        break;
    }
    return json_is_object(value);
}

const struct sp_field *sp_fields_unpack(const struct sp_field *fields, const json_t *object, void *row)
{
    for (const struct sp_field *field = fields; field->key; field++) {
        const json_t *value = json_object_get(object, field->key);
        if (!value && field->optional)
            value = json_null();
        void *member = (char *)row + field->offset;
        if (!unpack(field, value, member))
            return field;
        const struct sp_field *wrong =
            field->members ? sp_fields_unpack(field->members, value, member) : NULL;
        if (wrong)
            return wrong;
    }
    return NULL;
}

const char *sp_field_expected(const struct sp_field *field)
{
    static const char *const expected[] = {
        [SP_FIELD_FLAG] = "true or false",
        [SP_FIELD_ID] = "a whole number from 0",
        [SP_FIELD_PLACE] = "a whole number from 0, or null",
        [SP_FIELD_INDEX] = "a whole number from 0, or null",
        [SP_FIELD_COUNT] = "a count",
        [SP_FIELD_TALLY] = "a count or null",
        [SP_FIELD_REAL] = "a number or null",
        [SP_FIELD_NAME] = "a string",
        [SP_FIELD_TEXT] = "a string or null",
        [SP_FIELD_FIGURES] = "an object",
    };
    return expected[field->type];
}

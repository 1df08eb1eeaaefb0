#include "probe/cuda/ledger.h"

#include "core/base/clock.h"
#include "core/base/demangle.h"

#include <inttypes.h>
#include <string.h>

/* In place of a kernel, for which SP_NONE means one past the limit of names. */
#define NO_TASK (SP_NONE - 1)

/* How much function time outside the tasks, for each second inside them, leaves launch overhead known. */
#define MOST_OUTSIDE_TASKS 0.25

void sp_ledger_set_window(struct sp_ledger *ledger, int64_t begin, int64_t end)
{
    struct sp_busy_interval *last =
        ledger->windows.count ? &ledger->windows.items[ledger->windows.count - 1] : NULL;
    if (!last || last->start != begin)
        last = sp_array_push(&ledger->windows);
    if (last)
        *last = (struct sp_busy_interval){begin, end ? end : INT64_MAX};
}

static const struct sp_busy_interval *window_at(const struct sp_ledger *ledger, int64_t instant)
{
    size_t low = 0, high = ledger->windows.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (ledger->windows.items[middle].start <= instant)
            low = middle + 1;
        else
            high = middle;
    }
    return low && instant <= ledger->windows.items[low - 1].end ? &ledger->windows.items[low - 1] : NULL;
}

static void free_table(struct sp_ledger_table *table)
{
    SP_EACH (row, table->rows)
        sp_array_free(&row->busy.recent);
    sp_array_free(&table->rows);
    sp_map_free(&table->index);
}

void sp_ledger_forget(struct sp_ledger *ledger)
{
    free_table(&ledger->parts);
    free_table(&ledger->functions);
    free_table(&ledger->routes);
    sp_array_free(&ledger->windows);
    ledger->tied = ledger->untied = ledger->lost = ledger->misdated = 0;
}

void sp_ledger_free(struct sp_ledger *ledger)
{
    sp_ledger_forget(ledger);
    sp_array_free(&ledger->calls);
    sp_map_free(&ledger->call_index);
    sp_names_free(&ledger->symbols);
    *ledger = (struct sp_ledger){0};
}

static void prune_calls(struct sp_ledger *ledger)
{
    sp_map_free(&ledger->call_index);
    uint32_t kept = 0;
    SP_EACH (call, ledger->calls) {
        size_t age = ledger->calls.count - (size_t)(call - ledger->calls.items);
        if (age <= (call->is_served ? SP_RECENT_CALLS : SP_WAITING_CALLS) &&
            !sp_map_put(&ledger->call_index, call->correlation, kept))
            ledger->calls.items[kept++] = *call;
    }
    ledger->calls_after_pruning = ledger->calls.count = kept;
}

/* Without memory for a call, its activity counts as untied. */
void sp_ledger_add_call(struct sp_ledger *ledger, const struct sp_cuda_call *call)
{
    if (ledger->calls.count >= 2 * ledger->calls_after_pruning + SP_RECENT_CALLS)
        prune_calls(ledger);
    if (!sp_array_reserve(&ledger->calls, ledger->calls.count + 1) &&
        !sp_map_put(&ledger->call_index, call->correlation, (uint32_t)ledger->calls.count))
        ledger->calls.items[ledger->calls.count++] = *call;
}

static struct sp_ledger_row *row_of(struct sp_ledger_table *table, uint32_t first, uint32_t second)
{
    uint32_t place = sp_map_get(&table->index, sp_map_pair(first, second));
    if (place != SP_NONE)
        return &table->rows.items[place];
    if (sp_array_reserve(&table->rows, table->rows.count + 1) ||
        sp_map_put(&table->index, sp_map_pair(first, second), (uint32_t)table->rows.count))
        return NULL;
    table->rows.items[table->rows.count] = (struct sp_ledger_row){.first = first, .second = second};
    return &table->rows.items[table->rows.count++];
}

/* The counting functions give 0 or -ENOMEM. A device is not busy for a window after that has closed. */
static int count_on_route(struct sp_ledger *ledger, const struct sp_activity *activity, int64_t until)
{
    int source = activity->function ? activity->device : activity->source;
    struct sp_ledger_row *route = row_of(&ledger->routes, (uint32_t)source, (uint32_t)activity->device);
    if (!route)
        return -ENOMEM;
    route->count++;
    route->bytes += activity->bytes;
    int64_t end = activity->function && until < activity->end ? until : activity->end;
    return end > activity->start ? sp_busy_add(&route->busy, activity->start, end) : 0;
}

static int count_function(struct sp_ledger *ledger, const struct sp_activity *activity,
                          const struct sp_cuda_call *call)
{
    bool in_task = call && call->worker >= 0;
    ++*(call ? &ledger->tied : &ledger->untied);
    uint32_t symbol = sp_names_intern(&ledger->symbols, activity->function);
    struct sp_ledger_row *row =
        symbol == SP_NONE ? NULL : row_of(&ledger->functions, in_task ? call->kernel : NO_TASK, symbol);
    if (!row)
        return -ENOMEM;
    row->count++;
    row->time += activity->end - activity->start;
    if (!in_task)
        return 0;
    /* A library may run one task's functions side by side, on streams of its own. */
    row = row_of(&ledger->parts, call->kernel, (uint32_t)call->worker);
    return row ? sp_busy_add(&row->busy, activity->start, activity->end) : -ENOMEM;
}

static struct sp_cuda_call *serve_call(struct sp_ledger *ledger, const struct sp_activity *activity)
{
    uint32_t place = sp_map_get(&ledger->call_index, activity->correlation);
    if (place == SP_NONE)
        return NULL;
    ledger->calls.items[place].is_served = true;
    return &ledger->calls.items[place];
}

static bool has_times(const struct sp_activity *activity)
{
    return activity->start > 0 && activity->end >= activity->start;
}

bool sp_ledger_date(struct sp_ledger *ledger, struct sp_activity *activity, const struct sp_arrival *arrival)
{
    if (!has_times(activity))
        return true;
    const struct sp_cuda_call *call = serve_call(ledger, activity);
    int64_t earliest = (call ? call->instant : arrival->listening_since) - SP_DEVICE_CLOCK_SLACK;
    int64_t latest = arrival->now + SP_DEVICE_CLOCK_SLACK;
    const int64_t offsets[] = {0, arrival->wall_ahead};
    for (size_t i = 0; i < SP_LENGTH(offsets); i++) {
        if (activity->start >= earliest + offsets[i] && activity->end <= latest + offsets[i]) {
            activity->start -= offsets[i];
            activity->end -= offsets[i];
            return true;
        }
    }
    ledger->misdated += !call || window_at(ledger, call->instant);
    return false;
}

const struct sp_cuda_call *sp_ledger_add(struct sp_ledger *ledger, const struct sp_activity *activity)
{
    const struct sp_cuda_call *call = serve_call(ledger, activity);
    bool is_timed = has_times(activity);
    /* The call's instant is by the windows' own clock, while the device's is converted, to some microseconds.
     */
    const struct sp_busy_interval *window = window_at(ledger, call ? call->instant : activity->start);
    if (!is_timed)
        ledger->lost += window || !call;
    else if (window && (count_on_route(ledger, activity, window->end) ||
                        (activity->function && count_function(ledger, activity, call))))
        ledger->lost++;
    /* A task that ends inside a window is traced, also if it was launched before. */
    return is_timed && (window || window_at(ledger, activity->end)) ? call : NULL;
}

static void describe_functions(const struct sp_ledger *ledger, struct sp_profile *profile, int rank,
                               uint32_t (*export_kernel)(struct sp_profile *, uint32_t))
{
    SP_EACH (row, ledger->functions.rows) {
        uint32_t kernel = row->first == NO_TASK ? SP_NONE : export_kernel(profile, row->first);
        char *name = sp_demangle(ledger->symbols.texts.items[row->second]);
        profile->failed |= !name;
        if (name)
            sp_profile_add_device_function(
                profile, &(struct sp_device_function){
                             rank, kernel == SP_NONE ? NULL : profile->kernels.items[kernel].name, name,
                             row->count, sp_seconds(row->time)});
        free(name);
    }
}

/* A task may wait for functions that are not its own, as when it has another thread launch them. */
static void describe_overhead(const struct sp_ledger *ledger, struct sp_profile *profile, int rank)
{
    double inside = 0, outside = 0;
    SP_EACH (row, ledger->functions.rows)
        *(row->first == NO_TASK ? &outside : &inside) += sp_seconds(row->time);
    if (outside > MOST_OUTSIDE_TASKS * inside) {
        sp_profile_add_note(profile,
                            "Much of what the GPUs ran was launched outside the tasks of CUDA workers. Those "
                            "tasks may have waited for it, so their launch overhead is not known.");
        return;
    }
    SP_EACH (worker, profile->workers)
        if (worker->rank == rank)
            worker->launch = sp_launch_overhead(worker->time[SP_WORKER_EXECUTING], worker->device);
}

static void describe_tasks(struct sp_ledger *ledger, struct sp_profile *profile, int rank,
                           uint32_t (*export_kernel)(struct sp_profile *, uint32_t))
{
    SP_EACH (worker, profile->workers)
        if (worker->rank == rank && worker->kind && strcmp(worker->kind, "CUDA") == 0)
            worker->device = 0;
    SP_EACH (row, ledger->parts.rows) {
        uint32_t kernel = export_kernel(profile, row->first);
        struct sp_worker *worker = sp_profile_worker(profile, rank, (int)row->second);
        if (kernel == SP_NONE || !worker)
            continue;
        double time = sp_seconds(sp_busy_time(&row->busy));
        worker->device += time;
        /* A kernel has no part yet if its first task is still running. */
        SP_EACH (part, profile->kernels.items[kernel].parts)
            if (part->rank == rank && part->worker == worker->id)
                part->figures.device = time;
    }
    describe_overhead(ledger, profile, rank);
}

void sp_ledger_describe(struct sp_ledger *ledger, struct sp_profile *profile, int rank,
                        uint32_t (*export_kernel)(struct sp_profile *, uint32_t))
{
    SP_EACH (row, ledger->routes.rows) {
        struct sp_device_route route = {rank,       (int)row->first, (int)row->second,
                                        row->count, row->bytes,      sp_seconds(sp_busy_time(&row->busy))};
        sp_profile_add_device_route(profile, &route);
    }
    describe_functions(ledger, profile, rank, export_kernel);

    /* Whatever is missing from the tasks' device time would read as launch overhead. */
    if (*ledger->failure) {
        sp_profile_add_note(
            profile,
            "CUPTI stopped before the run's end (%s). The GPUs' own figures cover only the time "
            "before that, and the tasks have no device times.",
            ledger->failure);
        return;
    }
    uint64_t missing = ledger->lost + ledger->misdated + ledger->untied;
    bool is_whole_enough = ledger->tied && missing * 100 <= ledger->tied;
    if (is_whole_enough)
        describe_tasks(ledger, profile, rank, export_kernel);
    const char *outcome = is_whole_enough ? "so the tasks' device times are slightly too low"
                                          : "so the tasks have no device times";
    if (ledger->lost)
        sp_profile_add_note(profile,
                            "CUPTI did not time at least %" PRIu64 " kernels and copies, %s. It loses those "
                            "that are running at a report, and more when memory is short.",
                            ledger->lost, outcome);
    if (ledger->misdated)
        sp_profile_add_note(profile,
                            "CUPTI dated %" PRIu64
                            " kernels and copies before their launch or in the future. "
                            "They are left out, %s.",
                            ledger->misdated, outcome);
    if (ledger->untied)
        sp_profile_add_note(profile,
                            "CUPTI did not tell who launched %" PRIu64 " of %" PRIu64 " kernels, %s.",
                            ledger->untied, ledger->tied + ledger->untied, outcome);
}

#include "tool/report/json.h"

#include "core/account/links.h"
#include "core/base/text.h"
#include "core/model/speed.h"
#include "tool/report/sections/diagnosis.h"

#include <math.h>

json_t *sp_json_append(json_t *list, json_t *item)
{
    if (json_array_append_new(list, item) == 0)
        return list;
    json_decref(list);
    return NULL;
}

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

json_t *sp_json_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

/* For sums that stay 0 when the program does not say. */
static json_t *positive(double amount)
{
    return sp_json_real(amount > 0 ? amount : NAN);
}

static json_t *whole(double amount)
{
    return amount >= 0 && amount < 0x1p63 ? json_integer(llround(amount)) : json_null();
}

json_t *sp_json_object(const struct sp_json_member *members)
{
    json_t *object = json_object();
    int status = 0;
    for (; members->key; members++)
        status |= json_object_set_new(object, members->key, members->value);
    if (!status)
        return object;
    json_decref(object);
    return NULL;
}

/* Sets the key and gives back the object. If either value is NULL, releases the other and gives NULL. */
static json_t *with(json_t *object, const char *key, json_t *value)
{
    if (json_object_set_new(object, key, value) == 0)
        return object;
    json_decref(object);
    return NULL;
}

static json_t *with_figures(json_t *object, const struct sp_figure *list, const void *row,
                            json_t *(*value_of)(double))
{
    for (const struct sp_figure *figure = list; figure->key; figure++)
        if (figure->audience >= SP_FOR_JSON)
            object = with(object, figure->key, value_of(sp_figure_value(figure, row)));
    return object;
}

#define STATE_KEY(state, key, ...) (key),
#define JSON_OF(value)                                                                                       \
    _Generic((value), int : sp_json_tally, double : sp_json_real, const char * : sp_json_text)(value)
#define WITH_FACT(member, key, ...) object = with(object, (key), JSON_OF(worker->member));

static json_t *worker_of(const struct sp_worker *worker)
{
    static const char *const state_keys[] = {SP_WORKER_STATE_ROWS(STATE_KEY)};
    json_t *object = json_object();
    SP_WORKER_FACTS(WITH_FACT)
    for (int state = 0; state < SP_WORKER_STATES; state++)
        object = with(object, state_keys[state], sp_json_real(worker->time[state]));
    double efficiency = sp_ratio(worker->time[SP_WORKER_EXECUTING], worker->total);
    object = with(object, "efficiency", sp_json_real(efficiency > 1 ? 1 : efficiency));
    return with_figures(object, sp_worker_figure_list, worker, sp_json_real);
}

static json_t *workers_of(const struct sp_totals *totals)
{
    json_t *list = json_array();
    SP_EACH (worker, totals->workers)
        list = sp_json_append(list, worker_of(*worker));
    return list;
}

static json_t *parts_of(const struct sp_kernel_total *total)
{
    json_t *list = json_array();
    SP_EACH (part, total->parts) {
        const struct sp_moments *time = &part->figures.time, *gflops = &part->figures.gflops;
        list = sp_json_append(
            list, SP_JSON_OBJECT({"rank", json_integer(part->rank)}, {"id", sp_json_tally(part->worker)},
                                 {"count", sp_json_count(time->count)},
                                 {"time_mean_s", sp_json_real(sp_moments_mean(time))},
                                 {"time_stddev_s", sp_json_real(sp_moments_deviation(time))},
                                 {"gflops_mean", sp_json_real(sp_moments_mean(gflops))},
                                 {"gflops_stddev", sp_json_real(sp_moments_deviation(gflops))}));
    }
    return list;
}

static json_t *kernel_of(const char *name, const struct sp_kernel_figures *figures)
{
    json_t *kernel =
        SP_JSON_OBJECT({"name", json_string(name)}, {"count", sp_json_count(sp_kernel_count(figures))},
                       {"time_s", sp_json_real(sp_moments_sum(&figures->time))},
                       {"off_cpu_s", sp_json_real(sp_kernel_inside(figures, figures->off_cpu))},
                       {"asleep_s", sp_json_real(sp_kernel_inside(figures, figures->asleep))},
                       {"system_s", sp_json_real(sp_kernel_inside(figures, figures->system))},
                       {"page_faults", whole(sp_kernel_inside(figures, figures->page_faults))});
    return with_figures(kernel, sp_kernel_figure_list, figures, positive);
}

static json_t *names_of(const struct sp_kernel_total *total)
{
    json_t *list = json_array();
    SP_EACH (part, total->named)
        list = sp_json_append(list, kernel_of(part->name, &part->figures));
    return list;
}

static json_t *running_of(const struct sp_totals *totals)
{
    json_t *list = json_array();
    SP_EACH (row, totals->running) {
        const struct sp_running_task *task = *row;
        list = sp_json_append(
            list, SP_JSON_OBJECT({"kernel", sp_json_text(task->kernel)}, {"name", sp_json_text(task->name)},
                                 {"rank", json_integer(task->rank)}, {"worker", sp_json_tally(task->worker)},
                                 {"time_s", sp_json_real(task->time)}));
    }
    return list;
}

static json_t *kernels_of(const struct sp_profile *profile, const struct sp_totals *totals)
{
    json_t *list = json_array();
    SP_EACH (total, totals->kernels) {
        json_t *kernel = kernel_of(total->kernel->name, &total->figures);
        double peak_share = sp_peak_share(profile, total->parts.items, total->parts.count);
        kernel = with(kernel, "peak_share", sp_json_real(peak_share));
        kernel = sp_json_with_hotspots(kernel, profile, total->kernel);
        kernel = with(kernel, "workers", parts_of(total));
        list = sp_json_append(list, with(kernel, "names", names_of(total)));
    }
    return list;
}

json_t *sp_json_iteration_path(const struct sp_profile *profile, uint32_t iteration)
{
    uint64_t numbers[SP_MAX_ITERATION_DEPTH];
    json_t *path = json_array();
    for (size_t i = 0, length = sp_iteration_path(profile, iteration, numbers); i < length; i++)
        path = sp_json_append(path, sp_json_count(numbers[i]));
    return path;
}

static json_t *iterations_of(const struct sp_profile *profile, const struct sp_totals *totals)
{
    json_t *list = json_array();
    SP_EACH (index, totals->iterations) {
        const struct sp_task_figures *tasks = &profile->iterations.items[*index].tasks;
        list = sp_json_append(list, SP_JSON_OBJECT({"path", sp_json_iteration_path(profile, *index)},
                                                   {"tasks", sp_json_count(tasks->count)},
                                                   {"task_time_s", sp_json_real(tasks->time)},
                                                   {"flops", positive(tasks->flops)}));
    }
    return list;
}

json_t *sp_json_region_path(const struct sp_profile *profile, uint32_t region)
{
    const char *names[SP_MAX_REGION_DEPTH];
    json_t *path = json_array();
    for (size_t i = 0, length = sp_region_path(profile, region, names); i < length; i++)
        path = sp_json_append(path, json_string(names[i]));
    return path;
}

static json_t *region_of(const struct sp_profile *profile, const struct sp_timer_total *total)
{
    const struct sp_moments *ranks = &total->spread.ranks;
    bool has_work = total->timer->unit || total->figures.work != 0;
    return SP_JSON_OBJECT(
        {"path", sp_json_region_path(profile, total->index)}, {"calls", sp_json_count(total->figures.calls)},
        {"time_s", sp_json_real(total->time)}, {"self_s", sp_json_real(total->self)},
        {"rank_min_s", sp_json_real(ranks->count ? ranks->min : NAN)},
        {"rank_max_s", sp_json_real(ranks->count ? ranks->max : NAN)},
        {"tasks", sp_json_count(total->tasks.count)}, {"task_time_s", sp_json_real(total->tasks.time)},
        {"work", sp_json_real(has_work ? total->figures.work : NAN)},
        {"unit", sp_json_text(total->timer->unit)});
}

static json_t *timers_of(const struct sp_profile *profile, const struct sp_totals *totals,
                         enum sp_timer_kind kind)
{
    json_t *list = json_array();
    SP_EACH (total, totals->timers[kind])
        list = sp_json_append(list, kind == SP_REGION
                                        ? region_of(profile, total)
                                        : SP_JSON_OBJECT({"name", json_string(total->timer->name)},
                                                         {"calls", sp_json_count(total->figures.calls)},
                                                         {"time_s", sp_json_real(total->time)}));
    return list;
}

static json_t *pruning_of(const struct sp_profile *profile)
{
    json_t *list = json_array();
    SP_EACH (rank, profile->ranks) {
        const struct sp_pruning *pruning = &rank->pruning;
        if (pruning->total >= 0)
            list = sp_json_append(list, SP_JSON_OBJECT({"rank", json_integer(rank->rank)},
                                                       {"total", sp_json_tally(pruning->total)},
                                                       {"exec", sp_json_tally(pruning->exec)},
                                                       {"comm", sp_json_tally(pruning->comm)},
                                                       {"changed", sp_json_tally(pruning->changed)},
                                                       {"pruned", sp_json_tally(pruning->pruned)}));
    }
    return list;
}

static json_t *buses_of(const struct sp_profile *profile)
{
    json_t *list = json_array();
    SP_EACH (bus, profile->buses)
        list = sp_json_append(list, SP_JSON_OBJECT({"rank", json_integer(bus->rank)},
                                                   {"source", sp_json_text(bus->source)},
                                                   {"destination", sp_json_text(bus->destination)},
                                                   {"transfers", sp_json_count(bus->transfers)},
                                                   {"bytes", sp_json_count(bus->bytes)}));
    return list;
}

static json_t *traffic_of(const struct sp_profile *profile)
{
    sp_rank_links links;
    json_t *list = sp_rank_links_of(&links, profile) ? NULL : json_array();
    SP_EACH (link, links)
        list = sp_json_append(list,
                              SP_JSON_OBJECT({"rank", json_integer(link->sent->rank)},
                                             {"destination", json_integer(link->sent->destination)},
                                             {"messages", sp_json_tally(link->sent->messages)},
                                             {"bytes", sp_json_tally(link->sent->bytes)},
                                             {"timed_messages", sp_json_tally(link->timed.messages)},
                                             {"time_s", sp_json_real(link->timed.time)},
                                             {"quickest_s", sp_json_real(link->timed.quickest)},
                                             {"quickest_bytes", sp_json_tally(link->timed.quickest_bytes)}));
    sp_array_free(&links);
    return list;
}

static json_t *device_functions_of(const struct sp_profile *profile)
{
    sp_device_functions sums;
    json_t *list = sp_device_functions_sum(&sums, profile) ? NULL : json_array();
    SP_EACH (function, sums)
        list = sp_json_append(list, SP_JSON_OBJECT({"kernel", sp_json_text(function->kernel)},
                                                   {"name", json_string(function->name)},
                                                   {"launches", sp_json_count(function->launches)},
                                                   {"time_s", sp_json_real(function->time)}));
    sp_array_free(&sums);
    return list;
}

static json_t *devices_of(const struct sp_profile *profile)
{
    json_t *list = json_array();
    SP_EACH (route, profile->device_routes)
        if (!sp_route_is_of_copies(route))
            list = sp_json_append(list, SP_JSON_OBJECT({"rank", json_integer(route->rank)},
                                                       {"device", sp_json_tally(route->source)},
                                                       {"launches", sp_json_count(route->count)},
                                                       {"busy_s", sp_json_real(route->busy)}));
    return list;
}

static json_t *device_copies_of(const struct sp_profile *profile)
{
    json_t *list = json_array();
    SP_EACH (route, profile->device_routes)
        if (sp_route_is_of_copies(route))
            list = sp_json_append(list, SP_JSON_OBJECT({"rank", json_integer(route->rank)},
                                                       {"source", sp_json_tally(route->source)},
                                                       {"destination", sp_json_tally(route->destination)},
                                                       {"copies", sp_json_count(route->count)},
                                                       {"bytes", sp_json_count(route->bytes)},
                                                       {"busy_s", sp_json_real(route->busy)}));
    return list;
}

static json_t *settings_of(const struct sp_rank *rank)
{
    json_t *settings = json_object();
    SP_EACH (setting, rank->settings)
        settings = with(settings, setting->name, json_string(setting->value));
    return settings;
}

static json_t *libraries_of(const struct sp_rank *rank)
{
    if (!rank->knows_environment)
        return json_null();
    json_t *list = json_array();
    SP_EACH (library, rank->libraries) {
        struct sp_library_detail detail = sp_library_detail(library);
        list = sp_json_append(
            list, SP_JSON_OBJECT({"name", json_string(library->name)}, {"path", sp_json_text(library->path)},
                                 {"detail", sp_json_text(*detail.text ? detail.text : NULL)}));
    }
    return list;
}

static json_t *processes_of(const struct sp_profile *profile)
{
    json_t *list = json_array();
    SP_EACH (rank, profile->ranks)
        list = sp_json_append(
            list,
            SP_JSON_OBJECT({"rank", json_integer(rank->rank)}, {"complete", json_boolean(rank->complete)},
                           {"wall_s", sp_json_real(rank->wall)}, {"command", sp_json_text(rank->command)},
                           {"host", sp_json_text(rank->host)}, {"topology", sp_json_text(rank->topology)},
                           {"starpu_version", sp_json_text(rank->starpu_version)},
                           {"scheduler", sp_json_text(rank->scheduler)}, {"settings", settings_of(rank)},
                           {"libraries", libraries_of(rank)}, {"huge_pages", sp_json_text(rank->huge_pages)},
                           {"peak_resident_bytes", whole(rank->peak_resident)},
                           {"signal", sp_json_tally(rank->signal)},
                           {"exit_status", sp_json_tally(rank->exit_status)},
                           {"batch_system", sp_json_text(rank->batch_system)},
                           {"job", sp_json_text(rank->job)}, {"array_job", sp_json_text(rank->array_job)},
                           {"array_index", sp_json_text(rank->array_index)}));
    return list;
}

static json_t *notes_of(const struct sp_profile *profile)
{
    json_t *list = json_array();
    SP_EACH (note, profile->notes)
        list = sp_json_append(list, json_string(*note));
    return list;
}

static json_t *report_of(const struct sp_report *report, const struct sp_totals *totals)
{
    const struct sp_profile *profile = report->profile;
    return SP_JSON_OBJECT(
        {"format", json_integer(SP_REPORT_FORMAT)}, {"run", sp_json_text(profile->run)},
        {"complete", json_boolean(totals->complete)}, {"ranks", sp_json_count(profile->ranks.count)},
        {"world_size", json_integer(profile->world_size)}, {"wall_s", sp_json_real(totals->wall)},
        {"running", running_of(totals)}, {"waiting_tasks", sp_json_tally(totals->waiting_tasks)},
        {"missed_tasks", sp_json_tally(totals->missed_tasks)}, {"notes", notes_of(profile)},
        {"processes", processes_of(profile)}, {"workers", workers_of(totals)},
        {"kernels", kernels_of(profile, totals)}, {"iterations", iterations_of(profile, totals)},
        {"regions", timers_of(profile, totals, SP_REGION)}, {"phases", timers_of(profile, totals, SP_PHASE)},
        {"groups", timers_of(profile, totals, SP_GROUP)}, {"memory_nodes", sp_memory_nodes_json(profile)},
        {"buses", buses_of(profile)}, {"traffic", traffic_of(profile)}, {"pruning", pruning_of(profile)},
        {"device_times", devices_of(profile)}, {"device_functions", device_functions_of(profile)},
        {"device_copies", device_copies_of(profile)}, {"sampling", sp_json_sampling(profile)},
        {"waits_at", sp_json_waiting_lines(profile)},
        {"analysis", sp_diagnosis_json(report->analysis, profile)});
}

int sp_json_print(FILE *stream, json_t *value)
{
    if (!value)
        return -ENOMEM;
    locale_t locale = sp_locale_enter();
    errno = 0;
    /* 15 digits print 0.1 as 0.1. */
    bool failed = json_dumpf(value, stream, JSON_INDENT(2) | JSON_REAL_PRECISION(15)) ||
                  fputc('\n', stream) == EOF || fflush(stream);
    int status = !failed ? 0 : errno ? -errno : -EIO;
    sp_locale_leave(locale);
    json_decref(value);
    return status;
}

int sp_report_json(FILE *stream, const struct sp_report *report)
{
    struct sp_totals totals;
    int status = sp_totals_build(&totals, report->profile, SP_ALL_RANKS);
    if (!status)
        status = sp_json_print(stream, report_of(report, &totals));
    sp_totals_free(&totals);
    return status;
}

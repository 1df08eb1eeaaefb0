/* What the GPUs did by their own clock, in a run with --cuda-times. */
#include "core/model/devices.h"
#include "core/report/sections.h"

#include <math.h>

enum {
    LISTED_FUNCTIONS = 6 /* of one kernel */
};

static void add_place(struct sp_tables *tables, int device)
{
    if (device == SP_HOST)
        sp_cell_text(tables, "host");
    else
        sp_cell_format(tables, "CUDA %d", device);
}

static double share_of_wall(const struct sp_section_input *input, const struct sp_device_route *route)
{
    const struct sp_rank *rank = sp_profile_find_rank(input->profile, route->rank);
    return rank ? sp_ratio(route->busy, rank->wall) : NAN;
}

static bool lists_routes(const struct sp_section_input *input)
{
    return input->profile->ranks.count == 1 || sp_lists_whole(input, input->profile->device_routes.count);
}

/* Of a kernel's tasks, those on workers that the device's clock has timed. */
static struct sp_kernel_figures timed_part(const struct sp_profile *profile,
                                           const struct sp_kernel_total *total)
{
    struct sp_kernel_figures sum = {0};
    SP_EACH (part, total->parts) {
        const struct sp_worker *worker = sp_profile_find_worker(profile, part->rank, part->worker);
        struct sp_kernel_figures figures = part->figures;
        figures.device = fmax(figures.device, 0); /* on such a worker, tasks without it launched nothing */
        if (worker && !isnan(worker->device))
            sp_kernel_figures_merge(&sum, &figures);
    }
    return sum;
}

static bool knows_launch_overhead(const struct sp_profile *profile)
{
    SP_EACH (worker, profile->workers)
        if (!isnan(worker->device) && isnan(worker->launch))
            return false;
    return true;
}

static const char *what_overhead_includes(const struct sp_profile *profile, double overhead, double device)
{
    double off_core = 0;
    SP_EACH (worker, profile->workers) {
        if (worker->device > 0 && sp_shares_device(profile, worker))
            return " With several streams, it includes waiting for room on the device.";
        off_core += worker->device > 0 ? fmax(worker->off_cpu, 0) : 0;
    }
    if (!(overhead > device))
        return "";
    return off_core > overhead / 2
               ? " The threads that drive the GPUs were often kept off their cores, which adds to it."
               : " It includes all that a task does on the host, such as a library's loading at its first "
                 "call, and its own copies.";
}

static void remark_on_launches(struct sp_tables *tables, const struct sp_section_input *input)
{
    struct sp_kernel_figures all = {0};
    SP_EACH (total, input->totals->kernels) {
        struct sp_kernel_figures timed = timed_part(input->profile, total);
        sp_kernel_figures_merge(&all, &timed);
    }
    if (!all.time.count || !(all.device > 0) || !knows_launch_overhead(input->profile))
        return;
    double executing = sp_moments_sum(&all.time), overhead = sp_launch_overhead(executing, all.device);
    sp_tables_remark(tables,
                     "Tasks held the CUDA workers for %s, and their functions ran on a device for %s. The "
                     "gap of %s, or %s a task, is launch overhead.%s",
                     sp_shown(SP_UNIT_SECONDS, executing).text, sp_shown(SP_UNIT_SECONDS, all.device).text,
                     sp_shown(SP_UNIT_SECONDS, overhead).text,
                     sp_shown(SP_UNIT_SECONDS, overhead / (double)all.time.count).text,
                     what_overhead_includes(input->profile, overhead, all.device));
}

static void add_devices(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {{"rank", "rank", SP_UNIT_COUNT},
                                               {"device", "device", SP_UNIT_TEXT},
                                               {"launches", "launches", SP_UNIT_COUNT},
                                               {"busy", "busy_s", SP_UNIT_SECONDS},
                                               {"of wall", "busy_share", SP_UNIT_SHARE}};
    SP_BEGIN_TABLE(tables, "device_times", "GPUs by their own clock", columns);
    SP_EACH (route, input->profile->device_routes) {
        if (sp_route_is_of_copies(route) || !lists_routes(input))
            continue;
        sp_cell_rank(tables, input, route->rank);
        add_place(tables, route->source);
        sp_cell_count(tables, route->count);
        sp_cell_number(tables, route->busy);
        sp_cell_number(tables, share_of_wall(input, route));
    }
    remark_on_launches(tables, input);
}

static void add_copies(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {
        {"rank", "rank", SP_UNIT_COUNT},          {"from", "source", SP_UNIT_TEXT},
        {"to", "destination", SP_UNIT_TEXT},      {"copies", "copies", SP_UNIT_COUNT},
        {"size", "bytes", SP_UNIT_BYTES},         {"busy", "busy_s", SP_UNIT_SECONDS},
        {"of wall", "busy_share", SP_UNIT_SHARE}, {"GB/s while busy", "busy_gbytes_per_s", SP_UNIT_NUMBER}};
    SP_BEGIN_TABLE(tables, "device_copies", "Copies by the GPUs' clock", columns);
    SP_EACH (route, input->profile->device_routes) {
        if (!sp_route_is_of_copies(route) || !lists_routes(input))
            continue;
        sp_cell_rank(tables, input, route->rank);
        add_place(tables, route->source);
        add_place(tables, route->destination);
        sp_cell_count(tables, route->count);
        sp_cell_number(tables, (double)route->bytes);
        sp_cell_number(tables, route->busy);
        sp_cell_number(tables, share_of_wall(input, route));
        sp_cell_number(tables, sp_ratio((double)route->bytes / 1e9, route->busy));
    }
}

static void add_kernels(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {{"kernel", "name", SP_UNIT_TEXT},
                                               {"tasks", "count", SP_UNIT_COUNT},
                                               {"executing", "time_s", SP_UNIT_SECONDS},
                                               {"on device", "device_s", SP_UNIT_SECONDS},
                                               {"a task", "device_mean_s", SP_UNIT_SECONDS},
                                               {"launch", "launch_overhead_s", SP_UNIT_SECONDS},
                                               {"GFlop/s on device", "device_gflops", SP_UNIT_NUMBER}};
    SP_BEGIN_TABLE(tables, "device_kernels", "Kernels on the GPUs", columns);
    size_t rows = 0;
    bool knows_overhead = knows_launch_overhead(input->profile);
    SP_EACH (total, input->totals->kernels) {
        struct sp_kernel_figures timed = timed_part(input->profile, total);
        if (!timed.time.count || ++rows > sp_most_rows(input, SP_LISTED_ROWS))
            continue;
        double executing = sp_moments_sum(&timed.time);
        bool all_have_flops = timed.gflops.count == timed.time.count;
        sp_cell_text(tables, total->kernel->name);
        sp_cell_count(tables, timed.time.count);
        sp_cell_number(tables, executing);
        sp_cell_number(tables, timed.device);
        sp_cell_number(tables, timed.device / (double)timed.time.count);
        sp_cell_number(tables, knows_overhead ? sp_launch_overhead(executing, timed.device) : NAN);
        sp_cell_number(tables, all_have_flops ? sp_ratio(timed.flops / 1e9, timed.device) : NAN);
    }
}

static void add_function(struct sp_tables *tables, const struct sp_device_function *function)
{
    sp_cell_text(tables, function->kernel ? function->kernel : "(no CUDA task)");
    sp_cell_count(tables, function->launches);
    sp_cell_number(tables, function->time);
    sp_cell_number(tables, sp_ratio(function->time, (double)function->launches));
    sp_cell_text(tables, function->name);
}

static void add_functions_of(struct sp_tables *tables, const struct sp_section_input *input,
                             const sp_device_functions *sums, const char *kernel)
{
    size_t count;
    const struct sp_device_function *functions = sp_device_functions_of(sums, kernel, &count);
    size_t listed = input->report->every_row || count <= LISTED_FUNCTIONS ? count : LISTED_FUNCTIONS - 1;
    char name[32];
    snprintf(name, sizeof name, "(%zu more)", count - listed);
    struct sp_device_function rest = {.kernel = kernel, .name = name};
    for (size_t i = 0; i < listed; i++)
        add_function(tables, &functions[i]);
    for (size_t i = listed; i < count; i++) {
        rest.launches += functions[i].launches;
        rest.time += functions[i].time;
    }
    if (listed < count)
        add_function(tables, &rest);
}

static void add_functions(struct sp_tables *tables, const struct sp_section_input *input)
{
    /* The name comes last, as that of a template may fill a line. */
    static const struct sp_column columns[] = {{"kernel", "kernel", SP_UNIT_TEXT},
                                               {"launches", "launches", SP_UNIT_COUNT},
                                               {"time", "time_s", SP_UNIT_SECONDS},
                                               {"mean", "time_mean_s", SP_UNIT_SECONDS},
                                               {"function", "name", SP_UNIT_TEXT}};
    sp_device_functions sums;
    tables->failed |= sp_device_functions_sum(&sums, input->profile) != 0;
    SP_BEGIN_TABLE(tables, "device_functions", "Device functions", columns);
    SP_EACH (total, input->totals->kernels)
        if (input->report->every_row || total < input->totals->kernels.items + SP_LISTED_ROWS)
            add_functions_of(tables, input, &sums, total->kernel->name);
    add_functions_of(tables, input, &sums, NULL);
    sp_array_free(&sums);
}

void sp_section_device_times(struct sp_tables *tables, const struct sp_section_input *input)
{
    add_devices(tables, input);
    add_kernels(tables, input);
    if (input->is_brief)
        return;
    add_functions(tables, input);
    add_copies(tables, input);
}

/* Where in the code the time went: the functions of a sampled run, and the lines that submit and wait. */
#include "core/base/text.h"
#include "tool/model/sites.h"
#include "tool/report/sections/diagnosis.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    BRIEF_KERNELS = 4,
    BRIEF_FUNCTIONS = 2,
    BRIEF_PARTS = 2,
    LISTED_KERNELS = 20,
    LISTED_FUNCTIONS = 5,
    LISTED_PARTS = 8,
    LISTED_LINES = 4
};

/* A reader is spared the functions below this share of their kernel. */
#define LEAST_SHARE 0.02
#define LEAST_UNOPTIMISED 0.1

// clang-format off
#define FUNCTION_COLUMNS \
    {"share", "share", SP_UNIT_SHARE}, \
    {"samples", "samples", SP_UNIT_COUNT}, \
    {"time", "time_s", SP_UNIT_SECONDS}, \
    {"library", "library", SP_UNIT_TEXT}, \
    {"main line", "source", SP_UNIT_TEXT}, \
    {NULL, "caller", SP_UNIT_TEXT}
// clang-format on

static double time_of(const struct sp_tally *tally)
{
    return tally->amounts[SP_COUNTER_TIME];
}

static void add_source(struct sp_tables *tables, const struct sp_section_input *input, const char *source)
{
    const char *slash = source && !input->report->every_row ? strrchr(source, '/') : NULL;
    sp_cell_text(tables, slash ? slash + 1 : source);
}

static void add_function(struct sp_tables *tables, const struct sp_section_input *input,
                         const struct sp_tally *tally, const struct sp_hotspot *hotspot)
{
    sp_cell_number(tables, hotspot->time / time_of(tally));
    sp_cell_count(tables, hotspot->samples);
    sp_cell_number(tables, hotspot->time);
    sp_cell_text(tables, hotspot->function.library);
    if (!hotspot->caller || input->report->every_row) {
        add_source(tables, input, hotspot->source);
        sp_cell_text(tables, hotspot->caller);
        return;
    }
    char *text =
        sp_text_format(hotspot->source ? "from %s (%s)" : "from %s%s", sp_brief_name(hotspot->caller).text,
                       hotspot->source ? basename(hotspot->source) : "");
    tables->failed |= !text;
    sp_cell_text(tables, text);
    sp_row_end(tables);
    free(text);
}

/* A row for the whole, and its main functions under it. CSV gets a row for each function instead. */
static void add_tally(struct sp_tables *tables, const struct sp_section_input *input, const char *name,
                      const struct sp_tally *tally)
{
    const struct sp_hotspot *functions = tally->functions.items;
    for (size_t i = 0; input->report->every_row && i < tally->functions.count; i++) {
        sp_cell_text(tables, name);
        sp_cell_text(tables, functions[i].function.name);
        add_function(tables, input, tally, &functions[i]);
    }
    if (input->report->every_row)
        return;
    sp_cell_text(tables, name);
    sp_cell_unknown(tables);
    sp_cell_unknown(tables);
    sp_cell_count(tables, tally->samples[SP_COUNTER_TIME]);
    sp_cell_number(tables, sp_tally_is_enough(tally) ? time_of(tally) : NAN);
    sp_cell_text(tables, sp_tally_is_enough(tally) ? NULL : "(too few samples)");
    sp_row_end(tables);
    size_t most = input->is_brief ? BRIEF_FUNCTIONS : LISTED_FUNCTIONS;
    for (size_t i = 0; sp_tally_is_enough(tally) && i < tally->functions.count && i < most; i++) {
        if (i && functions[i].time < LEAST_SHARE * time_of(tally))
            break;
        sp_cell_indented(tables, 1, sp_brief_name(functions[i].function.name).text);
        sp_cell_unknown(tables);
        add_function(tables, input, tally, &functions[i]);
    }
}

struct kernel {
    size_t index;
    const char *name;
    const struct sp_tally *tally;
    double on_cores; /* the time of its tasks on CPU workers */
};

typedef SP_ARRAY(struct kernel) kernels;

static int compare_kernels(const void *a, const void *b)
{
    const struct kernel *left = a, *right = b;
    return time_of(left->tally) != time_of(right->tally)
               ? SP_COMPARE(time_of(right->tally), time_of(left->tally))
               : SP_COMPARE(left->index, right->index);
}

/* Those that ran on a core, or that have samples though none of their tasks has ended. */
static void find_kernels(struct sp_tables *tables, const struct sp_section_input *input, kernels *found)
{
    const struct sp_profile *profile = input->profile;
    for (size_t i = 0; i < profile->hotspots.kernels.count; i++) {
        struct kernel kernel = {i, profile->kernels.items[i].name, sp_kernel_tally(&profile->hotspots, i),
                                sp_kernel_time_on_cores(profile, i)};
        if (!(kernel.on_cores > 0) && !kernel.tally->samples[SP_COUNTER_TIME])
            continue;
        tables->failed |= sp_array_reserve(found, found->count + 1) != 0;
        if (!tables->failed)
            found->items[found->count++] = kernel;
    }
    sp_array_sort(found, compare_kernels);
}

static void remark_on_coverage(struct sp_tables *tables, const struct sp_section_input *input,
                               const kernels *listed)
{
    const struct kernel *worst = NULL;
    SP_EACH (kernel, *listed)
        if (kernel->on_cores > 0.1 && time_of(kernel->tally) < SP_WELL_COVERED * kernel->on_cores &&
            (!worst || kernel->on_cores - time_of(kernel->tally) > worst->on_cores - time_of(worst->tally)))
            worst = kernel;
    if (worst && !input->report->every_row)
        sp_tables_remark(tables, "Samples cover only %s of the time of %s. %s",
                         sp_shown(SP_UNIT_SHARE, time_of(worst->tally) / worst->on_cores).text, worst->name,
                         input->profile->hotspots.has_gaps
                             ? "Some are missing, as the notes say."
                             : "Time asleep, off the core or in the operating system is not sampled.");
}

static void add_counters(struct sp_tables *tables, const struct sp_section_input *input,
                         const kernels *listed)
{
    static const struct sp_column columns[] = {
        {"kernel", "name", SP_UNIT_TEXT},
        {"page faults", "page_faults", SP_UNIT_COUNT},
        {"context switches", "context_switches", SP_UNIT_COUNT},
        {"instructions a cycle", "instructions_per_cycle", SP_UNIT_NUMBER},
        {"cache misses", "cache_misses", SP_UNIT_COUNT}};
    const struct sp_hotspots *hotspots = &input->profile->hotspots;
    SP_BEGIN_TABLE(tables, "kernel_counters", "Counters by kernel", columns);
    SP_EACH (kernel, *listed) {
        sp_cell_text(tables, kernel->name);
        sp_cell_figure(tables, sp_tally_amount(hotspots, kernel->tally, SP_COUNTER_PAGE_FAULTS));
        sp_cell_figure(tables, sp_tally_amount(hotspots, kernel->tally, SP_COUNTER_SWITCHES));
        sp_cell_figure(tables, sp_tally_instructions_per_cycle(hotspots, kernel->tally));
        sp_cell_figure(tables, sp_tally_amount(hotspots, kernel->tally, SP_COUNTER_CACHE_MISSES));
    }
    if (listed->count && !(hotspots->counters >> SP_COUNTER_CYCLES & 1) &&
        !(hotspots->counters >> SP_COUNTER_CACHE_MISSES & 1))
        sp_tables_remark(
            tables,
            "Instructions a cycle and cache misses are unknown: the machine offered no hardware counters.");
}

static void add_sleeping_calls(struct sp_tables *tables, const struct sp_section_input *input,
                               const kernels *listed)
{
    static const struct sp_column columns[] = {{"kernel", "name", SP_UNIT_TEXT},
                                               {"sleeps in", "sleeps_in", SP_UNIT_TEXT},
                                               {"library", "library", SP_UNIT_TEXT},
                                               {"called by", "caller", SP_UNIT_TEXT}};
    SP_BEGIN_TABLE(tables, "sleeping_calls", "Where kernels sleep", columns);
    SP_EACH (kernel, *listed) {
        const struct sp_function *call = &kernel->tally->sleeping_call;
        const char *caller = kernel->tally->sleeping_caller.name;
        if (!call->name)
            continue;
        sp_cell_text(tables, kernel->name);
        sp_cell_text(tables, input->report->every_row ? call->name : sp_brief_name(call->name).text);
        sp_cell_text(tables, call->library);
        sp_cell_text(tables, input->report->every_row || !caller ? caller : sp_brief_name(caller).text);
    }
}

static void remark_on_optimisation(struct sp_tables *tables, const struct sp_section_input *input,
                                   const kernels *listed)
{
    SP_EACH (kernel, *listed) {
        double share = sp_ratio(kernel->tally->unoptimised, time_of(kernel->tally));
        if (!input->report->every_row && sp_tally_is_enough(kernel->tally) && share >= LEAST_UNOPTIMISED)
            sp_tables_remark(tables,
                             "%s of the samples of %s are in code that was compiled without optimisation.",
                             sp_shown(SP_UNIT_SHARE, share).text, kernel->name);
    }
}

static void add_kernels(struct sp_tables *tables, const struct sp_section_input *input, kernels *found)
{
    static const struct sp_column columns[] = {
        {"kernel", "kernel", SP_UNIT_TEXT}, {NULL, "name", SP_UNIT_TEXT}, FUNCTION_COLUMNS};
    size_t count = found->count;
    size_t most = input->is_brief ? BRIEF_KERNELS : LISTED_KERNELS;
    if (!input->report->every_row && count > most)
        found->count = most;
    SP_BEGIN_TABLE(tables, "functions", "Functions in kernels", columns);
    SP_EACH (kernel, *found)
        add_tally(tables, input, kernel->name, kernel->tally);
    if (found->count < count && !input->is_brief)
        sp_tables_remark(tables, "The JSON and CSV reports list the other %zu kernels too.",
                         count - found->count);
    remark_on_coverage(tables, input, found);
    remark_on_optimisation(tables, input, found);
}

static void add_other_owners(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {
        {"of", "owner", SP_UNIT_TEXT}, {NULL, "name", SP_UNIT_TEXT}, FUNCTION_COLUMNS};
    SP_BEGIN_TABLE(tables, "other_functions", "Functions outside kernels", columns);
    for (int owner = SP_OWNER_KERNEL + 1; owner < SP_OWNERS; owner++) {
        struct sp_tally tally = input->profile->hotspots.owners[owner];
        /* How an idle worker spins is of no use to know. */
        if (owner == SP_OWNER_IDLE && !input->report->every_row)
            tally.functions.count = 0;
        if (owner <= SP_OWNER_RUNTIME || sp_tally_is_enough(&tally) || input->report->every_row)
            add_tally(tables, input, (input->report->every_row ? sp_owner_names : sp_owner_meanings)[owner],
                      &tally);
    }
}

static void add_program(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {{"when", "period", SP_UNIT_TEXT},
                                               {"region", "region", SP_UNIT_TEXT},
                                               {"samples", "samples", SP_UNIT_COUNT},
                                               {"time", "time_s", SP_UNIT_SECONDS},
                                               {"main function", "function", SP_UNIT_TEXT},
                                               {"share", "share", SP_UNIT_SHARE},
                                               {"main line", "source", SP_UNIT_TEXT}};
    const struct sp_hotspots *hotspots = &input->profile->hotspots;
    size_t listed = 0;
    SP_BEGIN_TABLE(tables, "program_functions", "The submitting threads, by stage and region", columns);
    SP_EACH (part, hotspots->program) {
        if (!input->report->every_row &&
            (!sp_tally_is_enough(&part->tally) || listed++ >= (input->is_brief ? BRIEF_PARTS : LISTED_PARTS)))
            continue;
        char *region = part->region == SP_NONE ? NULL : sp_region_label(input->profile, part->region);
        tables->failed |= part->region != SP_NONE && !region;
        sp_cell_text(tables, sp_period_label(part->period, hotspots->stage_count).text);
        sp_cell_text(tables, region);
        free(region);
        sp_cell_count(tables, part->tally.samples[SP_COUNTER_TIME]);
        sp_cell_number(tables, time_of(&part->tally));
        const char *name = part->tally.functions.items->function.name;
        sp_cell_text(tables, input->report->every_row ? name : sp_brief_name(name).text);
        sp_cell_number(tables, part->tally.functions.items->time / time_of(&part->tally));
        add_source(tables, input, part->tally.functions.items->source);
    }
}

static void add_site(struct sp_tables *tables, const struct sp_section_input *input, const char *site,
                     unsigned callers, uint64_t count, double time)
{
    struct sp_site_frame frame = sp_site_first(site);
    add_source(tables, input, frame.source);
    sp_cell_count(tables, count);
    sp_cell_number(tables, time);
    if (!*frame.function)
        sp_cell_text(tables, NULL);
    else
        sp_cell_text(tables, input->report->every_row ? frame.function : sp_brief_name(frame.function).text);
    sp_cell_text(tables, frame.callers && callers ? sp_site_brief(frame.callers, callers).text : NULL);
}

static void add_lines(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {
        {"kernel", "name", SP_UNIT_TEXT},  {"submitted at", "source", SP_UNIT_TEXT},
        {"count", "count", SP_UNIT_COUNT}, {"time", "time_s", SP_UNIT_SECONDS},
        {"in", "function", SP_UNIT_TEXT},  {"called from", "caller", SP_UNIT_TEXT}};
    bool every_row = input->report->every_row;
    size_t left_out = 0, kernel_count = 0;
    SP_BEGIN_TABLE(tables, "kernel_sources", "Where kernels are submitted", columns);
    SP_EACH (total, input->totals->kernels) {
        size_t count, kernel = (size_t)(total->kernel - input->profile->kernels.items);
        const struct sp_submitting_line *lines = sp_kernel_lines(&input->profile->hotspots, kernel, &count);
        size_t listed = every_row                          ? count
                        : kernel_count++ >= LISTED_KERNELS ? 0
                        : count < LISTED_LINES             ? count
                                                           : LISTED_LINES;
        left_out += count - listed;
        for (size_t i = 0; i < listed; i++) {
            sp_cell_text(tables, total->kernel->name);
            add_site(tables, input, lines[i].site, lines[i].frames > 1, lines[i].tasks, lines[i].time);
        }
    }
    if (left_out)
        sp_tables_remark(tables, "The JSON and CSV reports list the other %zu too.", left_out);
}

static void add_waits(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {{"waits at", "source", SP_UNIT_TEXT},
                                               {"count", "count", SP_UNIT_COUNT},
                                               {"time", "time_s", SP_UNIT_SECONDS},
                                               {"in", "function", SP_UNIT_TEXT},
                                               {"called from", "caller", SP_UNIT_TEXT}};
    const struct sp_waiting_line *lines = input->profile->hotspots.waits.items;
    size_t count = input->profile->hotspots.waits.count;
    size_t listed = input->report->every_row || count < LISTED_PARTS ? count : LISTED_PARTS;
    SP_BEGIN_TABLE(tables, "wait_sources", "Where the program waits", columns);
    for (size_t i = 0; i < listed; i++) {
        /* Text has room for a further caller only where that tells two rows apart. */
        bool needs_all = input->report->every_row;
        for (size_t other = 0; !needs_all && other < listed; other++)
            needs_all = other != i && sp_sites_share(lines[i].site, lines[other].site, 2);
        add_site(tables, input, lines[i].site, needs_all ? SP_WAIT_FRAMES - 1 : 1, lines[i].calls,
                 lines[i].time);
    }
    if (listed < count)
        sp_tables_remark(tables, "The JSON and CSV reports list the other %zu too.", count - listed);
}

void sp_section_functions(struct sp_tables *tables, const struct sp_section_input *input)
{
    if (input->profile->hotspots.counters) {
        kernels found = {0};
        find_kernels(tables, input, &found);
        add_kernels(tables, input, &found);
        add_sleeping_calls(tables, input, &found);
        if (!input->is_brief)
            add_other_owners(tables, input);
        add_program(tables, input);
        if (!input->is_brief)
            add_counters(tables, input, &found);
        sp_array_free(&found);
    }
    if (!input->is_brief) {
        add_lines(tables, input);
        add_waits(tables, input);
    }
}

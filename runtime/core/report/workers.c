#include "core/base/text.h"
#include "core/model/sharing.h"
#include "core/report/sections.h"

#include <math.h>
#include <string.h>

/* StarPU's own states are left to CSV and JSON: its words mean other things than the account's. */
#define STATE_COLUMN(state, key, heading, share_key) {NULL, (share_key), SP_UNIT_SHARE},
#define LOSS_COLUMN(part, word, key) {(word), (key), SP_UNIT_SHARE},

// clang-format off
#define FACT_CELL(member, ...) \
    _Generic(shown.member, int: sp_cell_index, double: sp_cell_number, const char *: sp_cell_text) \
    (tables, shown.member);

static const struct sp_column time_columns[] = {
    {"rank", "rank", SP_UNIT_COUNT},
    {"worker", "name", SP_UNIT_TEXT},
    {"total", "total_s", SP_UNIT_SECONDS},
    {"efficiency", "efficiency", SP_UNIT_SHARE},
    SP_WORKER_LOSS_ROWS(LOSS_COLUMN)
};

static const struct sp_column figure_columns[] = {
    SP_WORKER_FACTS(SP_FIGURE_COLUMN)
    {"executing", "exec_s", SP_UNIT_SECONDS},
    SP_WORKER_STATE_ROWS(STATE_COLUMN)
    {NULL, "other_share", SP_UNIT_SHARE},
    SP_WORKER_FIGURES(SP_FIGURE_COLUMN)
};
// clang-format on

/* What a reader is shown as one worker, or a sum of such. */
struct unit {
    struct sp_worker figures;
    struct sp_worker_time time;
    struct sp_short_name name;
    int streams;
};

/* The units, and the table that is being made of them. */
struct listing {
    const struct sp_section_input *input;
    struct unit *units;
    size_t count;
    struct sp_worker_time all;
    void (*add_row)(struct sp_tables *tables, const struct listing *listing, const struct unit *unit);
};

static double efficiency_of(const struct unit *unit)
{
    return sp_ratio(unit->figures.time[SP_WORKER_EXECUTING], unit->figures.total);
}

static const char *name_of(const struct listing *listing, const struct unit *unit)
{
    return listing->input->report->every_row ? unit->figures.name : unit->name.text;
}

static void add_time_row(struct sp_tables *tables, const struct listing *listing, const struct unit *unit)
{
    sp_cell_rank(tables, listing->input, unit->figures.rank);
    sp_cell_text(tables, name_of(listing, unit));
    sp_cell_number(tables, unit->figures.total);
    sp_cell_number(tables, efficiency_of(unit));
    for (int part = SP_PART_EXECUTING + 1; part < SP_WORKER_PARTS; part++) {
        bool is_known = unit->time.of[part] > 0 || !(unit->time.of[SP_PART_UNKNOWN] > 0);
        bool is_shown = listing->all.of[part] > 0 || listing->input->report->every_row;
        sp_cell_number(tables,
                       is_known && is_shown ? sp_ratio(unit->time.of[part], unit->figures.total) : NAN);
    }
}

static void add_figure_row(struct sp_tables *tables, const struct listing *listing, const struct unit *unit)
{
    struct sp_worker shown = unit->figures;
    shown.rank = sp_shown_rank(listing->input, shown.rank);
    shown.name = name_of(listing, unit);
    SP_WORKER_FACTS(FACT_CELL)
    sp_cell_number(tables, shown.time[SP_WORKER_EXECUTING]);
    double other = shown.total;
    for (int state = 0; state < SP_WORKER_STATES; state++) {
        sp_cell_number(tables, sp_ratio(shown.time[state], shown.total));
        other -= isnan(shown.time[state]) ? 0 : shown.time[state];
    }
    sp_cell_number(tables, sp_ratio(fmax(other, 0), shown.total));
    for (const struct sp_figure *figure = sp_worker_figure_list; figure->key; figure++)
        sp_cell_figure(tables, sp_figure_value(figure, &shown));
}

/*
 * The streams of a GPU are one unit, which executes while any of them does. Its other states are not known. A
 * run that did not count that time keeps a unit for each stream. Gives the number of units.
 */
static size_t find_units(struct unit *units, const struct sp_section_input *input)
{
    size_t count = 0;
    const struct sp_worker *first = NULL;
    SP_EACH (row, input->totals->workers) {
        const struct sp_worker *worker = *row;
        if (!first || input->report->every_row || isnan(worker->occupied) ||
            sp_first_stream(input->profile, worker) != first) {
            units[count++] =
                (struct unit){*worker, sp_worker_time_of(input->report, worker, input->of_trace.worker_time),
                              sp_worker_name(input->profile, worker), 1};
            first = worker;
            continue;
        }
        struct unit *device = &units[count - 1];
        device->streams++;
        device->name = sp_device_name(first);
        sp_figures_merge(sp_worker_figure_list, &device->figures, worker);
        device->figures.off_cpu =
            first->off_cpu; /* one thread drives them all, unless the user asks for more */
        for (int state = 0; state < SP_WORKER_STATES; state++)
            device->figures.time[state] = state == SP_WORKER_EXECUTING ? device->figures.occupied : NAN;
        device->time = sp_worker_time_unexplained(&device->figures);
    }
    return count;
}

/* Of the units of one kind, or of all for NULL. */
static struct unit sum_of(int rank, const struct unit *units, size_t count, const char *kind)
{
    struct unit sum = {.figures = {.rank = rank, .id = -1, .core = -1, .package = -1, .numa_node = -1}};
    size_t summed = 0;
    for (const struct unit *unit = units; unit < units + count; unit++) {
        if (kind && strcmp(kind, sp_worker_kind(&unit->figures)) != 0)
            continue;
        sp_worker_merge(&sum.figures, &unit->figures);
        for (int part = 0; part < SP_WORKER_PARTS; part++)
            sum.time.of[part] += unit->time.of[part];
        summed++;
    }
    if (kind)
        snprintf(sum.name.text, sizeof sum.name.text, "%zu x %.40s", summed, kind);
    else
        snprintf(sum.name.text, sizeof sum.name.text, "all %zu", summed);
    return sum;
}

/* A row for each unit, or for each rank's. Of too many for the screen, the least and the most efficient. */
static void add_unit_rows(struct sp_tables *tables, const struct listing *listing, bool by_rank, bool all)
{
    const struct unit *units = listing->units;
    struct unit extremes[2] = {units[0], units[0]};
    size_t rows = 0;
    for (size_t first = 0, end = 1; first < listing->count; first = end++, rows++) {
        while (by_rank && end < listing->count && units[end].figures.rank == units[first].figures.rank)
            end++;
        struct unit row = units[first];
        if (by_rank)
            row = sum_of(row.figures.rank, units + first, end - first, NULL);
        if (all)
            listing->add_row(tables, listing, &row);
        if (!rows || efficiency_of(&row) < efficiency_of(&extremes[0]))
            extremes[0] = row;
        if (!rows || efficiency_of(&row) >= efficiency_of(&extremes[1]))
            extremes[1] = row;
    }
    if (all)
        return;
    listing->add_row(tables, listing, &extremes[0]);
    listing->add_row(tables, listing, &extremes[1]);
    sp_tables_remark(tables, "The first two rows are the least and the most efficient of %zu %s.", rows,
                     by_rank ? "ranks" : "workers");
}

/* A few devices keep their own rows. */
static void add_kind_rows(struct sp_tables *tables, const struct listing *listing)
{
    const struct unit *end = listing->units + listing->count;
    size_t devices = 0;
    for (const struct unit *unit = listing->units; unit < end; unit++)
        devices += sp_worker_is_device(&unit->figures);
    struct sp_names kinds = {0};
    for (const struct unit *unit = listing->units; unit < end && kinds.texts.count < SP_LISTED_ROWS; unit++) {
        const char *kind = sp_worker_kind(&unit->figures);
        if (devices <= sp_most_rows(listing->input, SP_MANY_WORKERS) && sp_worker_is_device(&unit->figures)) {
            listing->add_row(tables, listing, unit);
        } else if (sp_names_find(&kinds, kind) == SP_NONE) {
            tables->failed |= sp_names_intern(&kinds, kind) == SP_NONE;
            struct unit sum = sum_of(-1, listing->units, listing->count, kind);
            listing->add_row(tables, listing, &sum);
        }
    }
    sp_names_free(&kinds);
}

static void add_rows(struct sp_tables *tables, const struct listing *listing)
{
    const struct sp_section_input *input = listing->input;
    size_t ranks = input->profile->ranks.count;
    bool by_kind =
        listing->count > sp_most_rows(input, SP_MANY_WORKERS) && sp_has_several_kinds(input->profile);
    bool fits = listing->count <= sp_most_rows(input, ranks > 1 ? SP_LISTED_ROWS : SIZE_MAX);
    if (!by_kind && (fits || ranks == 1))
        add_unit_rows(tables, listing, false, fits);
    else if (ranks > 1)
        add_unit_rows(tables, listing, true, sp_lists_whole(input, ranks));
    if (by_kind)
        add_kind_rows(tables, listing);
    struct unit sum = sum_of(-1, listing->units, listing->count, NULL);
    if (listing->count > 1 && !input->report->every_row)
        listing->add_row(tables, listing, &sum);
}

static void add_figure_table(struct sp_tables *tables, struct listing *listing)
{
    SP_BEGIN_TABLE(tables, "workers", "Cores and devices of the workers", figure_columns);
    listing->add_row = add_figure_row;
    add_rows(tables, listing);
}

/* The model that StarPU puts in brackets after a device's name. */
static void remark_on_devices(struct sp_tables *tables, const struct sp_section_input *input,
                              const struct unit *units, size_t count)
{
    size_t named = 0;
    for (const struct unit *unit = units; unit < units + count && named < SP_MANY_WORKERS; unit++) {
        const struct sp_worker *worker = &unit->figures;
        const char *model = worker->name && sp_worker_is_device(worker) ? strstr(worker->name, " (") : NULL;
        if ((!model && unit->streams == 1) || sp_stream_in_name(worker->name))
            continue;
        char rank[32] = "";
        if (input->several_ranks)
            snprintf(rank, sizeof rank, " of rank %d", worker->rank);
        struct sp_short_name name = sp_device_name(worker);
        if (model)
            sp_tables_remark(tables, "%s%s is %.*s.", name.text, rank,
                             (int)(strlen(model) - strlen(" (") - (model[strlen(model) - 1] == ')')),
                             model + strlen(" ("));
        if (unit->streams > 1)
            sp_tables_remark(tables,
                             "The row of %s%s stands for %d streams, and is executing while any of them is.",
                             name.text, rank, unit->streams);
        named++;
    }
}

static void remark_on_lost_cores(struct sp_tables *tables, const struct sp_sharing *sharing)
{
    struct sp_sharing_words words;
    sp_sharing_say(sharing, &words);
    sp_tables_remark(
        tables, "Warning: kernels spent %s of their %s waiting for a core. The cores are shared with %s. %s",
        sp_shown(SP_UNIT_SECONDS, fmin(sharing->off_cpu_executing, sharing->executing)).text,
        sp_shown(SP_UNIT_SECONDS, sharing->executing).text, words.whom, words.cure);
}

/*
 * Workers on two hardware threads of one core slow each other down, yet neither waits for it. The profile
 * holds each host's name once.
 */
static void remark_on_binding(struct sp_tables *tables, const struct sp_section_input *input,
                              const char *advice)
{
    struct sp_map first_on_core = {0};
    const struct sp_worker *pair[2] = {NULL, NULL};
    size_t sharing = 0;
    for (uint32_t i = 0; i < input->totals->workers.count; i++) {
        const struct sp_worker *worker = input->totals->workers.items[i];
        const struct sp_rank *rank = sp_profile_find_rank(input->profile, worker->rank);
        if (worker->core < 0 || !rank || sp_first_stream(input->profile, worker) != worker)
            continue;
        uint32_t host =
            rank->host ? sp_names_find(&input->profile->texts, rank->host) : ~(uint32_t)rank->rank;
        uint64_t core = sp_map_pair(host, (uint32_t)worker->core);
        uint32_t other = sp_map_get(&first_on_core, core);
        if (other == SP_NONE) {
            tables->failed |= sp_map_put(&first_on_core, core, i) != 0;
        } else if (!sharing++) {
            pair[0] = input->totals->workers.items[other];
            pair[1] = worker;
        }
    }
    sp_map_free(&first_on_core);
    if (!sharing)
        return;

    char names[2][128], more[64] = "";
    for (int i = 0; i < 2; i++)
        snprintf(names[i], sizeof names[i], input->several_ranks ? "%.80s of rank %d" : "%.80s",
                 sp_worker_name(input->profile, pair[i]).text, pair[i]->rank);
    if (sharing > 1)
        snprintf(more, sizeof more, ", and %zu more workers share one", sharing - 1);
    sp_tables_remark(tables, "%s and %s share core %d%s.%s", names[0], names[1], pair[0]->core, more, advice);
}

static void remark_on_cores(struct sp_tables *tables, const struct sp_section_input *input)
{
    struct sp_sharing sharing;
    tables->failed |= sp_sharing_find(&sharing, input->profile) != 0;
    /* The default report has this among its findings, if it matters. */
    bool warns = sharing.harms && !input->is_brief;
    if (warns)
        remark_on_lost_cores(tables, &sharing);
    remark_on_binding(tables, input,
                      warns ? "" : " To part them, lower STARPU_NCPU or set STARPU_WORKERS_CPUID.");
}

void sp_section_workers(struct sp_tables *tables, const struct sp_section_input *input)
{
    const struct sp_totals *totals = input->totals;
    if (!totals->workers.count || (!(totals->wall > 0) && !totals->tasks.time.count))
        return;
    struct listing listing = {.input = input, .units = calloc(totals->workers.count, sizeof *listing.units)};
    tables->failed |= !listing.units;
    if (!listing.units)
        return;
    listing.count = find_units(listing.units, input);
    listing.all = sum_of(-1, listing.units, listing.count, NULL).time;

    /* CSV gives a section's first table unless it is asked for another. */
    if (input->report->every_row)
        add_figure_table(tables, &listing);
    SP_BEGIN_TABLE(tables, "worker_time", "Workers", time_columns);
    listing.add_row = add_time_row;
    add_rows(tables, &listing);
    if (!input->is_brief || listing.count <= SP_BRIEF_ROWS)
        remark_on_devices(tables, input, listing.units, listing.count);
    if (!input->is_brief && !input->report->every_row)
        add_figure_table(tables, &listing);
    remark_on_cores(tables, input);
    free(listing.units);
}

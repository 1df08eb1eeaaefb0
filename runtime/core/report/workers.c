#include "core/base/text.h"
#include "core/model/sharing.h"
#include "core/report/sections.h"

#include <math.h>
#include <string.h>

#define STATE_COLUMN(state, key, heading, share_key) {(heading), (share_key), SP_UNIT_SHARE},

// clang-format off
#define FACT_CELL(member, ...) \
    _Generic(shown.member, int: sp_cell_index, double: sp_cell_number, const char *: sp_cell_text) \
    (tables, shown.member);

static const struct sp_column columns[] = {
    SP_WORKER_FACTS(SP_FIGURE_COLUMN)
    {"executing", "exec_s", SP_UNIT_SECONDS},
    SP_WORKER_STATE_ROWS(STATE_COLUMN)
    {"other", "other_share", SP_UNIT_SHARE},
    SP_WORKER_FIGURES(SP_FIGURE_COLUMN)
};
// clang-format on

static void add_row(struct sp_tables *tables, const struct sp_section_input *input,
                    const struct sp_worker *worker, const char *name)
{
    struct sp_worker shown = *worker;
    shown.rank = sp_shown_rank(input, worker->rank);
    shown.name = name;
    SP_WORKER_FACTS(FACT_CELL)
    sp_cell_number(tables, worker->time[SP_WORKER_EXECUTING]);
    double other = worker->total;
    for (int state = 0; state < SP_WORKER_STATES; state++) {
        sp_cell_number(tables, sp_ratio(worker->time[state], worker->total));
        other -= isnan(worker->time[state]) ? 0 : worker->time[state];
    }
    sp_cell_number(tables, sp_ratio(fmax(other, 0), worker->total));
    for (const struct sp_figure *figure = sp_worker_figure_list; figure->key; figure++)
        sp_cell_figure(tables, sp_figure_value(figure, worker));
}

/* What a reader is shown as one worker. */
struct unit {
    struct sp_worker figures;
    struct sp_short_name name;
    int streams;
};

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
        if (!first || isnan(worker->occupied) || sp_first_stream(input->profile, worker) != first) {
            units[count++] = (struct unit){*worker, sp_worker_name(input->profile, worker), 1};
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
    }
    return count;
}

/* Of the units of one kind, or of all for NULL. */
static void add_sum_row(struct sp_tables *tables, const struct sp_section_input *input, int rank,
                        const struct unit *units, size_t count, const char *kind)
{
    struct sp_worker sum = {.rank = rank, .id = -1, .core = -1, .package = -1, .numa_node = -1};
    size_t summed = 0;
    for (const struct unit *unit = units; unit < units + count; unit++) {
        if (kind && strcmp(kind, sp_worker_kind(&unit->figures)) != 0)
            continue;
        sp_worker_merge(&sum, &unit->figures);
        summed++;
    }
    char *name = kind ? sp_text_format("%zu x %s", summed, kind) : sp_text_format("all %zu", summed);
    tables->failed |= !name;
    add_row(tables, input, &sum, name);
    free(name);
}

static void add_rank_rows(struct sp_tables *tables, const struct sp_section_input *input,
                          const struct unit *units, size_t count)
{
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && units[end].figures.rank == units[first].figures.rank)
            end++;
        add_sum_row(tables, input, units[first].figures.rank, units + first, end - first, NULL);
    }
}

/* A few devices keep their own rows. */
static void add_kind_rows(struct sp_tables *tables, const struct sp_section_input *input,
                          const struct unit *units, size_t count)
{
    size_t devices = 0;
    for (size_t i = 0; i < count; i++)
        devices += sp_worker_is_device(&units[i].figures);
    struct sp_names kinds = {0};
    for (const struct unit *unit = units; unit < units + count && kinds.texts.count < SP_LISTED_ROWS;
         unit++) {
        const char *kind = sp_worker_kind(&unit->figures);
        if (devices <= SP_MANY_WORKERS && sp_worker_is_device(&unit->figures)) {
            add_row(tables, input, &unit->figures, unit->name.text);
        } else if (sp_names_find(&kinds, kind) == SP_NONE) {
            tables->failed |= sp_names_intern(&kinds, kind) == SP_NONE;
            add_sum_row(tables, input, -1, units, count, kind);
        }
    }
    sp_names_free(&kinds);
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

static void add_reader_rows(struct sp_tables *tables, const struct sp_section_input *input)
{
    struct unit *units = calloc(input->totals->workers.count + 1, sizeof *units);
    tables->failed |= !units;
    if (!units)
        return;
    size_t count = find_units(units, input), ranks = input->profile->ranks.count;
    bool by_kind = count > SP_MANY_WORKERS && sp_has_several_kinds(input->profile);
    if (!by_kind && (ranks == 1 || count <= SP_LISTED_ROWS)) {
        for (size_t i = 0; i < count; i++)
            add_row(tables, input, &units[i].figures, units[i].name.text);
    } else if (ranks > 1 && (input->report->per_rank || ranks <= SP_LISTED_ROWS)) {
        add_rank_rows(tables, input, units, count);
    }
    if (by_kind)
        add_kind_rows(tables, input, units, count);
    if (count > 1)
        add_sum_row(tables, input, -1, units, count, NULL);
    remark_on_devices(tables, input, units, count);
    free(units);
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

void sp_section_workers(struct sp_tables *tables, const struct sp_section_input *input)
{
    const struct sp_totals *totals = input->totals;
    if (!(totals->wall > 0) && !totals->tasks.time.count)
        return;
    SP_BEGIN_TABLE(tables, "workers", "Workers", columns);
    if (input->report->every_row) {
        SP_EACH (worker, totals->workers)
            add_row(tables, input, *worker, (*worker)->name);
    } else {
        add_reader_rows(tables, input);
    }

    struct sp_sharing sharing;
    tables->failed |= sp_sharing_find(&sharing, input->profile) != 0;
    if (sharing.harms)
        remark_on_lost_cores(tables, &sharing);
    remark_on_binding(tables, input,
                      sharing.harms ? "" : " To part them, lower STARPU_NCPU or set STARPU_WORKERS_CPUID.");
}

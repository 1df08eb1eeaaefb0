#include "model/sharing.h"
#include "report/sections/sections.h"

#include <math.h>

#define STATE_COLUMN(state, key, heading, share_key) {(heading), (share_key), SP_UNIT_SHARE},

// clang-format off
static const struct sp_column columns[] = {
    {"rank", "rank", SP_UNIT_COUNT},
    {NULL, "id", SP_UNIT_COUNT},
    {"worker", "name", SP_UNIT_TEXT},
    {"core", "core", SP_UNIT_COUNT},
    {"pkg", "package", SP_UNIT_COUNT},
    {"numa", "numa_node", SP_UNIT_COUNT},
    {"total", "total_s", SP_UNIT_SECONDS},
    {"executing", "exec_s", SP_UNIT_SECONDS},
    SP_WORKER_STATE_ROWS(STATE_COLUMN)
    {"other", "other_share", SP_UNIT_SHARE},
    SP_WORKER_FIGURES(SP_FIGURE_COLUMN)
};
// clang-format on

static void add_row(struct sp_tables *tables, const struct sp_section_input *input,
                    const struct sp_worker *worker)
{
    sp_cell_rank(tables, input, worker->rank);
    sp_cell_index(tables, worker->id);
    sp_cell_text(tables, worker->name);
    sp_cell_index(tables, worker->core);
    sp_cell_index(tables, worker->package);
    sp_cell_index(tables, worker->numa_node);
    sp_cell_number(tables, worker->total);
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

static void add_sum_row(struct sp_tables *tables, const struct sp_section_input *input, int rank,
                        const struct sp_worker *const *workers, size_t count)
{
    char name[32];
    snprintf(name, sizeof name, "all %zu", count);
    struct sp_worker sum = {.rank = rank, .id = -1, .name = name, .core = -1, .package = -1, .numa_node = -1};
    for (size_t i = 0; i < count; i++)
        sp_worker_merge(&sum, workers[i]);
    add_row(tables, input, &sum);
}

static void add_rank_rows(struct sp_tables *tables, const struct sp_section_input *input)
{
    const struct sp_worker *const *workers = input->totals->workers.items;
    for (size_t first = 0, end = 0; first < input->totals->workers.count; first = end) {
        while (end < input->totals->workers.count && workers[end]->rank == workers[first]->rank)
            end++;
        add_sum_row(tables, input, workers[first]->rank, workers + first, end - first);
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
        if (worker->core < 0 || !rank)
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
                 pair[i]->name ? pair[i]->name : "a worker", pair[i]->rank);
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
    if (input->report->every_row || input->profile->ranks.count == 1 ||
        totals->workers.count <= SP_LISTED_ROWS) {
        SP_EACH (worker, totals->workers)
            add_row(tables, input, *worker);
    } else if (input->report->per_rank || input->profile->ranks.count <= SP_LISTED_ROWS) {
        add_rank_rows(tables, input);
    }
    if (!input->report->every_row && totals->workers.count > 1)
        add_sum_row(tables, input, -1, totals->workers.items, totals->workers.count);

    struct sp_sharing sharing;
    tables->failed |= sp_sharing_find(&sharing, input->profile) != 0;
    if (sharing.harms)
        remark_on_lost_cores(tables, &sharing);
    remark_on_binding(tables, input,
                      sharing.harms ? "" : " To part them, lower STARPU_NCPU or set STARPU_WORKERS_CPUID.");
}

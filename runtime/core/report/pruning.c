#include "core/report/sections.h"

#include <inttypes.h>

static const struct sp_column columns[] = {
    {"rank", "rank", SP_UNIT_COUNT},       {"total", "total", SP_UNIT_COUNT},
    {"exec", "exec", SP_UNIT_COUNT},       {"comm", "comm", SP_UNIT_COUNT},
    {"changed", "changed", SP_UNIT_COUNT}, {"pruned", "pruned", SP_UNIT_COUNT},
};

static void add_row(struct sp_tables *tables, const struct sp_section_input *input, int rank,
                    const struct sp_pruning *pruning)
{
    sp_cell_rank(tables, input, rank);
    sp_cell_index(tables, pruning->total);
    sp_cell_index(tables, pruning->exec);
    sp_cell_index(tables, pruning->comm);
    sp_cell_index(tables, pruning->changed);
    sp_cell_index(tables, pruning->pruned);
}

/* A sum with an unknown term is unknown. */
static void add_count(int64_t *sum, int64_t count)
{
    if (*sum < 0 || count < 0 || __builtin_add_overflow(*sum, count, sum))
        *sum = -1;
}

void sp_section_pruning(struct sp_tables *tables, const struct sp_section_input *input)
{
    struct sp_pruning sum = {0};
    bool counted = false;
    SP_EACH (rank, input->profile->ranks) {
        counted |= rank->pruning.total > 0 || rank->pruning.exec > 0;
        add_count(&sum.total, rank->pruning.total);
        add_count(&sum.exec, rank->pruning.exec);
        add_count(&sum.comm, rank->pruning.comm);
        add_count(&sum.changed, rank->pruning.changed);
        add_count(&sum.pruned, rank->pruning.pruned);
    }
    if (!counted)
        return;

    SP_BEGIN_TABLE(tables, "pruning", "Pruning", columns);
    if (!input->report->per_rank && !input->report->every_row)
        add_row(tables, input, -1, &sum);
    else
        SP_EACH (rank, input->profile->ranks)
            add_row(tables, input, rank->rank, &rank->pruning);

    bool has_rest = sum.exec >= 0 && sum.comm >= 0 && sum.total > sum.exec && sum.total - sum.exec > sum.comm;
    if (sum.pruned < 0 && has_rest)
        sp_tables_remark(tables,
                         "Insertions that did nothing on their rank: %" PRId64 ". starprof_mpi_decide can "
                         "leave them out.",
                         sum.total - sum.exec - sum.comm);
}

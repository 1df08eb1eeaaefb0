/* What the run was given: its libraries, its cores and the variables that steer them. */
#include "core/report/sections.h"

/* A reader gets the first rank's; `starprof diff` compares them. */
static size_t shown_ranks(const struct sp_section_input *input)
{
    size_t count = input->profile->ranks.count;
    return count > 1 && !input->report->every_row && !input->report->per_rank ? 1 : count;
}

static void add_libraries(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {{"rank", "rank", SP_UNIT_COUNT},
                                               {NULL, "kind", SP_UNIT_TEXT},
                                               {"library", "name", SP_UNIT_TEXT},
                                               {"version", "version", SP_UNIT_TEXT},
                                               {"core type", "core_type", SP_UNIT_TEXT},
                                               {"threads", "threads", SP_UNIT_COUNT},
                                               {"path", "path", SP_UNIT_TEXT}};
    SP_BEGIN_TABLE(tables, "libraries", "Libraries", columns);
    for (size_t i = 0; i < shown_ranks(input); i++) {
        const struct sp_rank *rank = &input->profile->ranks.items[i];
        SP_EACH (library, rank->libraries) {
            sp_cell_rank(tables, input, rank->rank);
            sp_cell_text(tables, library->kind);
            sp_cell_text(tables, library->name);
            sp_cell_text(tables, library->version);
            sp_cell_text(tables, library->core_type);
            sp_cell_index(tables, library->threads);
            sp_cell_text(tables, library->path);
        }
    }
}

static void add_hosts(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {{"rank", "rank", SP_UNIT_COUNT},
                                               {"host", "host", SP_UNIT_TEXT},
                                               {"usable cores", "usable_cores", SP_UNIT_NUMBER},
                                               {"a core's peak GFlop/s", "peak_gflops", SP_UNIT_NUMBER},
                                               {"peak memory", "peak_resident_bytes", SP_UNIT_BYTES}};
    SP_BEGIN_TABLE(tables, "hosts", "Hosts", columns);
    for (size_t i = 0; i < shown_ranks(input); i++) {
        const struct sp_rank *rank = &input->profile->ranks.items[i];
        if (!rank->host)
            continue;
        sp_cell_rank(tables, input, rank->rank);
        sp_cell_text(tables, rank->host);
        sp_cell_number(tables, rank->usable_cores);
        sp_cell_number(tables, rank->peak_gflops);
        sp_cell_number(tables, rank->peak_resident);
    }
}

static void add_variables(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {{"rank", "rank", SP_UNIT_COUNT},
                                               {"variable", "name", SP_UNIT_TEXT},
                                               {"value", "value", SP_UNIT_TEXT}};
    SP_BEGIN_TABLE(tables, "variables", "Variables", columns);
    for (size_t i = 0; i < shown_ranks(input); i++) {
        const struct sp_rank *rank = &input->profile->ranks.items[i];
        SP_EACH (setting, rank->settings) {
            sp_cell_rank(tables, input, rank->rank);
            sp_cell_text(tables, setting->name);
            sp_cell_text(tables, setting->value);
        }
    }
}

void sp_section_environment(struct sp_tables *tables, const struct sp_section_input *input)
{
    add_hosts(tables, input);
    add_libraries(tables, input);
    add_variables(tables, input);
}

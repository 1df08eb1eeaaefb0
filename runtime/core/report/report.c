#include "core/report/report.h"

#include "core/base/signals.h"
#include "core/base/text.h"
#include "core/report/verdict.h"

#include <string.h>

enum {
    SCREEN_LINES = 58, /* of 60: two lines may follow, on where the run is stored and on its trace */
    MOST_KERNEL_ROWS = 26
};

const struct sp_choice sp_section_choices[] = {
    {"diagnosis", SP_SECTION_DIAGNOSIS},
    {"workers", SP_SECTION_WORKERS},
    {"kernels", SP_SECTION_KERNELS},
    {"functions", SP_SECTION_FUNCTIONS},
    {"iterations", SP_SECTION_ITERATIONS},
    {"transfers", SP_SECTION_TRANSFERS},
    {"pruning", SP_SECTION_PRUNING},
    {"groups", SP_SECTION_GROUPS},
    {"compact", SP_SECTION_COMPACT},
    {"full", SP_SECTION_FULL},
    {"detailed", SP_SECTION_DETAILED},
    {"phases", SP_SECTION_PHASES},
    {"environment", SP_SECTION_ENVIRONMENT},
    {"default", SP_SECTIONS_DEFAULT},
    {"all", SP_SECTIONS_ALL},
    {"none", 0},
    {NULL, 0},
};

void sp_cells_spread(struct sp_tables *tables, const struct sp_spread *spread)
{
    sp_cell_count(tables, spread->ranks.count);
    sp_cell_number(tables, spread->ranks.mean);
    sp_cell_number(tables, spread->ranks.min);
    sp_cell_index(tables, spread->min_rank);
    sp_cell_number(tables, spread->ranks.max);
    sp_cell_index(tables, spread->max_rank);
    sp_cell_number(tables, sp_imbalance(&spread->ranks));
}

static void build_sections(struct sp_tables *tables, struct sp_section_input *input)
{
    const unsigned any = SP_SECTIONS_ALL | SP_SECTIONS_DEFAULT;
    const struct {
        unsigned wanted_by;
        bool has_brief_form;
        sp_section_builder *build;
    } sections[] = {
        {SP_SECTIONS_ALL, true, sp_section_summary},
        {SP_SECTIONS_ALL, true, sp_section_running},
        {SP_SECTION_DIAGNOSIS, true, sp_section_verdict},
        {SP_SECTION_DIAGNOSIS, true, input->of_trace.diagnosis},
        {SP_SECTION_WORKERS, true, sp_section_workers},
        {SP_SECTION_KERNELS, true, sp_section_kernels},
        {SP_SECTION_KERNELS, true, sp_section_device_times},
        {SP_SECTION_FUNCTIONS, true, input->of_trace.functions},
        {SP_SECTION_ITERATIONS, true, sp_section_iterations},
        {SP_SECTION_GROUPS, true, sp_section_groups},
        {SP_SECTION_COMPACT, false, sp_section_compact},
        {SP_SECTION_FULL, true, sp_section_full},
        {SP_SECTION_DETAILED, false, sp_section_detailed},
        {SP_SECTION_PHASES, true, sp_section_phases},
        {SP_SECTION_TRANSFERS, true, sp_section_transfers},
        {SP_SECTION_TRANSFERS, false, input->of_trace.links},
        {SP_SECTION_TRANSFERS, true, sp_section_traffic},
        {SP_SECTION_PRUNING, true, sp_section_pruning},
        {SP_SECTION_ENVIRONMENT, false, sp_section_environment},
        {any, true, sp_section_notes},
        {SP_SECTIONS_DEFAULT, true, sp_section_more},
        {any | SP_SECTION_FXT_ALONE, true, sp_section_fxt},
    };
    unsigned asked = input->report->sections;
    for (size_t i = 0; i < SP_LENGTH(sections) && !tables->failed; i++) {
        input->is_brief = !(asked & sections[i].wanted_by);
        bool is_shown = !input->is_brief || (asked & SP_SECTIONS_DEFAULT && sections[i].has_brief_form);
        if (is_shown && sections[i].build)
            sections[i].build(tables, input);
    }
    sp_tables_drop_empty(tables);
}

/* The rows of workers under the smaller kernels give way to a long verdict. */
static void fit_to_screen(struct sp_tables *tables, struct sp_section_input *input)
{
    size_t lines = tables->failed ? 0 : sp_tables_lines(tables);
    const struct sp_table *kernels = NULL;
    SP_EACH (table, tables->list)
        if (strcmp(table->name, "kernels") == 0)
            kernels = table;
    if (lines <= SCREEN_LINES || !kernels)
        return;
    size_t excess = lines - SCREEN_LINES;
    input->kernel_rows = sp_table_rows(kernels) > excess ? sp_table_rows(kernels) - excess : 0;
    sp_tables_free(tables);
    build_sections(tables, input);
}

int sp_profile_tables(struct sp_tables *tables, const struct sp_report *report,
                      struct sp_trace_sections of_trace)
{
    struct sp_totals totals;
    tables->failed |= sp_totals_build(&totals, report->profile, SP_ALL_RANKS) != 0;
    struct sp_section_input input = {.report = report,
                                     .profile = report->profile,
                                     .totals = &totals,
                                     .of_trace = of_trace,
                                     .several_ranks = report->profile->world_size > 1,
                                     .kernel_rows = MOST_KERNEL_ROWS};
    build_sections(tables, &input);
    if (report->sections & SP_SECTIONS_DEFAULT && !(report->sections & SP_SECTIONS_ALL))
        fit_to_screen(tables, &input);
    sp_totals_free(&totals);
    return tables->failed ? -ENOMEM : 0;
}

int sp_profile_print(FILE *stream, const struct sp_report *report, struct sp_trace_sections of_trace)
{
    struct sp_tables tables = {0};
    int status = sp_profile_tables(&tables, report, of_trace);
    if (!status)
        status = sp_tables_print(stream, &tables);
    sp_tables_free(&tables);
    return status;
}

static void name_the_command(FILE *stream, const struct sp_report *report, const char *folder)
{
    bool lacks_diagnosis = sp_sections_touch(report->sections, SP_SECTION_DIAGNOSIS) && !report->analysis;
    bool lacks_functions = sp_sections_touch(report->sections, SP_SECTION_FUNCTIONS) &&
                           !report->profile->hotspots.counters && report->is_sampled;
    char *word = lacks_diagnosis || lacks_functions ? sp_text_shell_word(folder) : NULL;
    if (word)
        fprintf(stream, "For the %s, run: starprof report %s\n",
                !lacks_diagnosis  ? "functions of this run"
                : lacks_functions ? "diagnosis of this trace, and its functions"
                                  : "diagnosis of this trace",
                word);
    free(word);
}

int sp_report_after_run(FILE *stream, const struct sp_report *report, struct sp_trace_sections of_trace,
                        const char *traced_folder)
{
    sigset_t mask = sp_write_signals_hold();
    int status = report->profile->failed ? -ENOMEM : sp_profile_print(stream, report, of_trace);
    if (status == -ENOMEM)
        sp_message("there is not enough memory for the report");
    if (traced_folder)
        name_the_command(stream, report, traced_folder);
    sp_write_signals_release(&mask);
    return status;
}

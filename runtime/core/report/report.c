#include "core/report/report.h"

#include "core/base/signals.h"
#include "core/base/text.h"
#include "core/report/verdict.h"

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

int sp_profile_tables(struct sp_tables *tables, const struct sp_report *report,
                      struct sp_trace_sections of_trace)
{
    const struct {
        unsigned wanted_by;
        sp_section_builder *build;
    } sections[] = {
        {SP_SECTIONS_ALL, sp_section_summary},
        {SP_SECTIONS_ALL, sp_section_running},
        {SP_SECTION_DIAGNOSIS, sp_section_verdict},
        {SP_SECTION_DIAGNOSIS, of_trace.diagnosis},
        {SP_SECTION_WORKERS, sp_section_workers},
        {SP_SECTION_KERNELS, sp_section_kernels},
        {SP_SECTION_KERNELS, sp_section_device_times},
        {SP_SECTION_FUNCTIONS, of_trace.functions},
        {SP_SECTION_ITERATIONS, sp_section_iterations},
        {SP_SECTION_GROUPS, sp_section_groups},
        {SP_SECTION_COMPACT, sp_section_compact},
        {SP_SECTION_FULL, sp_section_full},
        {SP_SECTION_DETAILED, sp_section_detailed},
        {SP_SECTION_PHASES, sp_section_phases},
        {SP_SECTION_TRANSFERS, sp_section_transfers},
        {SP_SECTION_TRANSFERS, of_trace.links},
        {SP_SECTION_TRANSFERS, sp_section_traffic},
        {SP_SECTION_PRUNING, sp_section_pruning},
        {SP_SECTIONS_ALL, sp_section_notes},
        {SP_SECTIONS_ALL | SP_SECTION_FXT_ALONE, sp_section_fxt},
    };
    struct sp_totals totals;
    tables->failed |= sp_totals_build(&totals, report->profile, SP_ALL_RANKS) != 0;
    struct sp_section_input input = {.report = report,
                                     .profile = report->profile,
                                     .totals = &totals,
                                     .several_ranks = report->profile->world_size > 1};
    for (size_t i = 0; i < SP_LENGTH(sections) && !tables->failed; i++)
        if (report->sections & sections[i].wanted_by && sections[i].build)
            sections[i].build(tables, &input);
    sp_totals_free(&totals);
    sp_tables_drop_empty(tables);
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
    bool lacks_diagnosis = report->sections & SP_SECTION_DIAGNOSIS && !report->analysis;
    bool lacks_functions =
        report->sections & SP_SECTION_FUNCTIONS && !report->profile->hotspots.counters && report->is_sampled;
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

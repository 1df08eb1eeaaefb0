#include "tool/cli/commands/report.h"

#include "core/base/clock.h"
#include "core/base/text.h"
#include "core/store/folder.h"
#include "tool/analysis/slices/slices.h"
#include "tool/cli/commands/sweep.h"
#include "tool/cli/fxt.h"
#include "tool/cli/narrowing.h"
#include "tool/report/csv.h"
#include "tool/report/html/html.h"
#include "tool/report/json.h"
#include "tool/run/gather.h"

#include <string.h>
#include <strings.h>
#include <sys/stat.h>

enum format {
    FORMAT_TEXT,
    FORMAT_JSON,
    FORMAT_CSV,
    FORMAT_HTML
};

static const struct sp_choice formats[] = {
    {"text", FORMAT_TEXT}, {"json", FORMAT_JSON}, {"csv", FORMAT_CSV}, {"html", FORMAT_HTML}, {NULL, 0}};

struct request {
    unsigned format;
    const char *output, *table;
    struct sp_report report;
    struct sp_run *run;
    struct sp_analysis analysis;
    struct sp_trace part; /* of a large run, for its page */
    struct sp_analysis part_analysis;
};

/* Gives the variable the value that it had in the run, unless it is set now. */
static void recall_setting(const struct sp_profile *profile, const char *variable)
{
    SP_EACH (setting, profile->ranks.items[0].settings)
        if (strcmp(setting->name, variable) == 0)
            setenv(variable, setting->value, 0);
}

/* The report that the run printed. */
static struct sp_report report_of(const struct sp_run *run)
{
    recall_setting(&run->profile, "STARPROF_REPORT");
    recall_setting(&run->profile, "STARPROF_PER_RANK");
    return (struct sp_report){
        .profile = &run->profile,
        .sections = sp_choice_from_variable("STARPROF_REPORT", sp_section_choices, true, SP_SECTIONS_DEFAULT),
        .per_rank = sp_flag_from_variable("STARPROF_PER_RANK", false)};
}

static int diagnose(struct sp_analysis *analysis, struct sp_run *run, struct sp_error *error)
{
    sp_progress_begin("Analysing the trace");
    int status = sp_run_keep_covered(run, error);
    status = status ? status : sp_run_analyse(analysis, run, error);
    sp_progress_end();
    return status;
}

/* The timeline of a large run is that of one part. */
static int load_shown_part(struct request *request, struct sp_error *error)
{
    struct sp_run *run = request->run;
    struct sp_interval interval;
    int status = sp_run_typical_part(&interval, run, sp_most_records() / 2, error);
    status = status ? status : sp_run_load_slice(&request->part, &run->profile, run, interval, true, error);
    if (!status && sp_measure(&request->part_analysis, &run->profile, &request->part))
        return sp_fail(error, -ENOMEM, "there is not enough memory for the timeline");
    sp_profile_add_note(
        &run->profile,
        "The run is large, so its timeline shows the tasks that ended from %.6f to %.6f s. For "
        "another part, make a page with --from and --to.",
        sp_seconds(interval.from), sp_seconds(interval.to));
    return status;
}

static int analyse(struct request *request)
{
    if (!request->run->traced)
        return SP_EXIT_OK;
    struct sp_error error;
    int status = diagnose(&request->analysis, request->run, &error);
    if (!status && request->format == FORMAT_HTML && sp_run_is_large(request->run))
        status = load_shown_part(request, &error);
    if (status)
        return sp_cli_fail("%s; leave out the diagnosis with --sections", error.text);
    request->report.analysis = &request->analysis;
    return SP_EXIT_OK;
}

static int write_text(FILE *stream, const void *request)
{
    return sp_report_print(stream, &((const struct request *)request)->report);
}

static int write_json(FILE *stream, const void *request)
{
    return sp_report_json(stream, &((const struct request *)request)->report);
}

static int write_html(FILE *stream, const void *what)
{
    const struct request *request = what;
    if (request->part_analysis.task_count)
        return sp_report_html_of_large(stream, &request->report, &request->part, &request->part_analysis);
    return sp_report_html(stream, &request->report, request->run->traced ? &request->run->trace : NULL);
}

static int write_table(FILE *stream, const void *table)
{
    return sp_csv_table(stream, table);
}

static int write_every_table(const struct sp_tables *tables, const char *folder)
{
    int status = sp_folder_create(folder);
    if (status)
        return sp_cli_fail("cannot create the folder %s: %s", folder, strerror(-status));
    SP_EACH (table, tables->list) {
        if (status || !sp_csv_has_rows(table))
            continue;
        char *path = sp_text_format("%s/%s.csv", folder, table->name);
        status = path ? sp_cli_write(path, write_table, table) : sp_cli_fail("there is not enough memory");
        free(path);
    }
    return status;
}

/* With no name: the kernels, or else the first table of the sections that were asked for. */
static int write_one_table(const struct sp_arguments *arguments, const struct sp_tables *tables,
                           const struct request *request)
{
    struct sp_choice names[64] = {{0}};
    size_t count = 0;
    for (unsigned i = 0; i < tables->list.count && count + 1 < SP_LENGTH(names); i++)
        if (sp_csv_has_rows(&tables->list.items[i]))
            names[count++] = (struct sp_choice){tables->list.items[i].name, i};
    if (!count)
        return sp_cli_fail(
            "%s has nothing to put in a table: no task or region was measured in these sections",
            request->run->folder);
    const struct sp_choice *kernels = sp_choice_find(names, "kernels");
    unsigned index = kernels ? kernels->value : names[count > 1 && !strcmp(names[0].name, "running")].value;
    int status = sp_cli_choice(arguments, "table", names, false, &index);
    return status ? status : sp_cli_write(request->output, write_table, &tables->list.items[index]);
}

/* An existing file or device gets one table, whatever its name. */
static bool names_a_folder(const char *output)
{
    struct stat found;
    if (!output || strcmp(output, "-") == 0)
        return false;
    return stat(output, &found) == 0 ? S_ISDIR(found.st_mode)
                                     : sp_cli_format_of(output, formats, FORMAT_TEXT) != FORMAT_CSV;
}

static int write_csv(const struct sp_arguments *arguments, struct request *request)
{
    const char *output = request->output;
    struct sp_tables tables = {0};
    request->report.every_row = true;
    int status = sp_report_tables(&tables, &request->report);
    sp_progress_end();
    /* A table has no room for these. */
    SP_EACH (note, request->run->profile.notes)
        sp_message("%s", *note);
    if (status)
        status = sp_cli_fail("there is not enough memory for the report");
    else if (!request->table && names_a_folder(output))
        status = write_every_table(&tables, output);
    else
        status = write_one_table(arguments, &tables, request);
    sp_tables_free(&tables);
    return status;
}

static int write_report(const struct sp_arguments *arguments, struct request *request)
{
    if (analyse(request))
        return SP_EXIT_BAD_INPUT;
    if (request->format == FORMAT_CSV)
        return write_csv(arguments, request);
    if (request->format == FORMAT_HTML)
        return sp_cli_write(request->output, write_html, request);
    return sp_cli_write(request->output, request->format == FORMAT_JSON ? write_json : write_text, request);
}

static int read_request(const struct sp_arguments *arguments, struct request *request, unsigned *sections)
{
    request->output = sp_cli_option(arguments, "output");
    request->table = sp_cli_option(arguments, "table");
    request->format = sp_cli_format_of(request->output, formats, request->table ? FORMAT_CSV : FORMAT_TEXT);
    if (sp_cli_choice(arguments, "format", formats, false, &request->format) ||
        sp_cli_choice(arguments, "sections", sp_section_choices, true, sections))
        return SP_EXIT_BAD_INPUT;
    if (request->table && request->format != FORMAT_CSV)
        return sp_cli_misuse(arguments, "--table goes with --format csv; for other formats use --sections");
    return SP_EXIT_OK;
}

static int report_sweep(const struct sp_arguments *arguments, const struct request *request)
{
    bool wants_run = false;
    SP_EACH (option, arguments->options)
        wants_run |= strcmp(option->name, "format") != 0 && strcmp(option->name, "output") != 0;
    if (wants_run)
        return sp_cli_fail(
            "%s holds a sweep, which is one table in text, json, csv or html; for more, give the "
            "folder of one configuration",
            arguments->operands[0]);
    enum sp_sweep_format format = request->format == FORMAT_JSON   ? SP_SWEEP_JSON
                                  : request->format == FORMAT_CSV  ? SP_SWEEP_CSV
                                  : request->format == FORMAT_HTML ? SP_SWEEP_HTML
                                                                   : SP_SWEEP_TEXT;
    return sp_cli_report_sweep(arguments->operands[0], format, request->output);
}

static int report_folder(const struct sp_arguments *arguments, const char *path)
{
    struct sp_run run = {0};
    struct request request = {.run = &run};
    unsigned sections = 0;
    int status = read_request(arguments, &request, &sections);
    if (!status && sp_cli_is_sweep(path))
        return report_sweep(arguments, &request);
    bool spares_trace = sections &&
                        !sp_sections_touch(sections, SP_SECTION_DIAGNOSIS | SP_SECTION_FUNCTIONS) &&
                        request.format != FORMAT_JSON && request.format != FORMAT_HTML;
    if (!status)
        status = sp_cli_load_part(&run, arguments, path,
                                  spares_trace ? SP_TRACE_IF_INCOMPLETE : SP_TRACE_IF_STORED);
    if (!status) {
        request.report = report_of(&run);
        request.report.per_rank |= sp_cli_option(arguments, "per-rank") != NULL;
        if (sp_cli_option(arguments, "sections"))
            request.report.sections = sections;
        else if (request.format == FORMAT_CSV)
            request.report.sections = SP_SECTIONS_ALL;
        else if (request.format == FORMAT_HTML || !request.report.sections /* the run kept quiet */)
            request.report.sections = SP_SECTIONS_DEFAULT;
        /* Only text has to fit a screen. */
        if (request.format != FORMAT_TEXT && request.report.sections & SP_SECTIONS_DEFAULT)
            request.report.sections = (request.report.sections & SP_SECTIONS_ALL) | SP_SECTIONS_OF_PAGE;
        status = write_report(arguments, &request);
    }
    sp_analysis_free(&request.analysis);
    sp_analysis_free(&request.part_analysis);
    sp_trace_free(&request.part);
    sp_run_free(&run);
    return status;
}

static int report(const struct sp_arguments *arguments)
{
    if (arguments->operand_count == 1)
        return report_folder(arguments, arguments->operands[0]);
    char *scratch = sp_cli_scratch_pattern();
    if (!scratch || !mkdtemp(scratch)) {
        free(scratch);
        return sp_cli_fail("no folder can be made in TMPDIR; set it to a writable folder");
    }
    struct sp_error error;
    int status = sp_run_gather(scratch, arguments->operands, &error) ? sp_cli_fail("%s", error.text)
                                                                     : report_folder(arguments, scratch);
    sp_remove_folder(scratch);
    free(scratch);
    return status;
}

int sp_cli_print_report(const char *folder)
{
    struct sp_run run;
    struct sp_analysis analysis = {0};
    int status = sp_cli_load(&run, folder, SP_TRACE_IF_STORED);
    if (!status) {
        struct sp_report report = report_of(&run);
        struct sp_error ignored;
        report.is_sampled = sp_run_size(folder, "samples");
        if (run.traced && sp_sections_touch(report.sections, SP_SECTION_DIAGNOSIS) &&
            !diagnose(&analysis, &run, &ignored))
            report.analysis = &analysis;
        sp_report_after_run(stderr, &report, sp_trace_sections,
                            sp_run_size(folder, "trace") ? run.folder : NULL);
    }
    sp_analysis_free(&analysis);
    sp_run_free(&run);
    return status;
}

const struct sp_command sp_command_report = {
    .name = "report",
    .usage = "DIR... [--format text|json|csv|html] [OPTION]...",
    .summary = "print a stored profile as text, JSON, CSV or HTML",
    .description =
        "Prints the newest run stored in DIR, with its ranks merged. For an earlier run, give its own "
        "folder, DIR/run-N. The text is what the run printed. A run with a trace also gets a "
        "diagnosis. The folder of a sweep gives its table, or its page. Several folders are the parts of one "
        "run, from nodes that share no folder.\n"
        "A CSV file holds one table: the kernels, or the one that --table names. To get every table, "
        "give -o a folder.",
    .example = "starprof report profile\n"
               "starprof report profile --format json | jq '.kernels[0]'\n"
               "starprof report profile --format csv -o tables",
    .options =
        (const struct sp_option[]){
            {"format", 0, "FORMAT", "text, json, csv or html. Default: as FILE's name ends, else text."},
            {"output", 'o', "FILE", "Write there instead of to standard output."},
            {"sections", 0, "LIST",
             "all, default (one screen), or any of diagnosis, workers, kernels, functions, iterations, full, "
             "compact, detailed, groups, phases, transfers, pruning and environment. Default: "
             "STARPROF_REPORT, "
             "else the run's own. JSON always has all."},
            {"per-rank", 0, NULL, "A row for each rank instead of their sum."},
            {"table", 0, "NAME", "The table to write as CSV. A wrong name lists those that the run has."},
            SP_NARROWING_OPTIONS,
            {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = report,
};

#include "tool/cli/commands/export.h"

#include "core/base/clock.h"
#include "tool/analysis/sort.h"
#include "tool/cli/narrowing.h"
#include "tool/report/export/export.h"

#include <inttypes.h>
#include <string.h>

/* Graphviz is slow to lay out a larger graph, and nobody could read it. */
#define MAX_DRAWN_TASKS 5000

enum target {
    TARGET_PAJE,
    TARGET_PERFETTO,
    TARGET_CSV,
    TARGET_DOT,
    TARGET_FOLDED
};

static const struct sp_choice targets[] = {{"paje", TARGET_PAJE},     {"perfetto", TARGET_PERFETTO},
                                           {"csv", TARGET_CSV},       {"dot", TARGET_DOT},
                                           {"folded", TARGET_FOLDED}, {NULL, 0}};

struct request {
    unsigned target;
    struct sp_run run;
};

static int write_trace(FILE *stream, const void *what)
{
    static int (*const writers[])(FILE *, const struct sp_run *,
                                  struct sp_error *) = {[TARGET_PAJE] = sp_export_paje,
                                                        [TARGET_PERFETTO] = sp_export_perfetto,
                                                        [TARGET_CSV] = sp_export_task_csv,
                                                        [TARGET_FOLDED] = sp_export_folded};
    const struct request *request = what;
    const struct sp_run *run = &request->run;
    if (request->target == TARGET_DOT)
        return sp_export_dot(stream, &run->profile, &run->trace);
    struct sp_error error;
    int status = writers[request->target](stream, run, &error);
    if (status && *error.text) {
        sp_progress_end();
        sp_message("%s", error.text);
    }
    return status;
}

static int refuse_large_graph(const struct sp_run *run)
{
    return sp_cli_fail(
        "a graph holds up to %d tasks, and %s%s is a large trace, of over %" PRIu64 " records; "
        "choose a short part with --from SECONDS --to SECONDS",
        MAX_DRAWN_TASKS, run->large.is_narrowed ? "this part of " : "", run->folder, sp_most_records());
}

static int check_samples(const struct sp_run *run)
{
    if (sp_run_is_large(run) && sp_run_size(run->folder, "samples"))
        return SP_EXIT_OK;
    SP_EACH (sample, run->trace.samples.list)
        if (sample->counter == SP_COUNTER_TIME)
            return SP_EXIT_OK;
    if (run->trace.samples.counters)
        return sp_cli_fail("no sample of %s fell in the time that is measured; sample a longer run",
                           run->folder);
    if (sp_run_size(run->folder, "samples"))
        return sp_cli_fail("the samples of %s cannot be used; the notes of starprof report say why",
                           run->folder);
    return sp_cli_fail("%s has no samples; record them with: starprof run --sample -- PROGRAM", run->folder);
}

static bool is_timeline(unsigned target)
{
    return target == TARGET_PAJE || target == TARGET_PERFETTO;
}

static int check_size(const struct request *request)
{
    const struct sp_trace *trace = &request->run.trace;
    if (request->target == TARGET_FOLDED)
        return check_samples(&request->run);
    if (sp_run_is_large(&request->run) && trace->windows.count)
        return request->target == TARGET_DOT ? refuse_large_graph(&request->run) : SP_EXIT_OK;
    size_t tasks = 0;
    int64_t first_end = INT64_MAX, last_end = 0;
    SP_EACH (task, trace->tasks) {
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        tasks++;
        first_end = sp_earlier(first_end, task->end);
        last_end = sp_later(last_end, task->end);
    }
    if (!tasks && !(is_timeline(request->target) && trace->spans.count))
        return sp_cli_fail("the trace of %s has no task: none %s", request->run.folder,
                           trace->complete ? "ended inside a measuring window" : "was saved");
    if (request->target == TARGET_DOT && tasks > MAX_DRAWN_TASKS)
        return sp_cli_fail(
            "a graph holds up to %d tasks, and these are %zu, which end from %.6f to %.6f seconds; "
            "choose a part with --stage N, or with --from SECONDS --to SECONDS",
            MAX_DRAWN_TASKS, tasks, sp_seconds(first_end), sp_seconds(last_end));
    return SP_EXIT_OK;
}

/* `arguments` may narrow the run. */
static int export_run(const char *run_path, const struct sp_arguments *arguments, unsigned target,
                      const char *output)
{
    struct request request = {.target = target};
    /* A run that lacks a trace lacks samples too, and --sample is the cure for both. */
    int status = sp_cli_load_tasks(&request.run, arguments, run_path,
                                   target == TARGET_FOLDED ? SP_TRACE_IF_STORED : SP_TRACE_REQUIRED);
    /* The figures tell which memory nodes get a curve, and a rank that was killed has stored none. */
    if (!status && is_timeline(target) && request.run.large.stale.count)
        status = sp_cli_complete(&request.run);
    if (!status && request.run.traced && !request.run.trace.complete) {
        sp_message("the trace of %s is incomplete", request.run.folder);
        SP_EACH (note, request.run.profile.notes)
            sp_message("%s", *note);
    }
    status = status ? status : check_size(&request);
    status = status ? status : sp_cli_write(output, write_trace, &request);
    sp_run_free(&request.run);
    return status;
}

int sp_cli_export_paje(const char *run_path, const char *output)
{
    return export_run(run_path, &(struct sp_arguments){.command = &sp_command_export}, TARGET_PAJE, output);
}

static int export(const struct sp_arguments *arguments)
{
    /* Of the options, only the last --to that names a format. */
    struct sp_arguments format = {.command = arguments->command};
    SP_EACH (option, arguments->options) {
        if (strcmp(option->name, "to") == 0 && !sp_cli_is_instant(option->value)) {
            format.options.items = option;
            format.options.count = 1;
        }
    }
    if (!format.options.count)
        return sp_cli_misuse(arguments, "export needs --to, with one of paje, perfetto, csv, dot, folded");
    unsigned target = 0;
    int status = sp_cli_choice(&format, "to", targets, false, &target);
    return status ? status
                  : export_run(arguments->operands[0], arguments, target, sp_cli_option(arguments, "output"));
}

const struct sp_command sp_command_export = {
    .name = "export",
    .usage = "DIR --to paje|perfetto|csv|dot|folded [-o FILE] [OPTION]...",
    .summary = "write a trace for ViTE, Perfetto, a spreadsheet, Graphviz or a flame graph",
    .description =
        "Writes the trace of the newest run in DIR: as Paje for ViTE, with a colour for each kernel; as "
        "a file that Perfetto opens; as CSV, with a row for each task; or as a graph for Graphviz, of up to "
        "5,000 tasks, with the critical path in red. The run needs a trace: record it with run --trace, or "
        "import one. A run with samples, from run --sample, also gives folded stacks for flame graph tools.",
    .example = "starprof export profile --to perfetto -o timeline.json\n"
               "starprof export profile --to dot --stage 2 | dot -Tsvg >stage.svg\n"
               "starprof export profile --to folded | flamegraph.pl >flames.svg\n"
               "starprof export profile --to csv --from 1.5 --to 2",
    .options =
        (const struct sp_option[]){
            {"to", 0, "FORMAT",
             "paje, perfetto, csv, dot or folded. A second --to, with seconds, keeps only the "
             "tasks that ended by then."},
            {"output", 'o', "FILE", "Write there instead of to standard output."},
            SP_NARROWING_OPTIONS_BUT_TO,
            {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = export,
};

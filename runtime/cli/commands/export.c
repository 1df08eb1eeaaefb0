#include "cli/commands/export.h"

#include "report/export/export.h"

enum target {
    TARGET_PAJE,
    TARGET_PERFETTO,
    TARGET_CSV
};

static const struct sp_choice targets[] = {
    {"paje", TARGET_PAJE}, {"perfetto", TARGET_PERFETTO}, {"csv", TARGET_CSV}, {NULL, 0}};

struct request {
    unsigned target;
    struct sp_run run;
};

static int write_trace(FILE *stream, const void *what)
{
    static int (*const writers[])(FILE *, const struct sp_profile *,
                                  const struct sp_trace *) = {[TARGET_PAJE] = sp_export_paje,
                                                              [TARGET_PERFETTO] = sp_export_perfetto,
                                                              [TARGET_CSV] = sp_export_task_csv};
    const struct request *request = what;
    return writers[request->target](stream, &request->run.profile, &request->run.trace);
}

static bool shows_anything(const struct sp_trace *trace, unsigned target)
{
    SP_EACH (task, trace->tasks)
        if (task->kind == SP_TASK_EXECUTED)
            return true;
    return target != TARGET_CSV && trace->spans.count;
}

static int export_run(const char *run_path, unsigned target, const char *output)
{
    struct request request = {.target = target};
    int status = sp_cli_load(&request.run, run_path, SP_TRACE_REQUIRED);
    if (!status && !request.run.trace.complete) {
        sp_message("the trace of %s is incomplete", request.run.folder);
        SP_EACH (note, request.run.profile.notes)
            sp_message("%s", *note);
    }
    if (!status && !shows_anything(&request.run.trace, target))
        status = sp_cli_fail("the trace of %s has no task: none %s", request.run.folder,
                             request.run.trace.complete ? "ended inside a measuring window" : "was saved");
    if (!status)
        status = sp_cli_write(output, write_trace, &request);
    sp_run_free(&request.run);
    return status;
}

int sp_cli_export_paje(const char *run_path, const char *output)
{
    return export_run(run_path, TARGET_PAJE, output);
}

static int export(const struct sp_arguments *arguments)
{
    unsigned target = 0;
    if (!sp_cli_option(arguments, "to"))
        return sp_cli_misuse(arguments, "export needs --to, with one of paje, perfetto, csv");
    int status = sp_cli_choice(arguments, "to", targets, false, &target);
    return status ? status : export_run(arguments->operands[0], target, sp_cli_option(arguments, "output"));
}

const struct sp_command sp_command_export = {
    .name = "export",
    .usage = "DIR --to paje|perfetto|csv -o FILE",
    .summary = "write a trace for ViTE, Perfetto or a spreadsheet",
    .description =
        "Writes the trace of the newest run in DIR: as Paje for ViTE, with a colour for each kernel; as "
        "a file that Perfetto opens; or as CSV, with a row for each task. The run needs a trace: "
        "record it with run --trace, or import one.",
    .example = "starprof export profile --to perfetto -o timeline.json",
    .options =
        (const struct sp_option[]){{"to", 0, "FORMAT", "paje, perfetto or csv."},
                                   {"output", 'o', "FILE", "Write there instead of to standard output."},
                                   {0}},
    .min_operands = 1,
    .max_operands = 1,
    .run = export,
};

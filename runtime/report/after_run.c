#include "report/after_run.h"

#include "analysis/samples/naming.h"
#include "base/signals.h"
#include "base/text.h"
#include "run/load.h"

/* In memory a trace is about 20 times as large, and the rings and the report need their share of 64 MiB. */
#define MOST_TRACE_BYTES (3U << 20)

bool sp_traces_are_short(const char *folder)
{
    return sp_run_size(folder, "trace") + sp_run_size(folder, "samples") <= MOST_TRACE_BYTES;
}

/* Only the command reads samples, so a report that a rank prints itself lacks the functions. */
static void refer(FILE *stream, const struct sp_report *report, const char *folder)
{
    bool lacks_diagnosis = report->sections & SP_SECTION_DIAGNOSIS && !report->analysis;
    bool lacks_functions = report->sections & SP_SECTION_FUNCTIONS && !report->profile->hotspots.counters &&
                           sp_run_size(folder, "samples");
    char *word = lacks_diagnosis || lacks_functions ? sp_text_shell_word(folder) : NULL;
    if (word)
        fprintf(stream, "For the %s, run: starprof report %s\n",
                !lacks_diagnosis  ? "functions of this run"
                : lacks_functions ? "diagnosis of this trace, and its functions"
                                  : "diagnosis of this trace",
                word);
    free(word);
}

int sp_report_after_run(FILE *stream, struct sp_report report, const struct sp_trace *trace,
                        const char *folder)
{
    bool wants_diagnosis = report.sections & SP_SECTION_DIAGNOSIS;
    struct sp_analysis analysis = {0};
    if (wants_diagnosis && trace && !sp_analyse_with_samples(&analysis, report.profile, trace))
        report.analysis = &analysis;
    sigset_t mask = sp_write_signals_hold();
    int status = report.profile->failed ? -ENOMEM : sp_report_print(stream, &report);
    if (status == -ENOMEM)
        sp_message("there is not enough memory for the report");
    if (folder)
        refer(stream, &report, folder);
    sp_write_signals_release(&mask);
    sp_analysis_free(&analysis);
    return status;
}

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

static void refer(FILE *stream, const char *folder)
{
    char *word = sp_text_shell_word(folder);
    if (word)
        fprintf(stream, "For the diagnosis of this trace%s, run: starprof report %s\n",
                sp_run_size(folder, "samples") ? ", and its functions" : "", word);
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
    if (wants_diagnosis && !report.analysis && folder)
        refer(stream, folder);
    sp_write_signals_release(&mask);
    sp_analysis_free(&analysis);
    return status;
}

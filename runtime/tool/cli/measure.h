/* Running a program once with libstarprof preloaded, and learning which runs it stored. */
#ifndef SP_TOOL_CLI_MEASURE_H
#define SP_TOOL_CLI_MEASURE_H

#include "core/store/launcher.h"
#include "tool/adapt/target.h"
#include "tool/cli/process.h"

struct sp_measuring {
    char *const *program;
    const char *directory; /* where the runs go */
    const char *log;       /* the file for the program's output, or NULL for this process's own */
    const struct sp_setting *variables; /* that the program gets beside this process's environment */
    size_t variable_count;
    bool trace;  /* whatever STARPROF_MODE says */
    bool sample; /* which takes a trace too */
    bool fxt;
    bool cuda_times;
    bool preloads_nothing; /* for a run that is only timed */
    double time_limit;     /* see sp_process_run_timed */
    struct sp_launch launch;
    struct sp_job mark; /* under a launcher: see SP_JOURNAL_MARK_VARIABLE */
};

struct sp_measured {
    /* As waitpid has it. If the program could not be started, the exit status that a shell would give. */
    int wait_status;
    bool started;
    struct sp_process_time time;
    bool without_starpu;      /* the program ended, and none of its processes had started StarPU */
    SP_ARRAY(char *) folders; /* of the runs that were stored, oldest first; their reports are not printed */
};

/*
 * Leaves this process's environment as it was. Gives 0 however the program ends, or a negative errno if it
 * did not start. Free the outcome in either case.
 */
int sp_measure_program(struct sp_measured *outcome, const struct sp_measuring *measuring,
                       struct sp_error *error);
void sp_measured_free(struct sp_measured *outcome);

/* What the program will be measured for: its own StarPU, or else the user's choice. False if there is none.
 */
bool sp_measuring_target(struct sp_target *target, const struct sp_measuring *measuring, bool *is_chosen);

/* The folder that was given, else STARPROF_OUTPUT, else the fallback. */
const char *sp_output_directory(const char *given, const char *fallback);

#endif

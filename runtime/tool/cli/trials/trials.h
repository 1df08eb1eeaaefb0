/* What sweep and tune share: running one configuration, reading its figures, and storing them. */
#ifndef SP_TOOL_CLI_TRIALS_TRIALS_H
#define SP_TOOL_CLI_TRIALS_TRIALS_H

#include "tool/analysis/diagnosis/analysis.h"
#include "tool/cli/grid.h"
#include "tool/cli/measure.h"

#define SP_DEFAULT_SWEEPS "starprof-sweeps"

struct sp_trials {
    struct sp_sweep sweep;
    char *folder;
    struct sp_measuring measuring; /* what all runs share */
    struct sp_job series;          /* one key serves every configuration, as each has its own folder */
    int refusal;                   /* the exit status for a program that cannot be started, or 0 */
};

struct sp_attempt {
    size_t configuration, round;
    bool trace;
    bool is_bare;      /* it runs without the profiler, and so gives only its ending and its `time` */
    double time_limit; /* see sp_process_run_timed */
    const char *aside; /* a folder within the configuration's, for a run that is not of its series; or NULL */
    struct sp_setting
        variables[SP_MAX_ADDED_VARIABLES]; /* beside the configuration's; unused ones are zero */

    /* What it gave. The run and the analysis of its trace, if it has one, are valid unless the trial failed.
     */
    struct sp_trial trial;
    struct sp_process_time time;
    struct sp_run run;
    struct sp_analysis analysis;
    struct sp_shown ending; /* holds the trial's failure */
};

/* Every function that gives an int gives 0 or a negative errno. */

/* Creates the folder of the sweep. `command` is as for sp_repeating_begin. Free the trials in either case. */
int sp_trials_begin(struct sp_trials *trials, const struct sp_arguments *arguments, const char *command,
                    struct sp_error *error);
int sp_trials_record(struct sp_trials *trials, const struct sp_trial *trial, struct sp_error *error);
void sp_trials_free(struct sp_trials *trials);

/* False if STARPROF_MODE asks for statistics alone. */
bool sp_may_trace(void);

/* It has no figures if this process was asked to stop. Free the attempt in either case. */
int sp_attempt_run(struct sp_attempt *attempt, struct sp_trials *trials, struct sp_error *error);
void sp_attempt_free(struct sp_attempt *attempt);

#endif

/*
 * Comparing configurations by their runs, within a budget. Runs alternate and are compared within their
 * round, so the machine's drift meets all alike. Times are compared by their logarithms, as noise grows with
 * a time.
 */
#ifndef SP_TOOL_SEARCH_RACE_H
#define SP_TOOL_SEARCH_RACE_H

#include "core/model/moments.h"
#include "tool/model/sweep.h"
#include "tool/search/advice.h"

/* A share of the time. A smaller gain is not worth a line in a job script. */
#define SP_LEAST_GAIN 0.03

#define SP_FEWEST_ROUNDS 2 /* that win a race */
#define SP_FEWEST_PAIRS 3  /* that confirm its winner */

enum sp_purpose {
    SP_DIAGNOSING,
    SP_RACING,
    SP_PRUNING,
    SP_CONFIRMING
};

enum sp_outcome {
    SP_RAN,
    SP_FAILED, /* or it overran its limit */
    SP_OUT_OF_TIME,
    SP_INTERRUPTED
};

/* One run. Times are seconds, and a limit may be infinite. */
struct sp_lap {
    size_t configuration;
    enum sp_purpose purpose;
    double limit;             /* past which it has failed */
    double deadline;          /* by the runner's clock; there it is cut short, through no fault of its own */
    struct sp_advice *advice; /* which a diagnosis fills in */

    double time;    /* that is compared */
    double elapsed; /* of the whole command */
};

/* All that a search knows of programs. */
struct sp_runner {
    void *context;
    double (*clock)(void *context); /* seconds since the search began */
    enum sp_outcome (*run)(void *context, struct sp_lap *lap);
    void (*note_leader)(void *context); /* the sweep's tuning has another */
};

struct sp_form {
    struct sp_moments log_time, elapsed; /* of its runs, but for diagnoses */
    double diagnosed_time, diagnosed_elapsed;
    bool has_failed;
    bool is_beaten;
    size_t parent; /* the leader that it took over from */
};

struct sp_track {
    struct sp_runner runner;
    struct sp_sweep *sweep;
    SP_ARRAY(struct sp_form) forms; /* of every configuration */
    double reserve;                 /* of the budget, for the steps after this one */
    bool is_interrupted;
    bool lacked_time; /* for a step */
};

/* The time that a run of it should take. For one that has not run, that is the leader's. */
double sp_track_cost(const struct sp_track *track, size_t configuration);

/* Of the budget, less the reserve. */
double sp_track_time_left(const struct sp_track *track);

/* Fills in the lap's limits, and runs it. Gives whether it ran well. */
bool sp_track_run(struct sp_track *track, struct sp_lap *lap);

struct sp_entrant {
    size_t configuration;
    struct sp_moments behind; /* its logarithm less the holder's, in each round */
    double latest;            /* its logarithm in this round */
    bool is_dropped;
};

enum sp_race_end {
    SP_RACE_WON,  /* by an entrant */
    SP_RACE_HELD, /* every entrant is dropped */
    SP_RACE_VOID  /* the holder failed, or time ran out */
};

/* `winner` is a place among the entrants. A win may be chance: only sp_confirm proves one. */
enum sp_race_end sp_race(struct sp_track *track, enum sp_purpose purpose, size_t holder,
                         struct sp_entrant *entrants, size_t count, size_t *winner);

/* Runs the leader and the original afresh, and fills in the tuning's times, its interval and its proof. */
void sp_confirm(struct sp_track *track);

#endif

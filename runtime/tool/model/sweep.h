/* A sweep as plain data: the values to try, and what each run gave. A zeroed one is empty. */
#ifndef SP_TOOL_MODEL_SWEEP_H
#define SP_TOOL_MODEL_SWEEP_H

#include "core/model/profile.h"
#include "tool/model/tuning.h"

#define SP_MAX_GIVEN_SETTINGS 16 /* by the user */
#define SP_MAX_SWEPT_SETTINGS 48 /* with those that a search adds */
#define SP_MAX_CONFIGURATIONS 10000

/* One run of one configuration. Times are seconds, and NAN if unknown. */
struct sp_trial {
    size_t configuration;
    const char *failure; /* in a few words, or NULL */
    double wall, makespan;
    const char *loss; /* the kind of the first finding, or NULL */
    double loss_cost;
};

/* A configuration that a search has chosen. */
struct sp_candidate {
    uint32_t
        values[SP_MAX_SWEPT_SETTINGS]; /* each setting's value by its place, plus one; 0 leaves it alone */
    const char *reason;                /* why it is tried, in a word or two */
};

struct sp_sweep {
    struct sp_names settings;                      /* their names */
    struct sp_names values[SP_MAX_SWEPT_SETTINGS]; /* of each setting; at least one */
    size_t repeats;
    SP_ARRAY(struct sp_trial) trials;
    struct sp_names texts; /* of the trials, the candidates and the tuning */

    /* A search runs only its candidates, in place of every combination. The first is the original. */
    bool is_search;
    SP_ARRAY(struct sp_candidate) candidates;
    struct sp_tuning tuning;
};

/* Gives 0, -ENOMEM, or -E2BIG past a limit. A value that the setting has already is not added again. */
int sp_sweep_add_value(struct sp_sweep *sweep, const char *name, const char *value);

/* Copies the trial's texts. Gives 0 or -ENOMEM. */
int sp_sweep_add_trial(struct sp_sweep *sweep, const struct sp_trial *trial);

/*
 * Finds the search's configuration with these values and no other, or adds it. Of two values for one name the
 * last counts, and "" is none. Gives 0, -ENOMEM or -E2BIG.
 */
int sp_sweep_add_candidate(struct sp_sweep *sweep, const struct sp_setting *settings, size_t count,
                           const char *reason, size_t *configuration);

/* Replaces the text, unless it is NULL, by a copy that the sweep owns. Gives 0 or -ENOMEM. */
int sp_sweep_keep_text(struct sp_sweep *sweep, const char **text);

/*
 * The combinations of values, numbered from 0 with the last setting changing fastest; or a search's
 * candidates. A setting that a candidate leaves alone has the value "".
 */
size_t sp_sweep_configurations(const struct sp_sweep *sweep);
const char *sp_sweep_value(const struct sp_sweep *sweep, size_t configuration, size_t setting);

/* "NB=128 STARPU_SCHED=lws", quoted as a shell needs it. NULL without memory. */
char *sp_sweep_label(const struct sp_sweep *sweep, size_t configuration);

/* The same without the settings whose places are among these bits. */
char *sp_sweep_label_without(const struct sp_sweep *sweep, size_t configuration, uint64_t ignored);

void sp_sweep_free(struct sp_sweep *sweep);

#endif

/* A sweep as plain data: the values to try, and what each run gave. A zeroed one is empty. */
#ifndef SP_TOOL_MODEL_SWEEP_H
#define SP_TOOL_MODEL_SWEEP_H

#include "core/base/names.h"

#define SP_MAX_SWEPT_SETTINGS 16
#define SP_MAX_CONFIGURATIONS 10000

/* One run of one configuration. Times are seconds, and NAN if unknown. */
struct sp_trial {
    size_t configuration;
    const char *failure; /* in a few words, or NULL */
    double wall, makespan;
    const char *loss; /* the kind of the first finding, or NULL */
    double loss_cost;
};

struct sp_sweep {
    struct sp_names settings;                      /* their names */
    struct sp_names values[SP_MAX_SWEPT_SETTINGS]; /* of each setting; at least one */
    size_t repeats;
    SP_ARRAY(struct sp_trial) trials;
    struct sp_names texts; /* of the trials */
};

/* Gives 0, -ENOMEM, or -E2BIG past a limit. A value that the setting has already is not added again. */
int sp_sweep_add_value(struct sp_sweep *sweep, const char *name, const char *value);

/* Copies the trial's texts. Gives 0 or -ENOMEM. */
int sp_sweep_add_trial(struct sp_sweep *sweep, const struct sp_trial *trial);

/* The combinations of values. They are numbered from 0, with the last setting changing fastest. */
size_t sp_sweep_configurations(const struct sp_sweep *sweep);
const char *sp_sweep_value(const struct sp_sweep *sweep, size_t configuration, size_t setting);

/* "NB=128 STARPU_SCHED=lws", quoted as a shell needs it. NULL without memory. */
char *sp_sweep_label(const struct sp_sweep *sweep, size_t configuration);

void sp_sweep_free(struct sp_sweep *sweep);

#endif

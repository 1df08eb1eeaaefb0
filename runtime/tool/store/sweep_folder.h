/*
 * Where sweeps are stored: DIR/sweep-N, with a folder of runs for each configuration. Its file sweep.jsonl
 * has the settings in its first line, and gains a line with each run, so a killed sweep keeps what it has.
 *
 * Every function that gives an int gives 0 or a negative errno.
 */
#ifndef SP_TOOL_STORE_SWEEP_FOLDER_H
#define SP_TOOL_STORE_SWEEP_FOLDER_H

#include "core/base/message.h"
#include "tool/model/sweep.h"

#include <jansson.h>

/* Starts DIR's next sweep, and gives its folder, to be freed in either case. */
int sp_sweep_create(char **folder, const char *directory, const struct sp_sweep *sweep,
                    struct sp_error *error);
int sp_sweep_append(const char *folder, const struct sp_trial *trial, struct sp_error *error);

/* A search stores each candidate before its runs, and its tuning whenever that changes. */
int sp_sweep_append_candidate(const char *folder, const struct sp_sweep *sweep, size_t configuration,
                              struct sp_error *error);
int sp_sweep_append_tuning(const char *folder, const struct sp_tuning *tuning, struct sp_error *error);

/* A configuration's names and values as an object. NULL without memory. */
json_t *sp_sweep_settings_json(const struct sp_sweep *sweep, size_t configuration);

/*
 * The sweep that a path stands for: a sweep's own folder, or the newest in DIR. NULL if there is none.
 * `count` gets the number of sweeps that there were to choose from.
 */
char *sp_sweep_find(const char *path, size_t *count);

/* Passes over a last line that is cut short. Free the sweep in either case. */
int sp_sweep_read(struct sp_sweep *sweep, const char *folder, struct sp_error *error);

/* The paths of a configuration's runs, and of what the program printed in a round. NULL without memory. */
char *sp_sweep_runs_folder(const char *folder, size_t configuration);
char *sp_sweep_log(const char *folder, size_t configuration, size_t round);

#endif

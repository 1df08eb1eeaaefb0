/* A series: the runs of one folder that repeat one command. Each has the series' key in a file. */
#ifndef SP_TOOL_STORE_SERIES_H
#define SP_TOOL_STORE_SERIES_H

#include "core/store/folder.h"

#define SP_MAX_REPEATS 10000

/* Makes the run a member. `failed` says that its program did not exit with 0. Gives 0 or a negative errno. */
int sp_series_mark(const char *folder, const struct sp_job *series, bool failed);

struct sp_series_member {
    char *folder;
    bool failed;
    struct sp_job series; /* the configurations of one sweep have the same */
};

typedef SP_ARRAY(struct sp_series_member) sp_series;

/*
 * The series that DIR's newest run belongs to, oldest first. It stays empty if that run stands alone, or the
 * path is no folder of runs. Gives 0 or -ENOMEM. Free it in either case.
 */
int sp_series_find(sp_series *series, const char *directory);
void sp_series_free(sp_series *series);

#endif

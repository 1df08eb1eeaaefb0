/*
 * Where runs are stored: DIR/run-N/rank-R.json, with N counting up. See docs/format.md.
 *
 * A run folder appears in one step, with the key of its job in a file. A rank joins the first folder of its
 * job in which it can create its own file, or else starts the next. So ranks agree without talking, the k-th
 * processes of all ranks meet in one folder, and nothing is overwritten but a place that was offered.
 *
 * A job's first rank leaves the link DIR/.jobs/KEY, whose text is a number that no run of the job is below.
 * So the other ranks read nothing of the runs that were there before the job.
 */
#ifndef SP_CORE_STORE_FOLDER_H
#define SP_CORE_STORE_FOLDER_H

#include "core/model/profile.h"

typedef SP_ARRAY(int) sp_numbers;

/* The path of a rank's file, whose extension is "json" or "trace". NULL without memory. */
char *sp_folder_file(const char *folder, int rank, const char *extension);

/* The path of DIR's run of that number. NULL without memory. */
char *sp_folder_of_run(const char *directory, int number);

/* The N of a path that ends in run-N, or -1. */
int sp_folder_number(const char *folder);

/* The numbers of DIR's runs or sweeps, and the ranks with such a file in a run, ascending. 0 or -errno. */
int sp_folder_list_runs(const char *directory, sp_numbers *numbers);
int sp_folder_list_sweeps(const char *directory, sp_numbers *numbers);
int sp_folder_list_ranks(const char *folder, const char *extension, sp_numbers *ranks);

/* Creates the folder and its parents, unless they exist. Gives 0 or a negative errno. */
int sp_folder_create(const char *path);

/* A job's key is 16 hexadecimal digits. */
struct sp_job {
    char key[17];
    bool is_shared; /* by other processes, which may have started its run */
};

/* The key that stands for a text that only the job's processes know, and one that no other process has. */
struct sp_job sp_job_from_text(const char *text);
struct sp_job sp_job_unique(void);

/* The job of a run folder. Its key is empty if the folder names none. */
struct sp_job sp_folder_job(const char *folder);

struct sp_claim {
    char *folder; /* an absolute path, to be freed */
    char run[32]; /* the run's identity: the job's key, and the run's number among the job's own */
};

/* Reserves the rank's file, empty, in a run of that job under DIR. Gives 0 or a negative errno. */
int sp_folder_claim(const char *directory, const struct sp_job *job, int rank, struct sp_claim *claim);

/*
 * Offers the rank's place to its next process, if that runs another program: a script's helper that measured
 * nothing must not push the solver into the next run. Withdrawing gives -ENOENT if the place has been taken.
 */
void sp_folder_offer(const char *folder, int rank);
int sp_folder_withdraw(const char *folder, int rank);

/* Replaces the rank's profile in one step, or leaves it as it was. Gives 0 or a negative errno. */
int sp_folder_save(const char *folder, int rank, const struct sp_profile *profile);

#endif

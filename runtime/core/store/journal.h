/*
 * How the processes under `starprof run` tell it what they did: each appends records to a file that a private
 * variable names. A record is a letter, a path and a NUL.
 */
#ifndef SP_CORE_STORE_JOURNAL_H
#define SP_CORE_STORE_JOURNAL_H

/* The file's path. */
#define SP_JOURNAL_VARIABLE "SP_RUN_JOURNAL"

/* Set if `starprof run` will print the report of what is stored. */
#define SP_JOURNAL_PRINTS_VARIABLE "SP_RUN_PRINTS"

/*
 * Under a launcher, a name that only this rank's command has. A process makes an empty folder of that name in
 * its run's SP_RUNNING_FOLDER, and the command removes it when the program has ended.
 */
#define SP_JOURNAL_MARK_VARIABLE "SP_RUN_MARK"
#define SP_RUNNING_FOLDER "running"

/* Set if FxT is to write its raw trace into the run folder. */
#define SP_JOURNAL_FXT_VARIABLE "SP_RUN_FXT"

/* Why no build could be had for the program's StarPU: two sentences, the cause and the cure. */
#define SP_JOURNAL_UNADAPTED_VARIABLE "SP_RUN_UNADAPTED"

enum sp_journal_record {
    /* With a run folder. */
    SP_JOURNAL_STORING = 's',
    SP_JOURNAL_FAILED = 'f', /* to store its profile, so it prints its own report; the folder may be empty */

    /* With a rank's profile. */
    SP_JOURNAL_COMPLETE = 'c', /* it is stored as such, though StarPU may yet start again */
    SP_JOURNAL_EXITING = 'e'
};

#define SP_DEFAULT_OUTPUT "starprof-profiles"

#endif

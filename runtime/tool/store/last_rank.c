/* A command takes its turn by renaming the folder of marks, which only one can do. */
#include "tool/store/last_rank.h"

#include "core/base/text.h"
#include "core/store/journal.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REPORTING_FOLDER "reporting"

enum {
    LOOK_MS = 50,
    RANKS_MS = 1000,
    RANKS_IN_HASTE_MS = 100,
    REPORT_MS = 10000
};

static DIR *open_marks(int run, const char *name)
{
    int folder = openat(run, name, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return folder < 0 ? NULL : fdopendir(folder);
}

static const char *next_mark(DIR *marks)
{
    const struct dirent *entry = readdir(marks);
    while (entry && *entry->d_name == '.')
        entry = readdir(marks);
    return entry ? entry->d_name : NULL;
}

/* Gives false if another command has taken the turn. */
static bool remove_mark(int run, const char *mark, bool *is_last)
{
    DIR *marks = open_marks(run, SP_RUNNING_FOLDER);
    if (!marks)
        return false;
    bool is_removed = unlinkat(dirfd(marks), mark, AT_REMOVEDIR) == 0;
    *is_last = is_removed && !next_mark(marks);
    closedir(marks);
    return is_removed;
}

static void wait_until_gone(int run, const char *name, int milliseconds)
{
    for (int waited = 0; waited < milliseconds && faccessat(run, name, F_OK, 0) == 0; waited += LOOK_MS)
        usleep(1000 * LOOK_MS);
}

/* Slurm's PMIx kills the whole step, this command too, one second after one of its ranks has died. */
static bool is_doomed(void)
{
    static const char of_slurm[] = "slurm.pmix.";
    const char *name = getenv("PMIX_NAMESPACE");
    return name && strncmp(name, of_slurm, strlen(of_slurm)) == 0;
}

enum sp_turn sp_last_rank_take_turn(const char *folder, const char *mark, bool has_failed, bool was_stopped)
{
    int run = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (run < 0)
        return SP_TURN_NONE;
    bool is_last = false;
    bool may_print = remove_mark(run, mark, &is_last) && (is_last || has_failed);
    if (may_print && !is_last)
        wait_until_gone(run, SP_RUNNING_FOLDER, !was_stopped && is_doomed() ? RANKS_IN_HASTE_MS : RANKS_MS);
    enum sp_turn turn = SP_TURN_NONE;
    if (may_print && renameat(run, SP_RUNNING_FOLDER, run, REPORTING_FOLDER) == 0)
        turn = is_last ? SP_TURN_LAST : SP_TURN_EARLY;
    else if (has_failed)
        wait_until_gone(run, REPORTING_FOLDER, REPORT_MS);
    close(run);
    return turn;
}

void sp_last_rank_end_turn(const char *folder)
{
    char *path = sp_text_format("%s/" REPORTING_FOLDER, folder);
    DIR *marks = path ? open_marks(AT_FDCWD, path) : NULL;
    if (marks) {
        for (const char *mark; (mark = next_mark(marks));)
            unlinkat(dirfd(marks), mark, AT_REMOVEDIR);
        closedir(marks);
        rmdir(path);
    }
    free(path);
}

/* A command takes its turn by renaming the folder of marks, which only one can do. */
#include "tool/store/last_rank.h"

#include "core/base/text.h"
#include "core/store/journal.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define REPORTING_FOLDER "reporting"

enum {
    LOOKS_A_SECOND = 20,
    SECONDS_FOR_RANKS = 1,
    SECONDS_FOR_REPORT = 10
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

static void wait_until_gone(int run, const char *name, int seconds)
{
    for (int looks = 0; looks < seconds * LOOKS_A_SECOND && faccessat(run, name, F_OK, 0) == 0; looks++)
        usleep(1000000 / LOOKS_A_SECOND);
}

enum sp_turn sp_last_rank_take_turn(const char *folder, const char *mark, bool has_failed)
{
    int run = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (run < 0)
        return SP_TURN_NONE;
    bool is_last = false;
    bool may_print = remove_mark(run, mark, &is_last) && (is_last || has_failed);
    if (may_print && !is_last)
        wait_until_gone(run, SP_RUNNING_FOLDER, SECONDS_FOR_RANKS);
    enum sp_turn turn = SP_TURN_NONE;
    if (may_print && renameat(run, SP_RUNNING_FOLDER, run, REPORTING_FOLDER) == 0)
        turn = is_last ? SP_TURN_LAST : SP_TURN_EARLY;
    else if (has_failed)
        wait_until_gone(run, REPORTING_FOLDER, SECONDS_FOR_REPORT);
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

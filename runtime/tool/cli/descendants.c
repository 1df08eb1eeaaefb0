#include "tool/cli/descendants.h"

#include "core/base/array.h"
#include "core/base/clock.h"

#include <dirent.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

/* Seconds. Open MPI takes one to end its ranks. A process that hangs in a driver may outlast SIGKILL. */
#define GRACE 3.0
#define PATIENCE 10.0

typedef SP_ARRAY(pid_t) process_list;

static process_list spared;

/* 0 if the process is gone. */
static pid_t parent_of(pid_t process)
{
    char text[512];
    snprintf(text, sizeof text, "/proc/%d/stat", process);
    FILE *file = fopen(text, "re");
    if (!file)
        return 0;
    text[fread(text, 1, sizeof text - 1, file)] = '\0';
    fclose(file);
    /* The name, in brackets, may hold any character. The state follows it, and then the parent. */
    const char *end = strrchr(text, ')');
    return end && strlen(end) > strlen(") S ") ? (pid_t)strtol(end + strlen(") S "), NULL, 10) : 0;
}

static bool is_descendant(pid_t process)
{
    for (; process > 1; process = parent_of(process)) {
        SP_EACH (child, spared)
            if (*child == process)
                return false;
        if (parent_of(process) == getpid())
            return true;
    }
    return false;
}

static process_list list_descendants(void)
{
    process_list found = {0};
    DIR *processes = opendir("/proc");
    for (struct dirent *entry; processes && (entry = readdir(processes));) {
        pid_t process = (pid_t)strtol(entry->d_name, NULL, 10);
        if (is_descendant(process) && !sp_array_extend(&found, found.count + 1))
            found.items[found.count - 1] = process;
    }
    if (processes)
        closedir(processes);
    return found;
}

void sp_descendants_adopt(void)
{
    static bool has_adopted;
    if (has_adopted)
        return;
    has_adopted = true;
    spared = list_descendants();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

/* Gives their number. The signal 0 only reaps. */
static size_t signal_descendants(int number)
{
    process_list found = list_descendants();
    size_t count = found.count;
    SP_EACH (process, found) {
        kill(*process, number);
        waitpid(*process, NULL, WNOHANG);
    }
    sp_array_free(&found);
    return count;
}

void sp_descendants_end(void)
{
    int64_t begun = sp_clock_ns();
    double waited = 0;
    for (int number = SIGTERM; signal_descendants(number) && waited < PATIENCE;) {
        nanosleep(&(struct timespec){.tv_nsec = 10000000}, NULL);
        waited = sp_seconds(sp_clock_ns() - begun);
        number = waited < GRACE ? 0 : SIGKILL;
    }
}

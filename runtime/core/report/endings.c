/* The ranks that died, and the one among them whose death the others followed. */
#include "core/report/sections.h"

#include "core/account/ending.h"

#include <signal.h>
#include <string.h>

/* strsignal follows the locale, and sigabbrev_np needs glibc 2.32. */
static struct sp_shown signal_name(int number)
{
#define NAMED(name) [name] = #name
    static const char *const names[] = {
        NAMED(SIGHUP),  NAMED(SIGINT),  NAMED(SIGQUIT), NAMED(SIGILL),  NAMED(SIGTRAP), NAMED(SIGABRT),
        NAMED(SIGBUS),  NAMED(SIGFPE),  NAMED(SIGKILL), NAMED(SIGUSR1), NAMED(SIGSEGV), NAMED(SIGUSR2),
        NAMED(SIGPIPE), NAMED(SIGALRM), NAMED(SIGTERM), NAMED(SIGXCPU), NAMED(SIGXFSZ), NAMED(SIGSYS)};
    struct sp_shown name;
    if ((size_t)number < SP_LENGTH(names) && names[number])
        snprintf(name.text, sizeof name.text, "%s", names[number]);
    else
        snprintf(name.text, sizeof name.text, "signal %d", number);
    return name;
}

static void describe_cause(char *text, size_t size, const struct sp_rank *rank)
{
    if (rank->signal > 0)
        snprintf(text, size, "was killed by %s", signal_name(rank->signal).text);
    else if (sp_ending_signal(rank))
        snprintf(text, size, "exited with status %d (a shell's for %s)", rank->exit_status,
                 signal_name(sp_ending_signal(rank)).text);
    else
        snprintf(text, size, "exited with status %d", rank->exit_status);
}

/* Which of the process's threads caused a crash is not known. */
static void describe_tasks(char *text, size_t size, const struct sp_totals *totals, int rank)
{
    const struct sp_running_task *longest = NULL;
    size_t count = 0;
    SP_EACH (task, totals->running)
        if ((*task)->rank == rank && !count++)
            longest = *task;
    if (!longest) {
        snprintf(text, size, " while no task was running");
        return;
    }
    int used = snprintf(text, size, " while it ran %.128s", longest->kernel ? longest->kernel : "a kernel");
    if (longest->name)
        used += snprintf(text + used, size - (size_t)used, " (task %.128s)", longest->name);
    if (count > 1)
        snprintf(text + used, size - (size_t)used, " and %zu more task%s", count - 1, count > 2 ? "s" : "");
}

/* A request to stop the job reaches every rank. One that a single rank got may have been for it alone. */
static bool was_job_stopped(const struct sp_profile *profile, const struct sp_rank *first)
{
    size_t stopped = 0;
    size_t unfinished = 0;
    SP_EACH (rank, profile->ranks) {
        stopped += sp_ending_of(rank) == SP_ENDING_STOPPED;
        unfinished += !rank->complete;
    }
    return sp_ending_of(first) == SP_ENDING_STOPPED && (stopped > 1 || unfinished <= 1);
}

/* `named` is the rank that was named before, or NULL. */
static void remark_on_other_ranks(struct sp_tables *tables, const struct sp_profile *profile,
                                  const struct sp_rank *named)
{
    size_t counts[SP_ENDING_UNKNOWN + 1] = {0};
    const struct sp_rank *silent = NULL;
    SP_EACH (rank, profile->ranks) {
        if (rank == named || rank->complete)
            continue;
        counts[sp_ending_of(rank)]++;
        if (sp_ending_of(rank) == SP_ENDING_UNKNOWN && (!silent || rank->stored_at < silent->stored_at))
            silent = rank;
    }
    if (!named && !silent)
        return;
    static const char *const words[] = {"killed", "aborted", "exited with an error", "stopped",
                                        "with no record of an end"};
    char text[256] = "";
    size_t used = 0;
    for (enum sp_ending ending = 0; ending <= SP_ENDING_UNKNOWN; ending++)
        if (counts[ending])
            used += (size_t)snprintf(text + used, sizeof text - used, "%s%zu %s", used ? ", " : "",
                                     counts[ending], words[ending]);
    const char *ranks = named ? "Other ranks" : "Ranks";
    /* A rank that aborts or exits may do so because a silent one has died. */
    bool is_cause_known = named && sp_ending_signal(named) && sp_ending_of(named) != SP_ENDING_ABORTED;
    if (silent && silent->host && !is_cause_known)
        sp_tables_remark(tables, "%s: %s (%srank %d on %s).", ranks, text,
                         counts[SP_ENDING_UNKNOWN] > 1 ? "silent the longest: " : "", silent->rank,
                         silent->host);
    else if (used)
        sp_tables_remark(tables, "%s: %s.", ranks, text);
}

/* Nothing tells which rank a request to stop reached first, or why it was made. */
static void remark_on_stop(struct sp_tables *tables, const struct sp_section_input *input,
                           const struct sp_rank *first)
{
    int number = sp_ending_signal(first);
    const char *reason = "";
    if (number == SIGTERM && first->job)
        reason = ", as when it is cancelled or meets its time limit";
    sp_tables_remark(tables, "The %s was stopped by %s%s.", first->job ? "job" : "run",
                     signal_name(number).text, reason);
    double idle = INFINITY;
    SP_EACH (rank, input->profile->ranks)
        idle = fmin(idle, rank->after_tasks);
    const double telling = 0.25; /* of the wall time */
    if (isfinite(idle) && idle > fmax(telling * input->totals->wall, 1) && !input->totals->running.count)
        sp_tables_remark(tables, "No task had run in its last %s.", sp_shown(SP_UNIT_SECONDS, idle).text);
}

void sp_remark_on_endings(struct sp_tables *tables, const struct sp_section_input *input)
{
    const struct sp_rank *first = sp_first_dead_rank(input->profile);
    if (!first)
        return;
    if (was_job_stopped(input->profile, first)) {
        remark_on_stop(tables, input, first);
        remark_on_other_ranks(tables, input->profile, NULL);
        return;
    }
    char who[32] = "The program";
    if (input->several_ranks)
        snprintf(who, sizeof who, "Rank %d", first->rank);
    char cause[128];
    describe_cause(cause, sizeof cause, first);
    char tasks[384] = "";
    if (sp_profile_find_worker(input->profile, first->rank, 0))
        describe_tasks(tasks, sizeof tasks, input->totals, first->rank);
    const char *hint = "";
    if (sp_ending_signal(first) == SIGKILL)
        hint = " The system sends that signal when memory runs out; so do launchers and batch systems, to "
               "end a job.";
    sp_tables_remark(tables, "%s on %s %s%s.%s", who, first->host ? first->host : "its host", cause, tasks,
                     hint);
    const double noticeable = 0.05; /* of its wall time */
    double unstored = first->ended_at - first->stored_at;
    if (!first->traced && unstored > noticeable * first->wall)
        sp_tables_remark(tables, "Its figures lack its last %s.", sp_shown(SP_UNIT_SECONDS, unstored).text);
    remark_on_other_ranks(tables, input->profile, first);
}

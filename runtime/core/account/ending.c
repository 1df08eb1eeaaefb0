#include "core/account/ending.h"

#include <math.h>
#include <signal.h>

enum {
    SHELL_SIGNALS = 128 /* a shell's status for a child that a signal ended is this plus the signal */
};

int sp_ending_signal(const struct sp_rank *rank)
{
    int of_shell = rank->exit_status - SHELL_SIGNALS;
    return rank->signal > 0 ? rank->signal : of_shell > 0 && of_shell <= SIGSYS ? of_shell : 0;
}

enum sp_ending sp_ending_of(const struct sp_rank *rank)
{
    int number = sp_ending_signal(rank);
    if (number == SIGTERM || number == SIGINT || number == SIGHUP)
        return SP_ENDING_STOPPED;
    if (number)
        return number == SIGABRT ? SP_ENDING_ABORTED : SP_ENDING_KILLED;
    return rank->exit_status > 0 ? SP_ENDING_EXITED : SP_ENDING_UNKNOWN;
}

static bool ended_sooner(const struct sp_rank *rank, const struct sp_rank *other)
{
    if (sp_ending_of(rank) != sp_ending_of(other))
        return sp_ending_of(rank) < sp_ending_of(other);
    return rank->ended_at < other->ended_at;
}

const struct sp_rank *sp_first_dead_rank(const struct sp_profile *profile)
{
    /* A failure after all work is done is no death. */
    bool is_broken_off = profile->running.count;
    SP_EACH (rank, profile->ranks)
        is_broken_off |= !rank->complete;
    const struct sp_rank *first = NULL;
    SP_EACH (rank, profile->ranks)
        if (is_broken_off && sp_ending_of(rank) != SP_ENDING_UNKNOWN && (!first || ended_sooner(rank, first)))
            first = rank;
    return first;
}

double sp_wall_until_stopped(const struct sp_profile *profile)
{
    const struct sp_rank *first = sp_first_dead_rank(profile);
    if (!first || sp_ending_of(first) != SP_ENDING_STOPPED ||
        profile->ranks.count < (size_t)profile->world_size)
        return NAN;
    double shortest = INFINITY;
    double longest = 0;
    double stalled = 0;
    SP_EACH (rank, profile->ranks) {
        /* A trace that was cut short has replaced some of the rank's figures, and not those of its idle time.
         */
        if (rank->complete || rank->traced || isnan(rank->before_tasks + rank->after_tasks))
            return NAN;
        shortest = fmin(shortest, rank->wall);
        longest = fmax(longest, rank->wall);
        stalled = fmax(stalled, rank->after_tasks);
    }
    SP_EACH (task, profile->running)
        stalled = fmax(stalled, task->time);
    /* A rank whose profile is much older than the others' may have died unseen. */
    const double small_share = 0.25;
    return fmax(stalled, longest - shortest) < small_share * longest ? shortest : NAN;
}

/* What a run that has not ended was doing when its profile was last stored. */
#include "core/account/ending.h"
#include "core/base/clock.h"
#include "core/report/sections.h"

#include <inttypes.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

enum {
    LISTED_TASKS = 16,
    FRESH_S = 5,  /* a process stores its profile every second or two */
    SILENT_S = 60 /* leaves room for the clocks of two hosts to differ */
};

enum liveness {
    RUNS,
    GONE,
    RECENT,
    SILENT,
    LIVENESSES
};

static const struct sp_column columns[] = {
    {"rank", "rank", SP_UNIT_COUNT}, {NULL, "worker", SP_UNIT_COUNT},
    {"worker", NULL, SP_UNIT_TEXT},  {"kernel", "kernel", SP_UNIT_TEXT},
    {"task", "name", SP_UNIT_TEXT},  {"so far", "time_s", SP_UNIT_SECONDS},
};

static bool has_not_ended(const struct sp_totals *totals)
{
    return totals->running.count || totals->waiting_tasks >= 0;
}

void sp_remark_on_running(struct sp_tables *tables, const struct sp_section_input *input)
{
    const struct sp_totals *totals = input->totals;
    const struct sp_rank *dead = sp_first_dead_rank(input->profile);
    if (!has_not_ended(totals) || (dead && sp_ending_of(dead) != SP_ENDING_STOPPED))
        return;
    const char *opening = dead ? "" : "The run has not ended. ";
    char waiting[64] = "";
    if (totals->waiting_tasks >= 0)
        snprintf(waiting, sizeof waiting, ", and %" PRId64 " %s waiting", totals->waiting_tasks,
                 totals->waiting_tasks == 1 ? "was" : "were");
    if (!totals->running.count) {
        sp_tables_remark(tables, "%sNo task was running%s.", opening, waiting);
        return;
    }
    const struct sp_running_task *longest = totals->running.items[0];
    bool one = totals->running.count == 1;
    sp_tables_remark(tables, "%s%zu %s running (%s%s for %s)%s.", opening, totals->running.count,
                     one ? "task was" : "tasks were",
                     one ? "" : "the longest: ", longest->kernel ? longest->kernel : "a kernel",
                     sp_shown(SP_UNIT_SECONDS, longest->time).text, waiting);
}

static void add_tasks(struct sp_tables *tables, const struct sp_section_input *input)
{
    size_t count = input->totals->running.count;
    size_t most = sp_most_rows(input, LISTED_TASKS);
    size_t listed = count < most ? count : most;
    for (size_t i = 0; i < listed; i++) {
        const struct sp_running_task *task = input->totals->running.items[i];
        const struct sp_worker *worker = sp_profile_find_worker(input->profile, task->rank, task->worker);
        sp_cell_rank(tables, input, task->rank);
        sp_cell_index(tables, task->worker);
        sp_cell_text(tables, worker ? sp_worker_name(input->profile, worker).text : NULL);
        sp_cell_text(tables, task->kernel);
        sp_cell_text(tables, task->name);
        sp_cell_number(tables, task->time);
    }
    if (listed < count)
        sp_tables_remark(tables, "%zu more had run for %s or less. JSON and CSV list them all.",
                         count - listed,
                         sp_shown(SP_UNIT_SECONDS, input->totals->running.items[listed]->time).text);
}

/* In a distributed run that hangs, these wait for another rank. */
static void remark_on_stalled_ranks(struct sp_tables *tables, const struct sp_section_input *input)
{
    struct sp_map busy = {0};
    SP_EACH (task, input->profile->running)
        tables->failed |= sp_map_put(&busy, (uint32_t)task->rank, 0) != 0;
    size_t count = 0;
    const struct sp_rank *first = NULL;
    SP_EACH (rank, input->profile->ranks)
        if (rank->waiting_tasks > 0 && sp_map_get(&busy, (uint32_t)rank->rank) == SP_NONE && !count++)
            first = rank;
    sp_map_free(&busy);
    if (count == 1)
        sp_tables_remark(tables, "Rank %d had tasks waiting and none running.", first->rank);
    else if (count)
        sp_tables_remark(tables, "%zu ranks, such as rank %d, had tasks waiting and none running.", count,
                         first->rank);
}

/* A killed process keeps its number until its parent collects it. A main thread that has exited alone is such
 * a zombie too. */
static bool is_gone(int pid)
{
    if (kill(pid, 0))
        return errno == ESRCH;
    char line[256];
    snprintf(line, sizeof line, "/proc/%d/status", pid);
    FILE *status = fopen(line, "re");
    if (!status)
        return false;
    bool is_zombie = false, has_one_thread = false;
    while (fgets(line, sizeof line, status)) {
        is_zombie |= strncmp(line, "State:\tZ", strlen("State:\tZ")) == 0;
        has_one_thread |= strcmp(line, "Threads:\t1\n") == 0;
    }
    fclose(status);
    return is_zombie && has_one_thread;
}

static enum liveness liveness_of(const struct sp_rank *rank, const char *this_host, double now)
{
    if (rank->pid > 0 && rank->host && strcmp(rank->host, this_host) == 0) {
        if (is_gone(rank->pid))
            return GONE;
        /* Another process may have taken the number, but would not keep this profile fresh. */
        if (now - rank->stored_at < FRESH_S)
            return RUNS;
    }
    return now - rank->stored_at < SILENT_S ? RECENT : SILENT;
}

static void remark_on_process(struct sp_tables *tables, const struct sp_section_input *input,
                              const struct sp_rank *rank, enum liveness liveness, size_t others, double now)
{
    static const char *const endings[LIVENESSES] = {", and still runs", ", and is gone", "",
                                                    ", and has since been killed or suspended"};
    char when[64] = "long ago", who[48] = "Process", pid[16] = "", more[96] = "";
    struct tm day;
    if (liveness == RUNS || liveness == RECENT)
        snprintf(when, sizeof when, "%s ago", sp_shown(SP_UNIT_SECONDS, fmax(now - rank->stored_at, 0)).text);
    else if (rank->stored_at < 0x1p40 && gmtime_r(&(time_t){(time_t)rank->stored_at}, &day))
        strftime(when, sizeof when, "at %F %T UTC", &day);
    if (input->several_ranks)
        snprintf(who, sizeof who, "Rank %d, process", rank->rank);
    if (rank->pid > 0)
        snprintf(pid, sizeof pid, " %d", rank->pid);
    if (others)
        snprintf(more, sizeof more, " The same holds for %zu more rank%s.", others, others == 1 ? "" : "s");
    sp_tables_remark(tables, "%s%s on %s%s stored this %s%s.%s", who, pid,
                     rank->host ? rank->host : "its host", input->several_ranks ? "," : "", when,
                     endings[liveness], more);
}

/* One sentence for each state, on the rank whose profile is the oldest. */
static void remark_on_processes(struct sp_tables *tables, const struct sp_section_input *input)
{
    char this_host[256] = "";
    gethostname(this_host, sizeof this_host - 1);
    struct timespec clock;
    clock_gettime(CLOCK_REALTIME, &clock);
    double now = sp_seconds(sp_timespec_ns(clock));

    const struct sp_rank *oldest[LIVENESSES] = {0};
    size_t counts[LIVENESSES] = {0};
    SP_EACH (rank, input->profile->ranks) {
        if (rank->complete || rank->ended_at >= 0 || !(rank->stored_at >= 0))
            continue;
        enum liveness liveness = liveness_of(rank, this_host, now);
        if (!counts[liveness]++ || rank->stored_at < oldest[liveness]->stored_at)
            oldest[liveness] = rank;
    }
    for (enum liveness liveness = 0; liveness < LIVENESSES; liveness++)
        if (oldest[liveness])
            remark_on_process(tables, input, oldest[liveness], liveness, counts[liveness] - 1, now);
}

void sp_section_running(struct sp_tables *tables, const struct sp_section_input *input)
{
    if (!has_not_ended(input->totals))
        return;
    SP_BEGIN_TABLE(tables, "running", "Running tasks", columns);
    add_tasks(tables, input);
    if (input->profile->ranks.count > 1)
        remark_on_stalled_ranks(tables, input);
    remark_on_processes(tables, input);
}

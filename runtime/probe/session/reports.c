#include "probe/session/reports.h"

#include "core/base/guard.h"
#include "core/base/text.h"
#include "core/report/report.h"
#include "core/store/announcement.h"
#include "probe/blas/peak.h"
#include "probe/collect/runtime.h"
#include "probe/session/marks.h"
#include "probe/session/output.h"
#include "probe/session/own_time.h"
#include "probe/session/session.h"
#include "probe/session/settings.h"
#include "probe/session/snapshot.h"
#include "probe/session/trace.h"

#include <starprof.h>

/* Seconds of the program's own time after StarPU's end. Less is not worth another write, or a warning. */
#define LEAST_TIME_STORED 0.01
#define LEAST_TIME_STORED_AFTER_REPORT 0.1 /* since the stored run then differs from the printed one */
#define LEAST_TIME_WARNED_OF 0.25

/* All under the session's lock. */
static bool program_has_reported, report_is_owed = true;
static enum {
    MERGE_NONE,
    MERGE_AHEAD,
    MERGE_DONE
} merge; /* of the ranks' reports, when MPI ends */
static struct sp_profile at_shutdown;
static struct sp_profile stored; /* a copy of the stored profile, if that is complete */
static uint64_t stored_activity;
static uint64_t printed_activity; /* of the report that starprof printed by itself, or 0 */
static double printed_time;       /* that this report covers */

static _Atomic int fxt_rank, fxt_file_count;

/* Grows with all that is measured, and not with time alone. */
static uint64_t activity_of(const struct sp_profile *profile)
{
    uint64_t activity = 1;
    SP_EACH (kernel, profile->kernels)
        SP_EACH (part, kernel->parts)
            activity += part->figures.time.count;
    for (int kind = 0; kind < SP_TIMER_KINDS; kind++)
        SP_EACH (timer, profile->timers[kind])
            SP_EACH (part, timer->parts)
                activity += part->figures.calls + (part->figures.work != 0);
    return activity;
}

/* Until StarPU has shut down, the process may yet be killed with more measured. */
static void store(struct sp_profile *profile, bool complete)
{
    sp_recorder_flush();
    if (profile->failed)
        return;
    profile->ranks.items->complete = complete;
    sp_output_save(profile);
    profile->ranks.items->complete = true;
    stored_activity = complete ? activity_of(profile) : 0;
    sp_profile_free(&stored);
    if (complete && sp_output_folder())
        sp_profile_merge(&stored, profile);
}

static void store_so_far(void)
{
    if (!sp_output_folder())
        return;
    struct sp_profile profile = {0};
    sp_snapshot(&profile, false);
    sp_trace_session_add_workers(&profile);
    store(&profile, false);
    sp_profile_free(&profile);
}

int sp_reports_print(FILE *stream, struct sp_profile *profile, unsigned sections, bool per_rank)
{
    SP_GUARD_BLOCK;
    struct sp_report report = {.profile = profile,
                               .sections = sections,
                               .is_sampled = getenv(SP_ANNOUNCEMENTS_VARIABLE),
                               .per_rank = per_rank};
    return sp_report_after_run(stream, &report, (struct sp_trace_sections){0},
                               sp_recorder_is_on() ? sp_output_folder() : NULL);
}

static int print(FILE *stream, struct sp_profile *profile, unsigned sections)
{
    if (sections != SP_SECTION_FXT_ALONE && sp_runtime_is_out_of_reach() &&
        !profile->timers[SP_REGION].count && !profile->timers[SP_PHASE].count)
        return -ENOTSUP;
    return sp_reports_print(stream, profile, sections, sp_settings.per_rank);
}

bool sp_reports_is_owed(void)
{
    return report_is_owed && !program_has_reported;
}

static void print_owed_report(struct sp_profile *profile)
{
    unsigned sections = sp_reports_is_owed() ? sp_settings.sections : 0;
    bool printed =
        !sp_output_is_reported_elsewhere() && !print(stderr, profile, sections | SP_SECTION_FXT_ALONE);
    printed_activity = printed && sections ? activity_of(profile) : 0;
    if (printed_activity)
        printed_time = profile->ranks.items->before_runtime + profile->ranks.items->wall;
    report_is_owed = program_has_reported = false;
}

bool sp_reports_would_be_empty(void)
{
    struct sp_profile profile = {0};
    bool empty =
        !sp_snapshot(&profile, false) && activity_of(&profile) == activity_of(&(struct sp_profile){0});
    sp_profile_free(&profile);
    return empty;
}

void sp_reports_before_runtime(void)
{
    if (merge == MERGE_DONE)
        merge = MERGE_NONE;
}

void sp_reports_runtime_started(void)
{
    report_is_owed = true;
    store_so_far();
}

void sp_reports_runtime_ending(void)
{
    sp_profile_free(&at_shutdown);
    if (sp_switch.state == SP_SWITCH_ON)
        sp_snapshot(&at_shutdown, false);
    else if (!sp_settings.silenced)
        sp_runtime_describe(&at_shutdown, 0, false);
    sp_recorder_flush();
}

/* Unless there is any, the stored profile stays what the merged report showed. */
static void store_late_work(struct sp_profile *profile)
{
    if (profile->failed || activity_of(profile) == stored_activity)
        return;
    store(profile, true);
    sp_warn_once("what rank %d did after MPI_Finalize is not in the merged report; a stored profile has it",
                 sp_output_rank());
}

/* While starprof is off its ranks do not meet, so rank 0 names the files of all: they differ in their number.
 */
static void print_fxt_command(struct sp_profile *profile)
{
    const char *own = profile->ranks.count ? profile->ranks.items->fxt_trace : NULL;
    if (!own || fxt_rank)
        return;
    for (int number = 1; number < fxt_file_count; number++) {
        char *path = sp_text_format("%.*s_%d", (int)(strrchr(own, '_') - own), own, number);
        struct sp_rank *rank = sp_profile_rank(profile, number);
        if (rank)
            rank->fxt_trace = sp_profile_text(profile, path);
        profile->world_size = number + 1;
        free(path);
    }
    print(stderr, profile, SP_SECTION_FXT_ALONE);
}

void sp_reports_runtime_ended(void)
{
    if (sp_switch.state == SP_SWITCH_ON && at_shutdown.ranks.count) {
        sp_peak_measure();
        at_shutdown.ranks.items->peak_gflops = sp_peak_gflops();
    }
    if (sp_switch.state == SP_SWITCH_ON && merge == MERGE_DONE) {
        store_late_work(&at_shutdown);
    } else if (sp_switch.state == SP_SWITCH_ON) {
        store(&at_shutdown, true);
        if (merge == MERGE_AHEAD)
            return;
        print_owed_report(&at_shutdown);
    } else if (!sp_settings.silenced && merge == MERGE_NONE) {
        print_fxt_command(&at_shutdown);
    }
    sp_profile_free(&at_shutdown);
}

static double time_after_runtime(void)
{
    return sp_runtime_is_running || sp_marks_are_set() ? 0 : sp_own_time_seconds();
}

/* Nothing has been measured since the profile was stored, so its wall time stays what the report showed. */
static void store_time_after_runtime(void)
{
    double time = time_after_runtime();
    double least = sp_output_is_reported_elsewhere() ? LEAST_TIME_STORED : LEAST_TIME_STORED_AFTER_REPORT;
    if (stored.failed || !stored.ranks.count || time - stored.ranks.items->after_runtime < least)
        return;
    stored.ranks.items->after_runtime = time;
    sp_output_save(&stored);
}

static void say_what_followed_the_report(const struct sp_profile *profile)
{
    double time = time_after_runtime();
    if (activity_of(profile) > printed_activity)
        sp_warn_once(
            "the report came at starpu_shutdown, and lacks the regions and phases that followed: call "
            "starprof_report at the program's end");
    else if (time >= LEAST_TIME_WARNED_OF && time >= printed_time / 4)
        sp_message("the report came at starpu_shutdown, and lacks the %s of the program's own code that "
                   "followed, %.0f%% of the run: `starprof run` counts them",
                   sp_shown(SP_UNIT_SECONDS, time).text, 100 * time / (time + printed_time));
}

void sp_reports_at_exit(void)
{
    if (!sp_output_folder() && (!(report_is_owed || printed_activity) || program_has_reported))
        return;
    struct sp_profile profile = {0};
    sp_snapshot(&profile, false);
    sp_recorder_flush();
    if (activity_of(&profile) != stored_activity)
        store(&profile, true);
    else
        store_time_after_runtime();
    if (report_is_owed)
        print_owed_report(&profile);
    else if (printed_activity && !program_has_reported)
        say_what_followed_the_report(&profile);
    sp_profile_free(&profile);
}

static int report(FILE *stream, bool forget)
{
    if (!sp_is_on() || !sp_session_lock())
        return 0;
    struct sp_profile profile = {0};
    sp_snapshot(&profile, forget);
    program_has_reported = true;
    store(&profile, false);
    int status = print(stream ? stream : stderr, &profile, sp_settings.sections);
    sp_profile_free(&profile);
    sp_session_unlock();
    return status;
}

int starprof_report(FILE *stream)
{
    return report(stream, false);
}

int starprof_flush(FILE *stream)
{
    return report(stream, true);
}

int sp_reports_snapshot(struct sp_profile *profile)
{
    if (!sp_is_on() || !sp_session_lock())
        return 0;
    program_has_reported = true;
    int status = sp_snapshot(profile, false);
    sp_session_unlock();
    return status;
}

void sp_reports_join_ranks(const struct sp_launch *launch)
{
    if (!sp_session_lock())
        return;
    sp_output_correct(launch);
    merge = MERGE_AHEAD;
    if (sp_switch.state == SP_SWITCH_ON)
        store_so_far();
    sp_session_unlock();
}

/* If nothing has happened since StarPU shut down, the wait for the end of MPI is no part of the run. */
static void share_profile(struct sp_profile *profile, bool is_last)
{
    sp_snapshot(profile, false);
    if (is_last && at_shutdown.ranks.count && !at_shutdown.failed && !sp_runtime_is_running &&
        activity_of(profile) == activity_of(&at_shutdown)) {
        sp_profile_free(profile);
        *profile = at_shutdown;
        profile->ranks.items->after_runtime = time_after_runtime();
        at_shutdown = (struct sp_profile){0};
    }
    store(profile, is_last);
    sp_runtime_is_out_of_reach();
}

void sp_reports_number_fxt_files(int rank, int world_size)
{
    fxt_rank = rank;
    fxt_file_count = world_size;
}

void sp_reports_share(struct sp_share *share, bool is_last)
{
    if (!sp_session_enter())
        return;
    if (sp_switch.state == SP_SWITCH_ON) {
        share_profile(&share->profile, is_last);
        share->wishes =
            (struct sp_wishes){.measures = true,
                               .owes_report = sp_reports_is_owed() && !sp_output_is_reported_elsewhere(),
                               .per_rank = sp_settings.per_rank,
                               .sections = sp_settings.sections};
        program_has_reported = true;
    }
    if (is_last) {
        merge = MERGE_DONE;
        report_is_owed = program_has_reported = false;
    }
    sp_session_unlock();
}

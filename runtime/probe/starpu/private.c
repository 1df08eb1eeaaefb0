#include "probe/session/private.h"

#include "config.h"
#include "probe/collect/traffic.h"
#include "probe/session/output.h"
#include "probe/session/reports.h"
#include "probe/session/session.h"
#include "probe/session/settings.h"
#include "probe/starpu/data.h"
#include "probe/starpu/kernel_name.h"
#include "probe/starpu/trace.h"

#include <string.h>

static struct sp_launch launch(void)
{
    bool locked = sp_session_lock();
    struct sp_launch known = sp_output_launch();
    if (locked)
        sp_session_unlock();
    return known;
}

static bool wants_trace(void)
{
    return sp_recorder_is_on() || sp_settings_wanted_mode() == SP_MODE_TRACE;
}

static bool record_clock(int64_t instant, int64_t offset)
{
    sp_recorder_add_clock(instant, offset);
    sp_recorder_flush();
    return sp_recorder_is_on();
}

static uint64_t size_of_data(void *handle)
{
    return sp_interface_size(handle);
}

static bool has_steady_size(void *handle)
{
    return sp_interface_is_builtin(handle);
}

static void miss_messages(void)
{
    sp_traffic_miss_all();
    sp_recorder_add_gap(SP_GAP_MESSAGES);
}

const struct sp_private *starprof_private(const char *version)
{
    static const struct sp_private functions = {
        .snapshot = sp_reports_snapshot,
        .adopt_pruning_counters = sp_pruning_adopt,
        .zero_pruning_counters = sp_pruning_zero,
        .open_output = sp_session_open_output,
        .join_ranks = sp_reports_join_ranks,
        .number_fxt_files = sp_reports_number_fxt_files,
        .skip_start_up = sp_session_skip_start_up,
        .pause_own_time = sp_session_pause_own_time,
        .share = sp_reports_share,
        .launch = launch,
        .is_wanted = sp_settings_switch_on,
        .wants_trace = wants_trace,
        .is_reported_elsewhere = sp_output_is_reported_elsewhere,
        .print = sp_reports_print,
        .record_clock = record_clock,
        .begin_wait = sp_trace_wait_begin,
        .end_wait = sp_trace_wait_end,
        .wait_kind_in = sp_wait_kind_in,
        .change_awaited = sp_traffic_change_awaited,
        .measures_starpu = sp_starpu_is_measured,
        .size_of_data = size_of_data,
        .has_steady_size = has_steady_size,
        .post_message = sp_recorder_post_message,
        .record_message = sp_recorder_add_message,
        .counts_traffic = sp_traffic_is_counted,
        .count_send = sp_traffic_add_send,
        .count_arrival = sp_traffic_add_arrival,
        .miss_messages = miss_messages,
        .count_insertion = sp_pruning_count_insertion,
        .note_inserting_line = sp_note_inserting_line,
    };
    if (strcmp(version, SP_VERSION) == 0)
        return &functions;
    sp_warn_once("libraries of starprof %s and %s are mixed: load them all from one install", version,
                 SP_VERSION);
    return NULL;
}

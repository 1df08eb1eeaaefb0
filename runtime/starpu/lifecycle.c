/* StarPU's start and end. Calls may nest: only the first start and the last end count. */
#include "collect/runtime.h"
#include "session/reports.h"
#include "session/session.h"
#include "starpu/counters.h"
#include "starpu/fxt.h"
#include "starpu/iterations.h"
#include "starpu/state.h"
#include "starpu/topology.h"
#include "starpu/trace_tasks.h"

struct sp_starpu sp_starpu;
atomic_bool sp_runtime_is_running;

/* Under the session's lock. */
static unsigned users;
static bool prepared;
static char scheduler[64];

static SP_THREAD_LOCAL bool initialising; /* starpu_init calls starpu_initialize */

/* The tightest of a few tries, since the thread may be preempted between the two clocks. */
static int64_t find_clock_origin(void)
{
    int64_t origin = 0, best_gap = INT64_MAX;
    for (int i = 0; i < 8; i++) {
        int64_t before = sp_clock_ns(), theirs = (int64_t)(1000 * sp_real.timing_now());
        int64_t gap = sp_clock_ns() - before;
        if (gap < best_gap) {
            origin = before + gap / 2 - theirs;
            best_gap = gap;
        }
    }
    return origin;
}

static void prepare(void)
{
    if (!sp_session_lock())
        return;
    if (!prepared) {
        bool window_is_open = sp_session_before_runtime();
        if (sp_real.fits)
            sp_fxt_prepare(window_is_open);
        else if (sp_is_on())
            sp_real_explain_misfit();
        prepared = true;
    }
    sp_session_unlock();
}

static void attach(void)
{
    sp_runtime_is_running = true;
    sp_fxt_attach();
    if (!sp_is_on())
        return;
    const struct starpu_sched_policy *policy = sp_real.sched_ctx_get_sched_policy(0);
    snprintf(scheduler, sizeof scheduler, "%s", policy && policy->policy_name ? policy->policy_name : "");
    sp_topology_read();
    sp_starpu.clock_origin = find_clock_origin();
    sp_trace_attach();
    sp_starpu.measured = sp_counters_attach();
    sp_session_runtime_started();
}

static int count_start(int status)
{
    if (!sp_session_lock())
        return status;
    if (!status && !users++ && sp_real.fits)
        attach();
    prepared = users > 0;
    sp_session_unlock();
    return status;
}

static bool begin_start(void)
{
    sp_real_find();
    if (!sp_real.initialize) {
        sp_message("no StarPU library is loaded: link the program with `pkg-config --libs starprof`");
        return false;
    }
    prepare();
    return initialising = true;
}

int starpu_initialize(struct starpu_conf *user_conf, int *argc, char ***argv)
{
    if (initialising)
        return sp_real.initialize(user_conf, argc, argv);
    if (!begin_start())
        return -ENOSYS;
    int status = sp_real.initialize(user_conf, argc, argv);
    initialising = false;
    return count_start(status);
}

int starpu_init(struct starpu_conf *conf)
{
    if (!begin_start())
        return -ENOSYS;
    int status = sp_real.init(conf);
    initialising = false;
    return count_start(status);
}

static bool is_last_user(void)
{
    if (!sp_session_lock())
        return false;
    bool last = users && !--users;
    prepared = users > 0;
    sp_session_unlock();
    return last && sp_runtime_is_running;
}

/* StarPU finishes the ready tasks before it shuts down, and they count. Paused, it aborts instead. */
static void wait_for_last_tasks(void)
{
#if SP_STARPU_1_4
    if (sp_real.is_paused())
        return;
#endif
    sp_real.task_wait_for_no_ready();
}

void starpu_shutdown(void)
{
    sp_real_find();
    bool last = is_last_user();
    if (last && sp_starpu_is_measured())
        wait_for_last_tasks();
    if (last && sp_session_lock()) {
        sp_reports_runtime_ending();
        sp_counters_stop();
        sp_fxt_detach();
        sp_iterations_detach();
        sp_starpu.measured = false;
        sp_runtime_is_running = false;
        sp_session_unlock();
    }
    if (sp_real.shutdown)
        sp_real.shutdown();
    if (last && sp_session_lock()) {
        sp_counters_detach();
        sp_reports_runtime_ended();
        sp_session_unlock();
    }
}

void sp_runtime_describe(struct sp_profile *profile, int rank, bool forget)
{
    if (!sp_real.found || !sp_real.fits)
        return;
    sp_counters_describe(profile, rank, forget);
    struct sp_rank *row = sp_profile_rank(profile, rank);
    if (!row)
        return;
    row->starpu_version = sp_profile_text(profile, sp_real.version);
    row->scheduler = *scheduler ? sp_profile_text(profile, scheduler) : NULL;
    row->topology = sp_profile_text(profile, sp_topology_text());
    sp_fxt_describe(profile, row);
}

void sp_runtime_detach(void)
{
    sp_starpu.measured = false;
    sp_runtime_is_running = false;
    sp_fxt_detach();
    sp_counters_detach();
}

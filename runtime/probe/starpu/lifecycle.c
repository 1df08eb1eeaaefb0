#include "probe/starpu/lifecycle.h"

#include "core/model/totals.h"
#include "probe/blas/imports.h"
#include "probe/collect/device_clock.h"
#include "probe/collect/runtime.h"
#include "probe/collect/workers.h"
#include "probe/cores/census.h"
#include "probe/environment/libraries.h"
#include "probe/session/session.h"
#include "probe/session/settings.h"
#include "probe/starpu/data.h"
#include "probe/starpu/fxt.h"
#include "probe/starpu/iterations.h"
#include "probe/starpu/policy.h"
#include "probe/starpu/tasks.h"
#include "probe/starpu/topology.h"
#include "probe/starpu/trace.h"

atomic_bool sp_runtime_is_running;

/* Under the session's lock. */
static unsigned users; /* calls of starpu_init that no starpu_shutdown has matched yet */
static bool prepared;
static char scheduler[64];
static uint64_t executed_by_starpu, started_before;
static int64_t missed_tasks = -1;

static SP_THREAD_LOCAL bool starting; /* starpu_init calls starpu_initialize */

static SP_THREAD_LOCAL bool tests_binding;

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
        if (sp_real.fits && !sp_real.is_known && sp_is_on())
            sp_warn_once("starprof has not been tested on StarPU %s: check its figures against StarPU's own",
                         sp_real.version);
        prepared = true;
    }
    sp_session_unlock();
}

void sp_starpu_reaches_stand_ins(void)
{
    if (tests_binding)
        sp_real.binds_itself = false;
}

/* An empty array of dependencies makes StarPU call starpu_task_declare_deps_array, which then does nothing.
 */
static void test_binding(void)
{
    struct starpu_task *none[1] = {NULL};
    sp_real.binds_itself = tests_binding = true;
    struct starpu_task *task = sp_real.task_build(NULL, STARPU_TASK_DEPS_ARRAY, 0U, none, 0);
    tests_binding = false;
    if (task) {
        task->destroy = 0;
        sp_real.task_destroy(task);
    }
}

static void stop_measuring(void)
{
    sp_device_clock_detach();
    sp_session_runtime_ending();
    if (sp_starpu_is_measured())
        sp_workers_run(0);
    sp_data_stop();
    sp_fxt_detach();
    sp_iterations_detach();
    sp_real.measured = false;
    sp_runtime_is_running = false;
}

static void finish_runtime(void)
{
    sp_data_detach();
    sp_session_runtime_ended();
}

/* StarPU deletes its first context last of all. This is our only word of a starpu_shutdown that reached no
 * stand-in. */
static void first_context_ends(void)
{
    if (!sp_session_lock())
        return;
    if (sp_runtime_is_running) {
        users = 0;
        prepared = false;
        stop_measuring();
        finish_runtime();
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
    sp_thread(); /* before any worker, so that the trace numbers it first */
    sp_topology_read();
    sp_libraries_find();
    test_binding();
    sp_trace_attach();
    sp_data_attach();
    executed_by_starpu = 0;
    started_before = sp_workers_started_tasks();
    if (sp_execution_attach())
        sp_real_give_up("there is not enough memory", "Give the job more");
    else
        sp_real.measured = true;
    sp_policy_chain(0, first_context_ends);
    sp_blas_redirect();
    sp_census_start();
    sp_device_clock_attach();
    sp_session_runtime_started();
}

static void first_submission(struct starpu_task *task);

/* StarPU copies one of these into its first context. None has a submit_hook of its own. */
static void hook_predefined_policies(void (*from)(struct starpu_task *), void (*to)(struct starpu_task *))
{
    for (struct starpu_sched_policy **policy = sp_real.sched_get_predefined_policies(); *policy; policy++)
        if ((*policy)->submit_hook == from)
            (*policy)->submit_hook = to;
}

bool sp_starpu_starts(void)
{
    sp_real_find();
    if (starting)
        return false;
    if (sp_real.fits)
        hook_predefined_policies(first_submission, NULL);
    if (sp_real.initialize)
        prepare();
    else
        sp_message("no StarPU library is loaded: link the program with `pkg-config --libs starprof`");
    return starting = true;
}

int sp_starpu_started(bool counts, int status)
{
    if (!counts)
        return status;
    starting = false;
    if (!sp_session_lock())
        return status;
    if (!status && !users++ && sp_real.fits)
        attach();
    prepared = users > 0;
    sp_session_unlock();
    return status;
}

static void first_submission(struct starpu_task *task)
{
    if (!sp_real.is_initialized() || !sp_session_lock())
        return;
    struct starpu_sched_policy *first = sp_real.sched_ctx_get_sched_policy(0),
                               *own = sp_real.sched_ctx_get_sched_policy(task->sched_ctx);
    if (first->submit_hook == first_submission) {
        hook_predefined_policies(first_submission, NULL);
        first->submit_hook = NULL;
        users = 1;
        attach();
        sp_recorder_add_gap(SP_GAP_WAITS);
    }
    if (own->submit_hook == first_submission) {
        own->submit_hook = NULL;
        sp_policy_chain(task->sched_ctx, NULL);
    }
    sp_session_unlock();
    if (own->submit_hook)
        own->submit_hook(task);
}

void sp_starpu_starts_unseen(void)
{
    if (starting || sp_runtime_is_running || !sp_settings_switch_on())
        return;
    sp_real_find();
    prepare();
    if (sp_real.fits)
        hook_predefined_policies(NULL, first_submission);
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

bool sp_starpu_ends(void)
{
    if (!is_last_user())
        return false;
    if (sp_starpu_is_measured())
        wait_for_last_tasks();
    if (sp_session_lock()) {
        sp_runtime_count_missed_tasks();
        stop_measuring();
        sp_session_unlock();
    }
    return true;
}

void sp_starpu_ended(bool is_last)
{
    if (is_last && sp_session_lock()) {
        finish_runtime();
        sp_session_unlock();
    }
}

void sp_runtime_count_missed_tasks(void)
{
    /* With this variable, StarPU is about to print the counters. */
    if (!sp_starpu_is_measured() || sp_starpu_number("STARPU_WORKER_STATS", 0))
        return;
    for (int id = 0; id < (int)sp_real.worker_get_count(); id++) {
        struct starpu_profiling_worker_info info;
        sp_real.profiling_worker_get_info(id, &info);
        executed_by_starpu += (unsigned)info.executed_tasks;
    }
    uint64_t seen = sp_workers_started_tasks() - started_before;
    /* StarPU's count is the lower one if the program has read it too. */
    if (executed_by_starpu >= seen)
        missed_tasks = (missed_tasks > 0 ? missed_tasks : 0) + (int64_t)(executed_by_starpu - seen);
}

int sp_runtime_unfinished_tasks(void)
{
    return sp_starpu_is_measured() ? sp_real.task_nsubmitted() : 0;
}

void sp_runtime_describe(struct sp_profile *profile, int rank, bool forget)
{
    const char *why_unmeasured = sp_real.why_unmeasured;
    if (why_unmeasured)
        sp_profile_add_note(profile, SP_UNMEASURED_NOTE "%s.", why_unmeasured);
    if (!sp_real.found || !sp_real.fits)
        return;
    sp_data_describe(profile, rank, forget);
    struct sp_rank *row = sp_profile_rank(profile, rank);
    if (!row)
        return;
    row->missed_tasks = missed_tasks;
    row->starpu_version = sp_profile_text(profile, sp_real.version);
    row->scheduler = *scheduler ? sp_profile_text(profile, scheduler) : NULL;
    row->topology = sp_profile_text(profile, sp_topology_text());
    sp_fxt_describe(profile, row);
}

void sp_runtime_detach(void)
{
    sp_real.measured = false;
    sp_runtime_is_running = false;
    sp_fxt_detach();
    sp_data_detach();
}

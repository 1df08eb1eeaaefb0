/* Tells a worker's round (probe/workers/round.h) what StarPU's hooks and tasks mean. */
#include "core/model/devices.h"
#include "probe/collect/dropped.h"
#include "probe/starpu/data.h"
#include "probe/starpu/kernel_name.h"
#include "probe/starpu/policy.h"
#include "probe/starpu/tasks.h"
#include "probe/starpu/topology.h"
#include "probe/starpu/trace.h"

#include <string.h>

static bool has_devices;

static bool name_worker(struct sp_worker_clock *clock, int id)
{
    sp_real.worker_get_name(id, clock->name, sizeof clock->name);
    const char *kind = sp_real.worker_get_type_as_string(sp_real.worker_get_type(id));
    kind += strncmp(kind, "STARPU_", strlen("STARPU_")) == 0 ? strlen("STARPU_") : 0;
    const char *suffix = strstr(kind, "_WORKER");
    snprintf(clock->kind, sizeof clock->kind, "%.*s", (int)(suffix ? (size_t)(suffix - kind) : strlen(kind)),
             kind);
    /* A worker that the program drives itself gets its name only when that begins. */
    bool is_launched = *clock->name;
    if (!is_launched)
        snprintf(clock->name, sizeof clock->name, "%.30s %d", clock->kind, id);
    sp_topology_place(clock, id);
    has_devices |= sp_real.worker_get_type(id) != STARPU_CPU_WORKER;
    return is_launched && sp_real.worker_get_type(id) == STARPU_CPU_WORKER;
}

int sp_execution_attach(void)
{
    return sp_rounds_begin((int)sp_real.worker_get_count(), name_worker);
}

/* A codelet's own test of a worker may exclude any, and is not ours to call. */
static unsigned runs_on(const struct starpu_task *task)
{
    const struct starpu_codelet *codelet = task->cl;
    if (!has_devices || !codelet || codelet->can_execute)
        return 0;
    uint32_t where = (uint32_t)task->where;
    uint32_t named = STARPU_CPU | STARPU_CUDA | STARPU_OPENCL | SP_STARPU_HIP;
    return (where & STARPU_CPU && codelet->cpu_funcs[0] ? SP_RUNS_ON_CPU : 0) |
           (where & STARPU_CUDA && codelet->cuda_funcs[0] ? SP_RUNS_ON_CUDA : 0) |
           (where & STARPU_OPENCL && codelet->opencl_funcs[0] ? SP_RUNS_ON_OPENCL : 0) |
           (where & SP_STARPU_HIP ? SP_RUNS_ON_HIP : 0) | (where & ~named ? SP_RUNS_ON_OTHER : 0);
}

static inline enum sp_able able_to_run(const struct starpu_task *task)
{
    unsigned kinds = has_devices ? runs_on(task) : 0;
    if (kinds == SP_RUNS_ON_CPU)
        return SP_ABLE_CORES;
    return kinds && !(kinds & SP_RUNS_ON_CPU) ? SP_ABLE_DEVICES : SP_ABLE_ALL;
}

void sp_task_taken(struct sp_round *round, const struct starpu_task *task)
{
    __builtin_prefetch(&task->SP_FIRST_CALLBACK);
    __builtin_prefetch(&task->flops);
    sp_task_state_prefetch(task);
    sp_round_takes(round, able_to_run(task), sp_data_may_move());
}

void sp_task_ready(struct starpu_task *task)
{
    struct sp_round *round = sp_this_thread && sp_this_thread->drives_workers ? sp_this_round() : NULL;
    if (round && sp_round_is_in_kernel(round))
        sp_kernel_may_have_released(round, task);
    struct sp_task_state *state = sp_recorder_is_on() ? sp_task_state_at(task) : NULL;
    int64_t now = state ? state->ready = sp_quick_ns() : 0;
    sp_idle_task_is_ready(able_to_run(task));
    if (round)
        sp_round_pushes(round, now);
}

/* A pinned task passes the policy by, and only its prologue tells when the worker takes it. */
static void pinned_task_is_taken(void *unused)
{
    (void)unused;
    struct starpu_task *task = sp_real.task_get_current();
    task->prologue_callback_pop_func = NULL;
    struct sp_round *round = sp_starpu_is_measured() ? sp_this_round() : NULL;
    if (round)
        sp_task_taken(round, task);
}

void sp_task_pinned(struct starpu_task *task)
{
    sp_task_ready(task);
    sp_idle_task_is_pinned();
    /* Only a wait for data makes the instant matter. */
    if (sp_data_may_move() && !task->prologue_callback_pop_func)
        task->prologue_callback_pop_func = pinned_task_is_taken;
}

/* StarPU pushes such a task to each member of its team, where a policy gets one push for them all. */
static bool is_pinned(const struct starpu_task *task)
{
    return task->execute_on_a_specific_worker || sp_task_has_no_policy(task);
}

/* Notes the other workers that the task holds, and gives its team's number in the trace, or 0. */
static __attribute__((noinline)) uint32_t find_team(struct sp_round *round, const struct starpu_task *task,
                                                    bool has_copies)
{
    int size = 0;
    int *members = NULL;
    if (sp_task_has_no_policy(task))
        size = (int)sp_real.sched_ctx_get_workers_list_raw(task->sched_ctx, &members);
    else if (has_copies)
        sp_real.combined_worker_get_description(sp_real.combined_worker_get_id(), &size, &members);
    if (size <= 1)
        return 0;
    round->sleepers = members;
    round->sleeper_count = has_copies ? 0 : size;
    return sp_recorder_is_on() ? sp_round_team(round, members, size) : 0;
}

/* A plain task, which has no state, has none of what a state holds. */
static void take_state(struct sp_round *round, struct sp_task_state *state, struct starpu_task *task)
{
    if (round->state.more_accesses)
        free(round->state.more_accesses);
    if (!state) {
        round->state.more_accesses = NULL;
        round->state.labels = (struct sp_labels){SP_NONE, SP_NONE};
        round->state.name = 0;
        return;
    }
    if (sp_recorder_is_on() && state->is_internal && sp_real.binds_itself && !SP_STARPU_1_4)
        sp_trace_successors(state, task);
    if (state->is_internal)
        sp_task_wrap(task, state);
    memcpy(&round->state, state, sizeof *state);
    if (state->more_accesses) {
        state->more_accesses = NULL;
        state->access_count = 0;
        state->is_ordered = false;
    }
    atomic_store_explicit(&state->phase, SP_PHASE_STARTED, memory_order_relaxed);
}

static void lead(struct sp_round *round, struct starpu_task *task, struct sp_task_state *state,
                 bool has_copies)
{
    uint32_t team = task->sched_ctx || has_copies ? find_team(round, task, has_copies) : 0;
    take_state(round, state, task);
    if (SP_STARPU_1_4 && state && task->SP_FIRST_CALLBACK)
        sp_task_wrap(task, state);
    if (task->prologue_callback_pop_func == pinned_task_is_taken)
        task->prologue_callback_pop_func = NULL;
    if (sp_recorder_is_on()) {
        struct sp_record *record = &round->clock->record;
        sp_trace_describe(record, &round->state, task, 0);
        record->task.team = team;
        record->task.flags |= SP_TASK_EXECUTED | runs_on(task) << SP_TASK_RUNS_ON_SHIFT;
    }
    if (SP_WORKERS_SPLIT_TASKS && sp_task_may_split(task))
        sp_task_watch_split(task);
    struct sp_measured_task *measured = &round->clock->task;
    measured->kernel = sp_kernel_at_start(sp_this_thread, task, state ? &round->state : NULL);
    measured->name = (uint32_t)round->state.name - 1;
    measured->labels = round->state.labels;
    measured->worker = round->id;
    measured->flops = task->flops;
    measured->bytes = sp_data_task_starts(task);
    bool had_prologue = task->prologue_callback_pop_func;
    bool fetched_data = sp_data_may_move() && !had_prologue && STARPU_TASK_GET_NBUFFERS(task);
    sp_round_starts(round, (struct sp_start){able_to_run(task), true, had_prologue, fetched_data});
}

static int64_t stamped_end(const struct starpu_task *task)
{
    return task->profiling_info ? sp_timespec_ns(task->profiling_info->end_time) : 0;
}

__attribute__((nonnull)) void sp_task_starts(struct starpu_task *given)
{
    struct sp_round *round = sp_this_round();
    if (!round)
        return;
    bool runs_alone = round->clock->is_cpu && !given->sched_ctx && given->cl->type == STARPU_SEQ;
    struct starpu_task *current = runs_alone ? NULL : sp_real.task_get_current();
    struct starpu_task *task = current && round->clock->is_cpu ? current : given;
    bool leads = task == given || sp_real.combined_worker_get_rank() == 0;
    struct sp_task_state *state = leads ? sp_task_state_at(task) : NULL;
    bool is_plain = leads && !state && !sp_recorder_is_on() && !(SP_STARPU_1_4 && task->SP_FIRST_CALLBACK) &&
                    !sp_task_has_no_policy(task);
    bool is_submitted =
        state ? state->phase == SP_PHASE_SUBMITTED : is_plain && !sp_policy_is_missing_somewhere();
    /* In a context with no policy, StarPU calls the hook of every other context that the worker is in. */
    if (sp_round_is_in_kernel(round) && round->given == given && !is_submitted)
        return;
    /* A driver makes a task the current one to launch it, and not to announce one that it launched earlier.
     */
    if (sp_round_is_in_kernel(round) || sp_round_is_after_kernel(round))
        sp_round_comes_straight(round,
                                round->pipelines && sp_round_is_after_kernel(round) && current != given,
                                sp_data_may_move());
    if (leads && !is_plain && !is_submitted && !(state = sp_task_adopt(task))) {
        sp_dropped_add(SP_DROPPED_TASK, 1);
        leads = false;
    }
    round->task = leads ? task : NULL;
    round->given = given;
    round->sleeper_count = 0;
    round->stamped_before = stamped_end(task);
    if (leads)
        lead(round, task, state, task != given);
    else
        sp_round_starts(round, (struct sp_start){.able = able_to_run(task), .was_pushed = is_pinned(task)});
}

/* With STARPU_PROFILING=1, StarPU has stamped the kernel's call and its return, and our hooks are further
 * out. */
static int64_t stamped_duration(const struct sp_round *round, const struct starpu_task *task)
{
    if (!task->profiling_info || stamped_end(task) == round->stamped_before)
        return -1;
    return stamped_end(task) - sp_timespec_ns(task->profiling_info->start_time);
}

void sp_kernel_ends(struct sp_round *round, bool has_callback, int64_t now)
{
    struct starpu_task *task = (struct starpu_task *)round->task;
    if (SP_WORKERS_SPLIT_TASKS && task)
        sp_task_unwatch_split(task);
    /* A kernel may set its flops itself. */
    if (task)
        round->clock->task.flops = task->flops;
    sp_round_ends_kernel(round, now, task ? stamped_duration(round, task) : -1, has_callback);
}

void sp_task_stops(const struct starpu_task *task)
{
    struct sp_round *round = sp_this_round();
    if (round && sp_round_is_in_kernel(round) && round->task == task)
        sp_kernel_ends(round, false, sp_quick_ns());
}

void sp_task_leave(const struct sp_round *round, struct starpu_task *task)
{
    struct sp_task_state *state = sp_task_state_at(task);
    if (!state)
        return;
    if (sp_real.binds_itself && sp_recorder_is_on() && (SP_STARPU_1_4 || !state->is_internal))
        sp_trace_successors(&round->state, task);
    atomic_store_explicit(&state->has_ended, true, memory_order_release);
    if (task->destroy && task->detach && !state->is_wrapped &&
        atomic_load_explicit(&sp_task_state_count, memory_order_relaxed) > SP_RESIDENT_STATES)
        sp_task_state_drop(task);
}

void sp_task_ends(struct starpu_task *given)
{
    int64_t now = sp_quick_ns();
    struct sp_round *round = sp_this_round();
    if (!round || round->given != given)
        return;
    struct starpu_task *task = (struct starpu_task *)round->task;
    if (sp_round_is_in_kernel(round))
        sp_kernel_ends(round, task && sp_task_has_callback(task), now);
    else if (!sp_round_is_after_kernel(round))
        return;
    round->given = NULL;
    if (task)
        sp_task_leave(round, task);
}

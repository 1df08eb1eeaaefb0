#include "starpu/trace_tasks.h"

#include <string.h>

SP_THREAD_LOCAL uint64_t sp_trace_acquisition;

static SP_THREAD_LOCAL bool introduced; /* the trace knows which worker this thread drives */
static bool has_buses;

void sp_trace_attach(void)
{
    has_buses = sp_real.memory_nodes_get_count() > 1;
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_RESTART, .instant = sp_clock_ns()});
}

/* Too many buffers are for StarPU to refuse. */
static unsigned buffer_count(const struct starpu_task *task)
{
    unsigned count = task->cl ? (unsigned)STARPU_TASK_GET_NBUFFERS(task) : 0;
    return count <= (task->dyn_handles ? SP_RECORD_MAX_KEYS : STARPU_NMAXBUFS) ? count : 0;
}

size_t sp_traced_task_size(const struct starpu_task *task)
{
    return sizeof(struct sp_traced_task) + buffer_count(task) * sizeof(uint64_t);
}

void sp_traced_task_prepare(struct sp_traced_task *traced, size_t size)
{
    traced->identity = sp_recorder_new_identity();
    traced->capacity = (uint32_t)((size - sizeof *traced) / sizeof(uint64_t));
}

/* These are the tests of StarPU's implicit_data_deps.c: any other flag makes a read exclusive. */
uint64_t sp_trace_access(starpu_data_handle_t handle, enum starpu_data_access_mode mode, bool ordered)
{
    unsigned bits = mode & ~(unsigned)(STARPU_SSEND | STARPU_LOCALITY);
#if SP_STARPU_1_4
    bits &= ~(unsigned)STARPU_NOFOOTPRINT;
#endif
    enum sp_access access = SP_ACCESS_EXCLUSIVE;
    if (!ordered || bits & STARPU_SCRATCH || !sp_real.data_get_sequential_consistency_flag(handle))
        access = SP_ACCESS_UNORDERED;
    else if (bits == STARPU_R)
        access = SP_ACCESS_READ;
    else if (bits == STARPU_REDUX)
        access = SP_ACCESS_REDUCE;
    else if (bits & STARPU_W && bits & STARPU_COMMUTE)
        access = SP_ACCESS_COMMUTE;
    return (uintptr_t)handle | access;
}

uint64_t sp_trace_current_identity(void)
{
    if (sp_trace_acquisition)
        return sp_trace_acquisition;
    struct starpu_task *current = sp_real.task_get_current();
    const struct sp_traced_task *traced = current ? sp_traced_task_of(current, false) : NULL;
    return traced ? traced->identity : 0;
}

static void forget_accesses(struct sp_traced_task *traced)
{
    if (traced->more_accesses)
        free(traced->more_accesses);
    traced->more_accesses = NULL;
    traced->count = 0;
}

static enum starpu_data_access_mode mode_of(const struct starpu_task *task, unsigned buffer)
{
    const struct starpu_codelet *codelet = task->cl;
    bool on_task = codelet->nbuffers == STARPU_VARIABLE_NBUFFERS || task->dyn_modes;
    const enum starpu_data_access_mode *many = on_task ? task->dyn_modes : codelet->dyn_modes;
    if (many)
        return many[buffer];
    return buffer >= STARPU_NMAXBUFS ? STARPU_RW : on_task ? task->modes[buffer] : codelet->modes[buffer];
}

void sp_trace_task_submitted(struct sp_traced_task *traced, const struct starpu_task *task, bool ordered)
{
    traced->thread = sp_recorder_thread();
    traced->submitter = sp_trace_current_identity();
    traced->regenerated = 0;
    forget_accesses(traced);

    unsigned count = ordered && task->sequential_consistency ? buffer_count(task) : 0;
    uint64_t *accesses = traced->accesses;
    if (count > traced->capacity && !(accesses = traced->more_accesses = calloc(count, sizeof *accesses))) {
        sp_recorder_add_gap(SP_GAP_MEMORY);
        return;
    }
    for (unsigned i = 0; i < count; i++) {
        starpu_data_handle_t handle = STARPU_TASK_GET_HANDLE(task, i);
        bool wanted =
            handle && (!task->handles_sequential_consistency || task->handles_sequential_consistency[i]);
        accesses[traced->count] = sp_trace_access(handle, mode_of(task, i), wanted);
        traced->count += (accesses[traced->count] & SP_ACCESS_MASK) != SP_ACCESS_UNORDERED;
    }
}

/* StarPU orders the accesses of a regenerated task only at its first run. */
void sp_trace_task_regenerated(struct sp_traced_task *traced)
{
    traced->thread = sp_recorder_thread();
    traced->submitter = traced->identity;
    traced->regenerated = sp_clock_ns();
    if (!traced->follows_itself)
        sp_recorder_add(&(struct sp_record){.type = SP_RECORD_TASK_DEPEND,
                                            .count = 1,
                                            .keys = &traced->identity,
                                            .depend = {traced->regenerated, (int64_t)traced->identity}});
    traced->follows_itself = true;
}

void sp_trace_callback_ended(void)
{
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_CALLBACK,
                                        .callback = {sp_clock_ns(), sp_real.worker_get_id()}});
}

#if !SP_STARPU_1_4
/*
 * 1.3 calls a task's callback after its successors may have started, and keeps no time for a task that is not
 * executed. A prologue would give that time, but clears starpu_task_get_current() for whoever released the
 * task. This internal function comes at the same point.
 */
unsigned _starpu_increment_nready_tasks_of_sched_ctx(unsigned context, double flops,
                                                     struct starpu_task *task);

__attribute__((visibility("default"))) unsigned
_starpu_increment_nready_tasks_of_sched_ctx(unsigned context, double flops, struct starpu_task *task)
{
    sp_real_find();
    if (sp_starpu_is_traced() && task && (!task->cl || task->where == STARPU_NOWHERE)) {
        struct sp_traced_task *traced = sp_traced_task_of(task, false);
        if (traced)
            traced->released = sp_clock_ns();
    }
    return sp_real.count_ready_task(context, flops, task);
}
#endif

/* StarPU leaves a time as it was if the task skipped that step, so each is checked against `ready`. */
static void describe_execution(struct sp_task_fields *fields, const struct starpu_profiling_task_info *info)
{
    int64_t start = fields->end - fields->duration;
    int64_t pushed = sp_starpu_instant(info->push_start_time);
    int64_t ready = fields->ready = pushed > fields->submit ? pushed : fields->submit;
    int64_t fetching = sp_starpu_instant(info->acquire_data_start_time);
    int64_t taken = fetching >= ready ? fetching : start;
    if (sp_starpu_instant(info->pop_end_time) >= ready)
        taken = sp_starpu_instant(info->pop_start_time);
    fields->before = start - (taken > ready ? taken : ready);
    /* With one memory node nothing moves: taking hold of the data is StarPU's own work. */
    if (has_buses && fetching >= ready)
        fields->fetch = sp_starpu_instant(info->acquire_data_end_time) - fetching;
    fields->after = sp_clock_ns() - fields->end;
}

static void introduce_thread(void)
{
    introduced = true;
    int64_t thread = sp_recorder_thread();
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_THREAD,
                                        .thread = {thread, 0, thread, sp_real.worker_get_id()}});
}

static void record_task(const struct sp_traced_task *traced, const struct starpu_task *task,
                        const struct sp_finished_task *finished)
{
    const struct starpu_profiling_task_info *info = task->profiling_info;
    bool executed = finished->worker >= 0;
    int64_t end = !executed && traced->released ? traced->released : finished->end;
    struct sp_record record = {
        .type = SP_RECORD_TASK,
        .count = traced->count,
        .keys = traced->more_accesses ? traced->more_accesses : traced->accesses,
        .task = {.end = end,
                 .duration = executed && end > finished->start ? end - finished->start : 0,
                 .ready = end,
                 .submit = traced->regenerated ? traced->regenerated : sp_starpu_instant(info->submit_time),
                 .identity = (int64_t)traced->identity,
                 .worker = finished->worker,
                 .kernel = finished->kernel,
                 .bytes = (int64_t)finished->bytes,
                 .iteration = (int32_t)finished->labels.iteration,
                 .region = (int32_t)finished->labels.region,
                 .thread = traced->thread,
                 .submitter = (int64_t)traced->submitter,
                 .tag = task->use_tag ? (int64_t)task->tag_id : 0,
                 .flags = (executed ? SP_TASK_EXECUTED : SP_TASK_CONTROL) |
                          (task->use_tag ? SP_TASK_AWAITS_TAG | SP_TASK_ENDS_TAG : 0)}};
    if (executed) {
        memcpy(&record.task.flops, &finished->flops, sizeof finished->flops);
        describe_execution(&record.task, info);
        if (!introduced)
            introduce_thread();
    }
    sp_recorder_add(&record);
}

void sp_trace_task_ended(struct sp_traced_task *traced, const struct starpu_task *task,
                         const struct sp_finished_task *finished)
{
    if (finished)
        record_task(traced, task, finished);
    forget_accesses(traced);
    traced->released = 0;
}

#include "probe/starpu/trace.h"

#include "probe/starpu/data.h"

#include <string.h>

SP_THREAD_LOCAL uint64_t sp_trace_acquisition;

/* A slot is NULL until the trace has the datum of the handle at that address. */
static struct sp_address_map handles;
static char recorded, ended;

void sp_trace_attach(void)
{
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_RESTART, .instant = sp_clock_ns()});
}

void sp_trace_handle_ends(starpu_data_handle_t handle)
{
    sp_slot *slot = sp_address_add(&handles, handle);
    if (slot)
        *slot = &ended;
    else
        sp_recorder_add_gap(SP_GAP_MEMORY);
}

void sp_trace_handle_is_freed(starpu_data_handle_t handle)
{
    sp_slot *slot = sp_address_find(&handles, handle);
    if (slot)
        atomic_compare_exchange_strong(slot, &(void *){&recorded}, NULL);
}

/* Tasks may still run on a handle after starpu_data_unregister_submit, but none once its address is
 * another's. */
static __attribute__((noinline)) void introduce(starpu_data_handle_t handle, bool is_late)
{
    int64_t now = sp_clock_ns();
    sp_slot *slot = sp_address_add(&handles, handle);
    if (slot && is_late && *slot == &ended)
        return;
    void *before = slot ? atomic_exchange(slot, &recorded) : &recorded;
    if (before == &ended)
        sp_recorder_add(&(struct sp_record){
            .type = SP_RECORD_REGISTER, .count = 1, .keys = &(uint64_t){(uintptr_t)handle}, .instant = now});
    if (before != &recorded)
        sp_datum_record(handle, now);
}

static inline void introduce_if_new(starpu_data_handle_t handle, bool is_late)
{
    sp_slot *slot = sp_address_find(&handles, handle);
    if (!slot || atomic_load_explicit(slot, memory_order_acquire) != &recorded)
        introduce(handle, is_late);
}

/* These are the tests of StarPU's implicit_data_deps.c: any other flag makes a read exclusive. */
static enum sp_access class_of(enum starpu_data_access_mode mode)
{
    unsigned bits = mode & ~(unsigned)SP_UNORDERING_FLAGS;
    if (bits & STARPU_SCRATCH)
        return SP_ACCESS_UNORDERED;
    if (bits == STARPU_R)
        return SP_ACCESS_READ;
    if (bits == STARPU_REDUX)
        return SP_ACCESS_REDUCE;
    return bits & STARPU_W && bits & STARPU_COMMUTE ? SP_ACCESS_COMMUTE : SP_ACCESS_EXCLUSIVE;
}

static uint64_t key_of(starpu_data_handle_t handle, enum starpu_data_access_mode mode, bool ordered)
{
    ordered = ordered && sp_real.data_get_sequential_consistency_flag(handle);
    return (uintptr_t)handle | (ordered ? class_of(mode) : SP_ACCESS_UNORDERED);
}

uint64_t sp_trace_access(starpu_data_handle_t handle, enum starpu_data_access_mode mode, bool ordered)
{
    introduce_if_new(handle, false);
    return key_of(handle, mode, ordered);
}

static bool orders(const struct starpu_task *task, unsigned buffer)
{
    return task->sequential_consistency &&
           (!task->handles_sequential_consistency || task->handles_sequential_consistency[buffer]);
}

void sp_trace_take_accesses(struct sp_task_state *state, const struct starpu_task *task, bool ordered)
{
    if (state->more_accesses)
        free(state->more_accesses);
    state->more_accesses = NULL;
    state->access_count = 0;
    state->is_ordered = false;
    unsigned count = sp_buffer_count(task);
    uint64_t *accesses = state->accesses, any = 0;
    if (count > SP_INLINE_ACCESSES && !(accesses = state->more_accesses = malloc(count * sizeof *accesses))) {
        sp_recorder_add_gap(SP_GAP_MEMORY);
        return;
    }
    /* StarPU submits a reduction late, or a task again, also after the program has let go of the handle. */
    bool is_late = state->reduces || (!ordered && state->has_run);
    for (unsigned i = 0; i < count; i++) {
        starpu_data_handle_t handle = STARPU_TASK_GET_HANDLE(task, i);
        introduce_if_new(handle, is_late);
        any |= accesses[i] = key_of(handle, sp_buffer_mode(task, i), ordered && orders(task, i));
    }
    state->access_count = count;
    state->is_ordered = any & SP_ACCESS_MASK;
}

static uint64_t modes_of(const struct starpu_task *task, unsigned count)
{
    uint64_t modes = 0;
    /* A prologue may have put in another codelet. */
    if (!count || count != sp_buffer_count(task))
        return 0;
    for (unsigned i = count < SP_KEYS_WITH_MODES ? count : SP_KEYS_WITH_MODES; i-- > 0;)
        modes = modes << SP_KEY_MODE_BITS | sp_key_mode(sp_buffer_mode(task, i));
    return modes;
}

void sp_trace_describe(struct sp_record *record, const struct sp_task_state *state,
                       const struct starpu_task *task, int64_t end)
{
    *record = (struct sp_record){
        .type = SP_RECORD_TASK,
        .count = state->access_count,
        .keys = sp_task_accesses(state),
        .task = {.end = end,
                 .ready = end,
                 .submit = state->submit,
                 .identity = (int64_t)state->identity,
                 .worker = -1,
                 .iteration = (int32_t)state->labels.iteration,
                 .region = (int32_t)state->labels.region,
                 .thread = state->thread,
                 .submitter = (int64_t)state->submitter,
                 .tag = (int64_t)task->tag_id,
                 .modes = (int64_t)modes_of(task, state->access_count),
                 .priority = task->priority,
                 .flags = (task->use_tag ? SP_TASK_AWAITS_TAG | SP_TASK_ENDS_TAG : 0) |
                          (task->execute_on_a_specific_worker || task->workerids_len ? SP_TASK_PINNED : 0) |
                          (state->reduces ? SP_TASK_ADDED : 0)}};
}

/*
 * Where StarPU binds its own calls, STARPU_TASK_DEPS_ARRAY shows only among a task's successors at its end.
 * One on a task that had ended already is lost, and these three together say that there may be such.
 */
enum {
    USES_ARRAYS = 1,
    KEPT_TASK_HAS_ENDED = 2,
    INSERTED_SINCE = 4
};
static atomic_uint signs;

static void suspect(unsigned sign)
{
    if (!(signs & sign) &&
        (atomic_fetch_or(&signs, sign) | sign) == (USES_ARRAYS | KEPT_TASK_HAS_ENDED | INSERTED_SINCE))
        sp_recorder_add_gap(SP_GAP_DEPENDENCIES);
}

void sp_trace_note_insertion(void)
{
    if (signs & KEPT_TASK_HAS_ENDED)
        suspect(INSERTED_SINCE);
}

/* StarPU starts each task as STARPU_TASK_INIT, and only a submission changes that. */
static uint64_t identity_of(const struct starpu_task *task, bool is_successor)
{
    sp_task_state_lock(task);
    struct sp_task_state *state = sp_task_state_at(task);
    bool is_stale =
        state && (task->status == STARPU_TASK_INIT ? state->phase != SP_PHASE_DECLARED
                                                   : is_successor && task->destroy && state->has_ended);
    if (!state || is_stale)
        state = sp_task_state_renew(task);
    uint64_t identity = state ? state->identity : 0;
    if (state && !is_successor)
        state->is_named = true;
    if (state && is_successor && !state->is_named && !task->omp_task && !sp_task_is_internal(task))
        suspect(USES_ARRAYS);
    sp_task_state_unlock(task);
    if (!identity)
        sp_recorder_add_gap(SP_GAP_MEMORY);
    return identity;
}

uint64_t sp_trace_identity(const struct starpu_task *task)
{
    return sp_recorder_is_on() ? identity_of(task, false) : 0;
}

void sp_trace_depend(enum sp_record_type type, uint64_t subject, const uint64_t *keys, unsigned count)
{
    sp_recorder_add(&(struct sp_record){
        .type = type, .count = count, .keys = keys, .depend = {sp_clock_ns(), (int64_t)subject}});
}

/* Whether the accesses alone make `successor` wait for the state's task. Too many to compare count as no. */
static bool follows_by_data(const struct sp_task_state *state, const struct starpu_task *successor)
{
    const uint64_t *accesses = sp_task_accesses(state);
    unsigned count = sp_buffer_count(successor);
    if ((uint64_t)count * state->access_count > 4096)
        return false;
    for (unsigned i = 0; i < count; i++)
        for (uint32_t j = 0; j < state->access_count; j++) {
            enum sp_access theirs = accesses[j] & SP_ACCESS_MASK, ours;
            if (theirs != SP_ACCESS_UNORDERED &&
                accesses[j] - theirs == (uintptr_t)STARPU_TASK_GET_HANDLE(successor, i) &&
                orders(successor, i) &&
                (ours = class_of(sp_buffer_mode(successor, i))) != SP_ACCESS_UNORDERED &&
                (ours != theirs || ours == SP_ACCESS_EXCLUSIVE))
                return true;
        }
    return false;
}

void sp_trace_successors(const struct sp_task_state *state, struct starpu_task *task)
{
    if (!task->destroy || (!task->detach && !task->synchronous))
        suspect(KEPT_TASK_HAS_ENDED);
    /* StarPU keeps the successors of an earlier run in the list, and they may be freed by now. */
    if (state->has_run)
        return;
    struct starpu_task *few[32], **successors = few;
    unsigned room = SP_LENGTH(few), count;
    while ((count = (unsigned)sp_real.task_get_task_succs(task, room, successors)) == room) {
        struct starpu_task **more =
            reallocarray(successors == few ? NULL : successors, room *= 4, sizeof *more);
        if (!more) {
            sp_recorder_add_gap(SP_GAP_MEMORY);
            break;
        }
        successors = more;
    }
    for (unsigned i = 0; i < count; i++)
        if (!sp_task_only_synchronises(successors[i]) && !follows_by_data(state, successors[i]))
            sp_trace_depend(SP_RECORD_TASK_DEPEND, identity_of(successors[i], true), &state->identity, 1);
    if (successors != few)
        free(successors);
}

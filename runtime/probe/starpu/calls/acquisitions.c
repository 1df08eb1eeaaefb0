#include "probe/starpu/calls/acquisitions.h"

#include "probe/starpu/data.h"
#include "probe/starpu/tasks.h"
#include "probe/workers/call_site.h"

typedef enum starpu_data_access_mode access_mode;

static SP_THREAD_LOCAL bool inside_call;

struct sp_data_call sp_data_call_begin(starpu_data_handle_t handle)
{
    struct sp_data_call call = {.is_recorded = sp_starpu_is_traced() && handle && !inside_call,
                                .was_inside = inside_call};
    inside_call = true;
    return call;
}

void sp_data_call_end(const struct sp_data_call *call)
{
    inside_call = call->was_inside;
}

static struct sp_acquisition ask(starpu_data_handle_t handle, access_mode mode, bool ordered)
{
    struct sp_thread *thread = sp_thread();
    uint64_t access = sp_trace_access(handle, mode, ordered);
    return (struct sp_acquisition){.access = access,
                                   .mode = sp_key_mode(mode),
                                   .submitter = sp_current_identity(),
                                   .submit = sp_clock_ns(),
                                   .thread = sp_recorder_thread(),
                                   .labels =
                                       thread ? sp_labels_now(thread) : (struct sp_labels){SP_NONE, SP_NONE}};
}

/* Its end is a record of its own, as any thread may release the handle. */
static void grant_all(const struct sp_acquisition *acquisition, const uint64_t *accesses, size_t count,
                      unsigned flags)
{
    int64_t now = sp_clock_ns();
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_TASK,
                                        .count = (uint32_t)count,
                                        .keys = accesses,
                                        .task = {.end = now,
                                                 .ready = now,
                                                 .submit = acquisition->submit,
                                                 .identity = (int64_t)acquisition->identity,
                                                 .iteration = (int32_t)acquisition->labels.iteration,
                                                 .region = (int32_t)acquisition->labels.region,
                                                 .thread = acquisition->thread,
                                                 .submitter = (int64_t)acquisition->submitter,
                                                 .flags = SP_TASK_ACQUIRE | flags,
                                                 .source = flags & SP_TASK_BLOCKING ? sp_call_site() : 0,
                                                 .modes = acquisition->mode}});
}

static void grant(const struct sp_acquisition *acquisition, unsigned flags)
{
    grant_all(acquisition, &acquisition->access, 1, flags);
}

static void record_release(starpu_data_handle_t handle)
{
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_RELEASE,
                                        .count = 1,
                                        .keys = &(uint64_t){(uintptr_t)handle},
                                        .instant = sp_clock_ns()});
}

static struct sp_data_call begin_acquiring(starpu_data_handle_t handle, access_mode mode, bool blocks)
{
    struct sp_data_call call = sp_data_call_begin(handle);
    call.wanted = sp_starpu_is_measured() ? handle : NULL;
    call.mode = mode;
    if (blocks && handle && !call.was_inside)
        call.wait_begin = sp_trace_wait_begin();
    if (call.is_recorded)
        call.acquisition = ask(handle, mode, true);
    return call;
}

static int end_acquiring(const struct sp_data_call *call, int status)
{
    unsigned flags = call->flags | (sp_trace_wait_leave(call->wait_begin) ? SP_TASK_BLOCKING : 0);
    /* This call's own transfer may be the first sign of a disk. */
    if (call->wanted && !status && sp_data_may_move())
        sp_data_acquired(call->wanted, call->mode);
    if (call->accesses.count)
        grant_all(&call->acquisition, call->accesses.items, call->accesses.count, flags);
    else if (call->is_recorded && !status)
        grant(&call->acquisition, flags);
    sp_data_call_end(call);
    return status;
}

struct sp_data_call sp_brief_hold_begin(starpu_data_handle_t handle)
{
    return begin_acquiring(handle, STARPU_RW, true);
}

void sp_brief_hold_end(const struct sp_data_call *call, starpu_data_handle_t handle)
{
    end_acquiring(call, 0);
    if (call->is_recorded)
        record_release(handle);
}

SP_STAND_IN(int, starpu_data_acquire, starpu_data_handle_t handle, access_mode mode)
{
    struct sp_data_call call = begin_acquiring(handle, mode, true);
    return end_acquiring(&call, SP_NEXT(starpu_data_acquire)(handle, mode));
}

SP_STAND_IN(int, starpu_data_acquire_on_node, starpu_data_handle_t handle, int node, access_mode mode)
{
    struct sp_data_call call = begin_acquiring(handle, mode, true);
    return end_acquiring(&call, SP_NEXT(starpu_data_acquire_on_node)(handle, node, mode));
}

SP_STAND_IN(int, starpu_data_acquire_try, starpu_data_handle_t handle, access_mode mode)
{
    struct sp_data_call call = begin_acquiring(handle, mode, false);
    return end_acquiring(&call, SP_NEXT(starpu_data_acquire_try)(handle, mode));
}

SP_STAND_IN(int, starpu_data_acquire_on_node_try, starpu_data_handle_t handle, int node, access_mode mode)
{
    struct sp_data_call call = begin_acquiring(handle, mode, false);
    return end_acquiring(&call, SP_NEXT(starpu_data_acquire_on_node_try)(handle, node, mode));
}

/* An acquisition with a callback. StarPU passes one argument to all of its functions. */
struct pending_acquisition {
    struct sp_acquisition acquisition;
    starpu_data_handle_t handle;
    access_mode mode;
    sp_callback *callback;
    void (*placement)(void *, int *, access_mode);
    void (*soon)(void *, double);
    void *argument;
};

static void acquired(void *argument)
{
    struct pending_acquisition pending = *(struct pending_acquisition *)argument;
    free(argument);
    grant(&pending.acquisition, 0);
    if (sp_starpu_is_measured()) {
        sp_acquisition_calls_back(pending.handle, pending.mode);
        sp_data_acquired(pending.handle, pending.mode);
    }
    uint64_t outer = sp_trace_acquisition;
    bool was_inside = inside_call;
    sp_trace_acquisition = pending.acquisition.identity;
    inside_call = false;
    pending.callback(pending.argument);
    inside_call = was_inside;
    sp_trace_acquisition = outer;
}

/* Puts our callback and its argument in the place of the program's. NULL if the acquisition is not to be
 * recorded. */
static struct pending_acquisition *wrap(starpu_data_handle_t handle, access_mode mode, bool ordered,
                                        sp_callback **callback, void **argument)
{
    if (!sp_starpu_is_measured() || !handle || !*callback || *callback == acquired)
        return NULL;
    bool traced = sp_recorder_is_on();
    bool changes_copies = mode & STARPU_W && sp_data_may_move();
    /* An acquisition that no dependency orders is granted as a kernel's data is released. */
    bool may_end_kernel = !ordered || !sp_real.data_get_sequential_consistency_flag(handle);
    if (!traced && !changes_copies && !may_end_kernel)
        return NULL;
    struct pending_acquisition *pending = malloc(sizeof *pending);
    if (!pending) {
        sp_recorder_add_gap(SP_GAP_MEMORY);
        return NULL;
    }
    *pending = (struct pending_acquisition){
        .handle = handle, .mode = mode, .callback = *callback, .argument = *argument};
    if (traced) {
        pending->acquisition = ask(handle, mode, ordered);
        pending->acquisition.identity = sp_recorder_new_identity();
    }
    *callback = acquired;
    return *argument = pending;
}

SP_STAND_IN(int, starpu_data_acquire_cb, starpu_data_handle_t handle, access_mode mode, sp_callback *callback,
            void *argument)
{
    wrap(handle, mode, true, &callback, &argument);
    return SP_NEXT(starpu_data_acquire_cb)(handle, mode, callback, argument);
}

SP_STAND_IN(int, starpu_data_acquire_on_node_cb, starpu_data_handle_t handle, int node, access_mode mode,
            sp_callback *callback, void *argument)
{
    wrap(handle, mode, true, &callback, &argument);
    return SP_NEXT(starpu_data_acquire_on_node_cb)(handle, node, mode, callback, argument);
}

SP_STAND_IN(int, starpu_data_acquire_cb_sequential_consistency, starpu_data_handle_t handle, access_mode mode,
            sp_callback *callback, void *argument, int ordered)
{
    wrap(handle, mode, ordered, &callback, &argument);
    return SP_NEXT(starpu_data_acquire_cb_sequential_consistency)(handle, mode, callback, argument, ordered);
}

SP_STAND_IN(int, starpu_data_acquire_on_node_cb_sequential_consistency, starpu_data_handle_t handle, int node,
            access_mode mode, sp_callback *callback, void *argument, int ordered)
{
    wrap(handle, mode, ordered, &callback, &argument);
    return SP_NEXT(starpu_data_acquire_on_node_cb_sequential_consistency)(handle, node, mode, callback,
                                                                          argument, ordered);
}

#if SP_STARPU_1_4
static void placed(void *argument, int *node, access_mode mode)
{
    const struct pending_acquisition *pending = argument;
    pending->placement(pending->argument, node, mode);
}
#else
SP_STAND_IN(int, starpu_data_acquire_on_node_cb_sequential_consistency_quick, starpu_data_handle_t handle,
            int node, access_mode mode, sp_callback *callback, void *argument, int ordered, int quick)
{
    wrap(handle, mode, ordered, &callback, &argument);
    return SP_NEXT(starpu_data_acquire_on_node_cb_sequential_consistency_quick)(handle, node, mode, callback,
                                                                                argument, ordered, quick);
}
#endif

#if SP_STARPU_MASTER
static void comes_soon(void *argument, double delay)
{
    const struct pending_acquisition *pending = argument;
    pending->soon(pending->argument, delay);
}
#endif

union word {
    uintptr_t number;
    void *pointer;
    sp_callback *callback;
    void (*placement)(void *, int *, access_mode);
    void (*soon)(void *, double);
};

static void wrap_words(union word *words)
{
    union word *callback = &words[SP_ACQUIRE_CALLBACK];
    struct pending_acquisition *pending =
        wrap(words[0].pointer, (access_mode)words[SP_ACQUIRE_MODE].number, (int)callback[2].number,
             &callback->callback, &callback[1].pointer);
    if (!pending)
        return;
    /* Only StarPU-MPI asks for the number of the first job. */
    if (callback[4].pointer)
        sp_recorder_tie_to_message(words[0].pointer, &pending->acquisition.identity,
                                   &pending->acquisition.submit);
#if SP_STARPU_1_4
    if ((pending->placement = words[SP_ACQUIRE_PLACEMENT].placement))
        words[SP_ACQUIRE_PLACEMENT].placement = placed;
#endif
#if SP_STARPU_MASTER
    if ((pending->soon = words[SP_ACQUIRE_SOON].soon))
        words[SP_ACQUIRE_SOON].soon = comes_soon;
#endif
}

/* Its parameters differ between versions, and we may be preloaded beside any. So it passes on more words than
 * any has. */
SP_CHECK_PROTOTYPE(int, starpu_data_acquire_on_node_cb_sequential_consistency_sync_jobids,
                   SP_ACQUIRE_PARAMETERS);
SP_STAND_IN_UNCHECKED(int, starpu_data_acquire_on_node_cb_sequential_consistency_sync_jobids, union word a,
                      union word b, union word c, union word d, union word e, union word f, union word g,
                      union word h, union word i, union word j, union word k, union word l, union word m,
                      union word n, union word o, union word p)
{
    union word words[] = {a, b, c, d, e, f, g, h, i, j, k};
    wrap_words(words);
    return SP_NEXT(starpu_data_acquire_on_node_cb_sequential_consistency_sync_jobids)(
        words[0], words[1], words[2], words[3], words[4], words[5], words[6], words[7], words[8], j, k, l, m,
        n, o, p);
}

/* A release from writing down to reading ends one acquisition and begins another. */
static struct sp_data_call begin_releasing(starpu_data_handle_t handle, unsigned kept)
{
    struct sp_data_call call = sp_data_call_begin(handle);
    if (!call.is_recorded || kept & STARPU_W)
        return call;
    record_release(handle);
    if (kept & STARPU_R) {
        struct sp_acquisition acquisition = ask(handle, STARPU_R, true);
        grant(&acquisition, 0);
    }
    return call;
}

SP_STAND_IN(void, starpu_data_release, starpu_data_handle_t handle)
{
    struct sp_data_call call = begin_releasing(handle, 0);
    SP_NEXT(starpu_data_release)(handle);
    sp_data_call_end(&call);
}

SP_STAND_IN(void, starpu_data_release_on_node, starpu_data_handle_t handle, int node)
{
    struct sp_data_call call = begin_releasing(handle, 0);
    SP_NEXT(starpu_data_release_on_node)(handle, node);
    sp_data_call_end(&call);
}

#if SP_STARPU_1_4
SP_STAND_IN(void, starpu_data_release_to, starpu_data_handle_t handle, access_mode kept)
{
    struct sp_data_call call = begin_releasing(handle, kept);
    SP_NEXT(starpu_data_release_to)(handle, kept);
    sp_data_call_end(&call);
}

SP_STAND_IN(void, starpu_data_release_to_on_node, starpu_data_handle_t handle, access_mode kept, int node)
{
    struct sp_data_call call = begin_releasing(handle, kept);
    SP_NEXT(starpu_data_release_to_on_node)(handle, kept, node);
    sp_data_call_end(&call);
}
#endif

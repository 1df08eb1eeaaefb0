/* Handles: when an address becomes a new one, and when the program or StarPU-MPI holds one. */
#include "starpu/trace_tasks.h"

static void record_handle(enum sp_record_type type, starpu_data_handle_t handle)
{
    sp_recorder_add(&(struct sp_record){
        .type = type, .count = 1, .keys = &(uint64_t){(uintptr_t)handle}, .instant = sp_clock_ns()});
}

void starpu_data_register(starpu_data_handle_t *handleptr, int home_node, void *data_interface,
                          struct starpu_data_interface_ops *ops)
{
    sp_real_find();
    sp_real.data_register(handleptr, home_node, data_interface, ops);
    if (sp_starpu_is_traced())
        record_handle(SP_RECORD_REGISTER, *handleptr);
}

void starpu_data_partition(starpu_data_handle_t initial_handle, struct starpu_data_filter *f)
{
    sp_real_find();
    sp_real.data_partition(initial_handle, f);
    for (int i = 0; sp_starpu_is_traced() && i < sp_real.data_get_nb_children(initial_handle); i++)
        record_handle(SP_RECORD_REGISTER, sp_real.data_get_child(initial_handle, (unsigned)i));
}

void starpu_data_partition_plan(starpu_data_handle_t initial_handle, struct starpu_data_filter *f,
                                starpu_data_handle_t *children)
{
    sp_real_find();
    sp_real.data_partition_plan(initial_handle, f, children);
    if (!sp_starpu_is_traced())
        return;
    unsigned count = f->get_nchildren ? f->get_nchildren(f, initial_handle) : f->nchildren;
    for (unsigned i = 0; i < count; i++)
        record_handle(SP_RECORD_REGISTER, children[i]);
}

struct acquisition {
    uint64_t access, identity, submitter;
    int64_t submit;
    uint32_t thread;
    struct sp_labels labels;
};

static struct acquisition ask(starpu_data_handle_t handle, enum starpu_data_access_mode mode, bool ordered)
{
    struct sp_thread *thread = sp_thread();
    return (struct acquisition){.access = sp_trace_access(handle, mode, ordered),
                                .submitter = sp_trace_current_identity(),
                                .submit = sp_clock_ns(),
                                .thread = sp_recorder_thread(),
                                .labels =
                                    thread ? sp_labels_now(thread) : (struct sp_labels){SP_NONE, SP_NONE}};
}

/* Its end is a record of its own, as any thread may release the handle. */
static void grant(const struct acquisition *acquisition, bool blocking)
{
    int64_t now = sp_clock_ns();
    sp_recorder_add(
        &(struct sp_record){.type = SP_RECORD_TASK,
                            .count = 1,
                            .keys = &acquisition->access,
                            .task = {.end = now,
                                     .ready = now,
                                     .submit = acquisition->submit,
                                     .identity = (int64_t)acquisition->identity,
                                     .iteration = (int32_t)acquisition->labels.iteration,
                                     .region = (int32_t)acquisition->labels.region,
                                     .thread = acquisition->thread,
                                     .submitter = (int64_t)acquisition->submitter,
                                     .flags = SP_TASK_ACQUIRE | (blocking ? SP_TASK_BLOCKING : 0)}});
}

/* Every blocking acquisition comes here, also those of partitioning and invalidation. */
int starpu_data_acquire_on_node(starpu_data_handle_t handle, int node, enum starpu_data_access_mode mode)
{
    int64_t begin = sp_trace_wait_begin();
    if (!sp_starpu_is_traced() || !handle) {
        sp_trace_wait_leave(begin);
        return sp_real.data_acquire_on_node(handle, node, mode);
    }
    struct acquisition acquisition = ask(handle, mode, true);
    int status = sp_real.data_acquire_on_node(handle, node, mode);
    bool blocking = sp_trace_wait_leave(begin);
    if (!status)
        grant(&acquisition, blocking);
    return status;
}

int starpu_data_acquire_on_node_try(starpu_data_handle_t handle, int node, enum starpu_data_access_mode mode)
{
    sp_real_find();
    int status = sp_real.data_acquire_on_node_try(handle, node, mode);
    if (!status && sp_starpu_is_traced()) {
        struct acquisition acquisition = ask(handle, mode, true);
        grant(&acquisition, false);
    }
    return status;
}

/*
 * Every acquisition with a callback comes to one function, whose parameters differ between StarPU's series.
 * We may be preloaded into a program of the other series, so they are taken and passed on as whole words.
 */
union word {
    uintptr_t number;
    void *pointer;
    void (*callback)(void *);
    void (*placement)(void *, int *, enum starpu_data_access_mode);
};

enum parameter {
    HANDLE,
    NODE,
    MODE,
#if SP_STARPU_1_4
    PLACEMENT,
#endif
    CALLBACK,
    ARGUMENT,
    ORDERED,
    QUICK,
    FIRST_JOB /* only StarPU-MPI asks for it */
};

struct pending_acquisition {
    struct acquisition acquisition;
    union word callback, placement, argument;
};

static void acquired(void *argument)
{
    struct pending_acquisition pending = *(struct pending_acquisition *)argument;
    free(argument);
    grant(&pending.acquisition, false);
    uint64_t outer = sp_trace_acquisition;
    sp_trace_acquisition = pending.acquisition.identity;
    pending.callback.callback(pending.argument.pointer);
    sp_trace_acquisition = outer;
}

#if SP_STARPU_1_4
static void placed(void *argument, int *node, enum starpu_data_access_mode mode)
{
    const struct pending_acquisition *pending = argument;
    pending->placement.placement(pending->argument.pointer, node, mode);
}
#endif

static void wrap_callbacks(union word *words)
{
    struct pending_acquisition *pending = malloc(sizeof *pending);
    if (!pending) {
        sp_recorder_add_gap(SP_GAP_MEMORY);
        return;
    }
    *pending = (struct pending_acquisition){
        .acquisition = ask(words[HANDLE].pointer, (enum starpu_data_access_mode)words[MODE].number,
                           (int)words[ORDERED].number),
        .callback = words[CALLBACK],
        .argument = words[ARGUMENT]};
    pending->acquisition.identity = sp_recorder_new_identity();
    if (words[FIRST_JOB].pointer)
        sp_recorder_tie_to_message(words[HANDLE].pointer, &pending->acquisition.identity,
                                   &pending->acquisition.submit);
    words[CALLBACK].callback = acquired;
    words[ARGUMENT].pointer = pending;
#if SP_STARPU_1_4
    pending->placement = words[PLACEMENT];
    if (words[PLACEMENT].placement)
        words[PLACEMENT].placement = placed;
#endif
}

typedef int acquire_function(union word, union word, union word, union word, union word, union word,
                             union word, union word, union word, union word, union word);

__attribute__((visibility("default"))) acquire_function
    sp_acquire_later __asm__("starpu_data_acquire_on_node_cb_sequential_consistency_sync_jobids");

int sp_acquire_later(union word a, union word b, union word c, union word d, union word e, union word f,
                     union word g, union word h, union word i, union word j, union word k)
{
    sp_real_find();
    union word words[] = {a, b, c, d, e, f, g, h, i};
    if (sp_starpu_is_traced() && words[HANDLE].pointer && words[CALLBACK].callback)
        wrap_callbacks(words);
    void (*real)(void) = (void (*)(void))sp_real.data_acquire_on_node_cb_sequential_consistency_sync_jobids;
    return ((acquire_function *)real)(words[0], words[1], words[2], words[3], words[4], words[5], words[6], h,
                                      i, j, k);
}

#if SP_STARPU_1_4
/* Every release comes here. One from writing down to reading ends one acquisition and begins another. */
void starpu_data_release_to_on_node(starpu_data_handle_t handle, enum starpu_data_access_mode down_to_mode,
                                    int node)
{
    sp_real_find();
    if (sp_starpu_is_traced() && handle && !(down_to_mode & STARPU_W)) {
        record_handle(SP_RECORD_RELEASE, handle);
        if (down_to_mode != STARPU_NONE) {
            struct acquisition acquisition = ask(handle, down_to_mode, true);
            grant(&acquisition, false);
        }
    }
    sp_real.data_release_to_on_node(handle, down_to_mode, node);
}
#else
/* Every release comes here. */
void starpu_data_release_on_node(starpu_data_handle_t handle, int node)
{
    sp_real_find();
    if (sp_starpu_is_traced())
        record_handle(SP_RECORD_RELEASE, handle);
    sp_real.data_release_on_node(handle, node);
}
#endif

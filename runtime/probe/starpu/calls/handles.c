/* The calls that end a handle, so that its address may be another's, and those that wait for its tasks. */
#include "probe/starpu/calls/acquisitions.h"

#include "probe/starpu/data.h"

#include <stdarg.h>

static struct sp_data_call begin_ending(starpu_data_handle_t handle)
{
    struct sp_data_call call = sp_data_call_begin(handle);
    if (handle && !call.was_inside)
        call.wait_begin = sp_trace_wait_begin();
    return call;
}

static void finish_ending(const struct sp_data_call *call, starpu_data_handle_t handle)
{
    sp_trace_wait_end(call->wait_begin, SP_WAIT_UNREGISTER, 0, &(uint64_t){(uintptr_t)handle},
                      call->is_recorded);
    /* The wait's record ends the handle too, but a worker's call has none. */
    if (call->is_recorded && !call->wait_begin)
        sp_trace_handle_ends(handle);
    sp_data_call_end(call);
}

SP_STAND_IN(void, starpu_data_unregister, starpu_data_handle_t handle)
{
    struct sp_data_call call = begin_ending(handle);
    SP_NEXT(starpu_data_unregister)(handle);
    finish_ending(&call, handle);
}

SP_STAND_IN(void, starpu_data_unregister_no_coherency, starpu_data_handle_t handle)
{
    struct sp_data_call call = begin_ending(handle);
    SP_NEXT(starpu_data_unregister_no_coherency)(handle);
    finish_ending(&call, handle);
}

/* Splitting and gathering write a handle and all its parts, and so order the tasks on either. */
static void hold_with_parts(struct sp_data_call *call, starpu_data_handle_t handle)
{
    if (!call->is_recorded)
        return;
    uint64_t *access = sp_array_push(&call->accesses);
    if (!access) {
        sp_recorder_add_gap(SP_GAP_MEMORY);
        return;
    }
    *access = sp_trace_access(handle, STARPU_RW, true);
    for (int i = 0, count = sp_real.data_get_nb_children(handle); i < count; i++) {
        starpu_data_handle_t part = sp_real.data_get_child(handle, (unsigned)i);
        if (call->flags & SP_TASK_PARTITIONS)
            sp_datum_is_made(&part, handle, (unsigned)i);
        hold_with_parts(call, part);
    }
}

static void finish_partitioning(struct sp_data_call *call, starpu_data_handle_t handle)
{
    call->flags = SP_TASK_PARTITIONS;
    hold_with_parts(call, handle);
    sp_brief_hold_end(call, handle);
    sp_array_free(&call->accesses);
}

SP_STAND_IN(void, starpu_data_unpartition, starpu_data_handle_t handle, unsigned node)
{
    struct sp_data_call call = sp_brief_hold_begin(handle);
    call.flags = SP_TASK_UNPARTITIONS;
    hold_with_parts(&call, handle);
    SP_NEXT(starpu_data_unpartition)(handle, node);
    sp_brief_hold_end(&call, handle);
    for (size_t i = 1; i < call.accesses.count; i++) {
        uintptr_t part = call.accesses.items[i] & ~(uint64_t)SP_ACCESS_MASK;
        sp_trace_handle_ends((starpu_data_handle_t)part); // NOLINT(performance-no-int-to-ptr)
    }
    sp_array_free(&call.accesses);
}

/* StarPU's own last accesses come first, and are still the old handle's. */
SP_STAND_IN(void, starpu_data_unregister_submit, starpu_data_handle_t handle)
{
    SP_NEXT(starpu_data_unregister_submit)(handle);
    if (sp_starpu_is_traced())
        sp_trace_handle_ends(handle);
}

static void end_parts(unsigned count, starpu_data_handle_t *parts)
{
    for (unsigned i = 0; parts && i < count; i++)
        sp_trace_handle_ends(parts[i]);
    free(parts);
}

/* StarPU may clear the program's array. */
static starpu_data_handle_t *copy_parts(unsigned count, const starpu_data_handle_t *parts)
{
    if (!sp_starpu_is_traced())
        return NULL;
    starpu_data_handle_t *copy = calloc((size_t)count + 1, sizeof *copy);
    if (!copy)
        sp_recorder_add_gap(SP_GAP_MEMORY);
    for (unsigned i = 0; copy && i < count; i++)
        copy[i] = parts[i];
    return copy;
}

SP_STAND_IN(void, starpu_data_partition_clean, starpu_data_handle_t handle, unsigned count,
            starpu_data_handle_t *parts)
{
    starpu_data_handle_t *copy = copy_parts(count, parts);
    SP_NEXT(starpu_data_partition_clean)(handle, count, parts);
    end_parts(count, copy);
}

SP_STAND_IN(void, starpu_data_partition, starpu_data_handle_t handle, struct starpu_data_filter *filter)
{
    struct sp_data_call call = sp_brief_hold_begin(handle);
    SP_NEXT(starpu_data_partition)(handle, filter);
    finish_partitioning(&call, handle);
}

/* A list of arguments cannot be passed on. Each call applies its filters to the parts that there are so far.
 */
SP_STAND_IN(void, starpu_data_map_filters, starpu_data_handle_t handle, unsigned count, ...)
{
    struct sp_data_call call = sp_brief_hold_begin(handle);
    va_list arguments;
    va_start(arguments, count);
    for (unsigned i = 0; i < count; i++)
        SP_NEXT(starpu_data_map_filters)(handle, 1, va_arg(arguments, struct starpu_data_filter *));
    va_end(arguments);
    finish_partitioning(&call, handle);
}

SP_STAND_IN(void, starpu_data_invalidate, starpu_data_handle_t handle)
{
    struct sp_data_call call = sp_brief_hold_begin(handle);
    SP_NEXT(starpu_data_invalidate)(handle);
    sp_brief_hold_end(&call, handle);
}

#if SP_STARPU_1_4_7
SP_STAND_IN(void, starpu_data_deinitialize, starpu_data_handle_t handle)
{
    struct sp_data_call call = sp_brief_hold_begin(handle);
    SP_NEXT(starpu_data_deinitialize)(handle);
    sp_brief_hold_end(&call, handle);
}

SP_STAND_IN(void, starpu_data_partition_clean_node, starpu_data_handle_t handle, unsigned count,
            starpu_data_handle_t *parts, int node)
{
    starpu_data_handle_t *copy = copy_parts(count, parts);
    SP_NEXT(starpu_data_partition_clean_node)(handle, count, parts, node);
    end_parts(count, copy);
}

SP_STAND_IN(void, starpu_data_map_filters_parray, starpu_data_handle_t handle, int count,
            struct starpu_data_filter **filters)
{
    struct sp_data_call call = sp_brief_hold_begin(handle);
    SP_NEXT(starpu_data_map_filters_parray)(handle, count, filters);
    finish_partitioning(&call, handle);
}

SP_STAND_IN(void, starpu_data_map_filters_array, starpu_data_handle_t handle, int count,
            struct starpu_data_filter *filters)
{
    struct sp_data_call call = sp_brief_hold_begin(handle);
    SP_NEXT(starpu_data_map_filters_array)(handle, count, filters);
    finish_partitioning(&call, handle);
}
#endif

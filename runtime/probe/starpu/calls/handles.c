/* The calls that end a handle, so that its address may be another's, and those that wait for its tasks. */
#include "probe/starpu/calls/acquisitions.h"

#include <stdarg.h>

struct ending {
    struct sp_data_call call;
    SP_ARRAY(uint64_t) handles;
};

static void end_handle(struct ending *ending, starpu_data_handle_t handle)
{
    uint64_t *key = sp_array_push(&ending->handles);
    if (key)
        *key = (uintptr_t)handle;
    else
        sp_recorder_add_gap(SP_GAP_MEMORY);
}

static void end_children(struct ending *ending, starpu_data_handle_t handle)
{
    for (int i = 0, count = sp_real.data_get_nb_children(handle); i < count; i++) {
        starpu_data_handle_t child = sp_real.data_get_child(handle, (unsigned)i);
        end_children(ending, child);
        end_handle(ending, child);
    }
}

static struct ending begin_ending(starpu_data_handle_t handle,
                                  void (*choose)(struct ending *, starpu_data_handle_t))
{
    struct ending ending = {.call = sp_data_call_begin(handle)};
    if (ending.call.is_recorded)
        choose(&ending, handle);
    if (handle && !ending.call.was_inside)
        ending.call.wait_begin = sp_trace_wait_begin();
    return ending;
}

static void finish_ending(struct ending *ending)
{
    sp_trace_wait_end(ending->call.wait_begin, SP_WAIT_UNREGISTER, 0, ending->handles.items,
                      (uint32_t)ending->handles.count);
    /* The wait's record ends the handles too, but a worker's call has none. */
    for (size_t i = 0; !ending->call.wait_begin && i < ending->handles.count;
         i++) // NOLINTNEXTLINE(performance-no-int-to-ptr)
        sp_trace_handle_ends((starpu_data_handle_t)(uintptr_t)ending->handles.items[i]);
    sp_array_free(&ending->handles);
    sp_data_call_end(&ending->call);
}

SP_STAND_IN(void, starpu_data_unregister, starpu_data_handle_t handle)
{
    struct ending ending = begin_ending(handle, end_handle);
    SP_NEXT(starpu_data_unregister)(handle);
    finish_ending(&ending);
}

SP_STAND_IN(void, starpu_data_unregister_no_coherency, starpu_data_handle_t handle)
{
    struct ending ending = begin_ending(handle, end_handle);
    SP_NEXT(starpu_data_unregister_no_coherency)(handle);
    finish_ending(&ending);
}

SP_STAND_IN(void, starpu_data_unpartition, starpu_data_handle_t handle, unsigned node)
{
    struct ending ending = begin_ending(handle, end_children);
    SP_NEXT(starpu_data_unpartition)(handle, node);
    finish_ending(&ending);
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
    sp_brief_hold_end(&call, handle);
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
    sp_brief_hold_end(&call, handle);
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
    sp_brief_hold_end(&call, handle);
}

SP_STAND_IN(void, starpu_data_map_filters_array, starpu_data_handle_t handle, int count,
            struct starpu_data_filter *filters)
{
    struct sp_data_call call = sp_brief_hold_begin(handle);
    SP_NEXT(starpu_data_map_filters_array)(handle, count, filters);
    sp_brief_hold_end(&call, handle);
}
#endif

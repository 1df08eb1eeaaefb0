#include "probe/starpu/data/datum.h"

#include "core/base/address_map.h"
#include "core/base/text.h"
#include "core/model/labels.h"
#include "probe/starpu/data.h"
#include "probe/starpu/data/copies.h"
#include "probe/starpu/data/interfaces.h"
#include "probe/starpu/trace.h"
#include "probe/workers/call_site.h"

#include <stdarg.h>
#include <string.h>

/* StarPU keeps five. */
#define MOST_COORDINATES 8

static struct sp_address_map data;
static _Atomic uint64_t numbers;
static pthread_mutex_t lock_of_names = PTHREAD_MUTEX_INITIALIZER;

struct sp_live_datum *sp_datum_find(starpu_data_handle_t handle)
{
    sp_slot *slot = sp_address_find(&data, handle);
    return slot ? atomic_load_explicit(slot, memory_order_acquire) : NULL;
}

struct sp_live_datum *sp_datum_of(starpu_data_handle_t handle)
{
    struct sp_live_datum *datum = sp_datum_find(handle);
    sp_slot *slot = !datum && sp_interface_reports_end(handle) ? sp_address_add(&data, handle) : NULL;
    if (!slot || !(datum = calloc(1, sizeof *datum)))
        return datum;
    datum->number = ++numbers;
    void *other = NULL;
    if (atomic_compare_exchange_strong(slot, &other, datum))
        return datum;
    free(datum);
    return other;
}

uint64_t sp_datum_record(starpu_data_handle_t handle, int64_t instant)
{
    int saved_errno = errno;
    struct sp_live_datum *datum = sp_datum_of(handle);
    int64_t number = (int64_t)(datum ? datum->number : ++numbers);
    int coordinates[MOST_COORDINATES];
    unsigned dimensions = sp_real.data_get_coordinates_array(handle, SP_LENGTH(coordinates), coordinates);
    pthread_mutex_lock(&lock_of_names);
    struct sp_data_label label = sp_data_label_of(datum ? datum->name : NULL, coordinates, dimensions);
    uint16_t site = datum && !datum->name ? datum->site : 0;
    if (datum)
        datum->is_recorded = true;
    pthread_mutex_unlock(&lock_of_names);
    sp_recorder_add_text((struct sp_record){.type = SP_RECORD_DATUM,
                                            .datum = {.id = number,
                                                      .instant = instant,
                                                      .handle = (intptr_t)handle,
                                                      .number = number,
                                                      .site = site}},
                         label.text);
    errno = saved_errno;
    return (uint64_t)number;
}

void sp_datum_is_made(const starpu_data_handle_t *handle, starpu_data_handle_t whole, unsigned part)
{
    if (!sp_starpu_is_traced())
        return;
    int saved_errno = errno;
    struct sp_live_datum *datum = sp_datum_of(*handle);
    const struct sp_live_datum *parent = whole ? sp_datum_find(whole) : NULL;
    if (datum && !datum->site && !datum->is_recorded)
        datum->site = sp_call_site();
    if (datum && parent) {
        pthread_mutex_lock(&lock_of_names);
        if (parent->name && !datum->name)
            datum->name = sp_text_format("%s[%u]", parent->name, part);
        pthread_mutex_unlock(&lock_of_names);
    }
    errno = saved_errno;
}

void sp_datum_ends(starpu_data_handle_t handle)
{
    sp_slot *slot = sp_address_find(&data, handle);
    struct sp_live_datum *datum = slot && *slot ? atomic_exchange(slot, NULL) : NULL;
    if (!datum)
        return;
    sp_copies_end_with(handle);
    sp_trace_handle_is_freed(handle);
    free(datum->name);
    free(datum);
}

/* StarPU passes the name to FxT, and does not keep it. */
SP_STAND_IN(void, starpu_data_set_name, starpu_data_handle_t handle, const char *name)
{
    int saved_errno = errno;
    struct sp_live_datum *datum = handle && name && sp_starpu_is_traced() ? sp_datum_of(handle) : NULL;
    if (datum) {
        pthread_mutex_lock(&lock_of_names);
        free(datum->name);
        datum->name = strndup(name, SP_DATA_LABEL_SIZE);
        pthread_mutex_unlock(&lock_of_names);
        if (datum->is_recorded)
            sp_datum_record(handle, sp_clock_ns());
    }
    errno = saved_errno;
    SP_NEXT(starpu_data_set_name)(handle, name);
}

/* The trace has a part from when it is made, before the program can give it coordinates. */
SP_STAND_IN(void, starpu_data_set_coordinates_array, starpu_data_handle_t handle, unsigned dimensions,
            int *coordinates)
{
    SP_NEXT(starpu_data_set_coordinates_array)(handle, dimensions, coordinates);
    const struct sp_live_datum *datum = sp_starpu_is_traced() ? sp_datum_find(handle) : NULL;
    if (datum && datum->is_recorded)
        sp_datum_record(handle, sp_clock_ns());
}

/* A list of arguments cannot be passed on. StarPU's function does just this. */
SP_STAND_IN(void, starpu_data_set_coordinates, starpu_data_handle_t handle, unsigned dimensions, ...)
{
    int coordinates[MOST_COORDINATES];
    dimensions = dimensions < MOST_COORDINATES ? dimensions : MOST_COORDINATES;
    va_list arguments;
    va_start(arguments, dimensions);
    for (unsigned i = 0; i < dimensions; i++)
        coordinates[i] = va_arg(arguments, int);
    va_end(arguments);
    sp_stand_in_starpu_data_set_coordinates_array(handle, dimensions, coordinates);
}

/* The keys of a stored profile's rows. One table for each kind of row drives both writing and reading. */
#ifndef SP_CORE_STORE_FIELDS_H
#define SP_CORE_STORE_FIELDS_H

#include "core/model/profile.h"

enum sp_field_type {
    SP_FIELD_FLAG,    /* bool */
    SP_FIELD_ID,      /* int, not negative */
    SP_FIELD_PLACE,   /* int, null if negative */
    SP_FIELD_INDEX,   /* uint32_t, null if SP_NONE */
    SP_FIELD_COUNT,   /* uint64_t; from 2^63, which Jansson cannot read, a string of digits */
    SP_FIELD_TALLY,   /* int64_t, null if negative */
    SP_FIELD_REAL,    /* double, null if not finite */
    SP_FIELD_NAME,    /* const char *, never NULL */
    SP_FIELD_TEXT,    /* const char *, null if NULL */
    SP_FIELD_FIGURES, /* a struct, as an object of its own */
};

/* A table of fields ends with a NULL key. */
struct sp_field {
    const char *key;
    enum sp_field_type type;
    bool optional; /* a missing one reads as null, as older profiles lack it */
    size_t offset;
    const struct sp_field *members; /* of SP_FIELD_FIGURES */
};

extern const struct sp_field sp_rank_fields[], sp_setting_fields[], sp_worker_fields[], sp_kernel_fields[],
    sp_kernel_part_fields[], sp_named_part_fields[], sp_iteration_fields[], sp_timer_fields[],
    sp_timer_part_fields[], sp_running_fields[], sp_threads_fields[], sp_library_fields[],
    sp_memory_node_fields[], sp_bus_fields[], sp_traffic_fields[], sp_arrivals_fields[],
    sp_device_function_fields[], sp_device_route_fields[];

/* "regions", "phases" and "groups". */
extern const char *const sp_timer_keys[SP_TIMER_KINDS];

#endif

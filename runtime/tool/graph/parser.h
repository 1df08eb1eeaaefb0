/* The state of reading one file, and the functions that take its records. */
#ifndef SP_TOOL_GRAPH_PARSER_H
#define SP_TOOL_GRAPH_PARSER_H

#include "tool/graph/loader.h"
#include "tool/symbols/calls.h"

/* Each maps a file's identifiers to indexes in the profile or the trace. The first are the timers', by kind.
 */
enum {
    SP_TABLE_KERNELS = SP_TIMER_KINDS,
    SP_TABLE_ITERATIONS,
    SP_TABLE_WORKERS,
    SP_TABLE_THREADS,
    SP_TABLE_NAMES,
    SP_TABLE_TEAMS,
    SP_TABLE_NODES,
    SP_TABLE_DATA,
    SP_TABLES
};

/* A function that a GPU ran for one run of a task. */
struct sp_device_work {
    uint64_t run;
    int64_t start, end;
};

struct sp_parser {
    struct sp_loader *loader;
    struct sp_trace *trace;
    struct sp_profile *profile;
    struct sp_loaded_rank *rank;
    bool resolved, ended;
    struct sp_map tables[SP_TABLES], objects[SP_SPACES];
    SP_ARRAY(uint32_t) latest_tasks; /* by worker: the index plus one */
    SP_ARRAY(uint64_t) identities;   /* of this file's tasks */
    SP_ARRAY(struct sp_device_work) device_work;
    struct sp_calls calls;
};

static inline bool sp_is_below(int64_t number, int64_t limit)
{
    return number >= 0 && number < limit;
}

/* Sums of a few instants must not overflow. */
#define SP_INSTANT_LIMIT (INT64_C(1) << 59)

static inline bool sp_is_instant(int64_t instant)
{
    return instant > -SP_INSTANT_LIMIT && instant < SP_INSTANT_LIMIT;
}

static inline bool sp_is_interval(int64_t end, int64_t duration)
{
    return sp_is_instant(end) && sp_is_below(duration, SP_INSTANT_LIMIT);
}

static inline int64_t sp_clamp(int64_t number, int64_t least, int64_t most)
{
    return number < least ? least : number > most ? most : number;
}

static inline void sp_parser_reach(struct sp_parser *parser, int64_t instant)
{
    if (instant > parser->rank->last)
        parser->rank->last = instant;
}

static inline void sp_parser_add_event(struct sp_parser *parser, enum sp_event_kind kind, int64_t instant,
                                       size_t subject, uint32_t object)
{
    SP_LOADER_ADD(parser->loader, &parser->rank->events, instant, (uint32_t)subject, object, kind);
}

/* Reading the file of the loader's last rank: its first frame, which speaks for all, then its records. */
struct sp_parser sp_parser_begin(struct sp_loader *loader, const char *path);
void sp_parser_take_frame(struct sp_parser *parser, const struct sp_frame_fields *frame, uint32_t version);
int sp_parser_take(struct sp_parser *parser, const struct sp_record *record);
void sp_parser_end(struct sp_parser *parser, const char *damage, const char *path);

/* The number of the handle, tag or identity, which is new if the key is. */
uint32_t sp_parser_object(struct sp_parser *parser, enum sp_object_space space, uint64_t key);

/* Enters the index in the table, and gives it back. SP_NONE marks the loader as failed. */
uint32_t sp_parser_define(struct sp_parser *parser, int table, int64_t id, uint32_t index);

/* The index, or SP_NONE. */
static inline uint32_t sp_parser_find(const struct sp_parser *parser, int table, int64_t id)
{
    return id < 0 ? SP_NONE : sp_map_get(&parser->tables[table], (uint64_t)id);
}

/* These make up a row if the definition was in a frame that is lost. SP_NONE on failure. */
uint32_t sp_parser_worker(struct sp_parser *parser, int64_t id);
uint32_t sp_parser_node(struct sp_parser *parser, int64_t id);
uint32_t sp_parser_datum(struct sp_parser *parser, int64_t id);
uint32_t sp_parser_thread(struct sp_parser *parser, int64_t id);
uint32_t sp_parser_kernel(struct sp_parser *parser, int64_t id);

/* The rank that a field stands for, or -1. A recorded file is all of the rank that it is loaded as. */
int sp_parser_rank(struct sp_parser *parser, int64_t field);

/* Takes a record of one type, as SP_RECORD_TABLE says. Gives 0, or -EINVAL if the record is invalid. */
typedef int sp_record_taker(struct sp_parser *parser, const struct sp_record *record);

sp_record_taker sp_take_kernel, sp_take_timer, sp_take_iteration, sp_take_worker, sp_take_thread,
    sp_take_name, sp_take_binary, sp_take_call, sp_take_team, sp_take_system_id; /* in tables.c */
sp_record_taker sp_take_task, sp_take_callback, sp_take_role, sp_take_accesses;  /* in parse_tasks.c */
sp_record_taker sp_take_node, sp_take_datum, sp_take_transfer, sp_take_use;      /* in movement.c */
sp_record_taker sp_take_device_work, sp_take_device_copy;                        /* in device_times.c */

/* Once the file is read: gives the names that are calls their final sites, and frees the calls. */
void sp_parser_name_calls(struct sp_parser *parser);

/* After that: gives the file's data with no name the sites that made them. */
void sp_parser_name_origins(struct sp_parser *parser);

/* Once the file is read: gives its tasks their time on the device. */
void sp_parser_time_tasks(struct sp_parser *parser);

#endif

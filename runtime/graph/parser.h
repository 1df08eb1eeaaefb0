/* The state of reading one file, and its tables of kernels, timers, iterations, workers and threads. */
#ifndef SP_GRAPH_PARSER_H
#define SP_GRAPH_PARSER_H

#include "graph/loader.h"

/* Each maps a file's identifiers to indexes in the profile or the trace. The first are the timers', by kind.
 */
enum {
    SP_TABLE_KERNELS = SP_TIMER_KINDS,
    SP_TABLE_ITERATIONS,
    SP_TABLE_WORKERS,
    SP_TABLE_THREADS,
    SP_TABLES
};

struct sp_parser {
    struct sp_loader *loader;
    struct sp_trace *trace;
    struct sp_profile *profile;
    struct sp_loaded_rank *rank;
    bool resolved, ended;
    struct sp_map tables[SP_TABLES], objects[SP_SPACES];
    SP_ARRAY(uint32_t) latest_tasks; /* by worker: the index plus one */
    SP_ARRAY(uint64_t) names;        /* of this file's tasks */
};

static inline bool sp_is_below(int64_t number, int64_t limit)
{
    return number >= 0 && number < limit;
}

/* The index, or SP_NONE. */
static inline uint32_t sp_parser_find(const struct sp_parser *parser, int table, int64_t id)
{
    return id < 0 ? SP_NONE : sp_map_get(&parser->tables[table], (uint64_t)id);
}

/* These make up a row if the definition was in a frame that is lost. SP_NONE on failure. */
uint32_t sp_parser_worker(struct sp_parser *parser, int64_t id);
uint32_t sp_parser_thread(struct sp_parser *parser, int64_t id);
uint32_t sp_parser_kernel(struct sp_parser *parser, int64_t id);

/* The rank that a field stands for, or -1. A recorded file is all of the rank that it is loaded as. */
int sp_parser_rank(struct sp_parser *parser, int64_t field);

/* Takes the record of a kernel, timer, iteration, worker or thread. False if it is invalid. */
bool sp_parser_define(struct sp_parser *parser, const struct sp_record *record);

#endif

/*
 * Import of what starpu_fxt_tool writes: first the files are read into a graph of jobs, which then becomes a
 * profile and a trace. Times are nanoseconds on the files' own axis. A zeroed graph is empty.
 */
#ifndef SP_TOOL_IMPORT_IMPORT_H
#define SP_TOOL_IMPORT_IMPORT_H

#include "tool/model/trace.h"

#include <stdio.h>

#define SP_NO_TIME INT64_MIN

enum {
    SP_IMPORT_MAX_WORKERS = 1 << 16, /* of one rank */
    SP_IMPORT_ITERATION_LEVELS = 2   /* as many as StarPU keeps */
};

struct sp_import_job {
    int64_t submit, ready, start, end; /* or SP_NO_TIME */
    int64_t fetch;                     /* for which its worker waited for transfers, before the start */
    double flops;
    uint64_t bytes;
    uint64_t tag; /* or 0 */
    uint64_t iteration[SP_IMPORT_ITERATION_LEVELS];
    uint32_t kernel, name, source; /* in the graph's names, or SP_NONE */
    uint32_t first_access, access_count;
    uint32_t first_edge; /* those of its record stand together from here */
    int32_t priority;
    int rank, worker, memory_node;
    uint8_t iteration_depth;
    uint8_t kind;    /* an enum sp_task_kind */
    bool described;  /* false while it is only named as a dependency */
    bool by_program; /* and not by StarPU for its own ends */
    bool releases;   /* acquired data, as after a message */
    bool added;      /* by StarPU, to finish a reduction */
};

struct sp_import_access {
    uint32_t handle; /* numbered from 0 */
    uint8_t mode;    /* an enum sp_mode_of_access */
};

/* An address of a rank, which may stand for one piece of data after another. */
struct sp_import_handle {
    uint32_t registrations, records; /* so far, in paje.trace and in data.rec */
    uint32_t first_datum, datum;     /* the first and the latest that it has stood for, or SP_NONE */
};

/* One registration of an address. */
struct sp_import_datum {
    int64_t since; /* or SP_NO_TIME, if the files do not show it */
    uint32_t handle, registration;
    uint32_t next;    /* of its handle, or SP_NONE */
    const char *name; /* this and the coordinates are those of its links, if it moved */
    int coordinates[2];
};

struct sp_import_transfer {
    int64_t start, end;
    uint64_t bytes;
    int rank, source, destination;
    uint32_t datum; /* SP_NONE from StarPU 1.3 */
};

struct sp_import_use {
    int64_t instant;
    uint64_t bytes;
    int rank, node;
};

/* A message as paje.trace has it. */
struct sp_import_message {
    struct sp_delivery delivery;
    uint64_t id, tag; /* the tool's number for it, and MPI's tag or SP_NO_MPI_TAG */
};

#define SP_NO_MPI_TAG UINT64_MAX

struct sp_import_edge {
    uint32_t from, to;
};

struct sp_import {
    SP_ARRAY(struct sp_import_job) jobs;
    SP_ARRAY(struct sp_import_edge) edges;
    SP_ARRAY(struct sp_import_access) accesses;
    SP_ARRAY(struct sp_delivery) deliveries;
    SP_ARRAY(struct sp_import_handle) handles;
    SP_ARRAY(struct sp_import_datum) data;
    SP_ARRAY(struct sp_import_transfer) transfers;
    SP_ARRAY(struct sp_import_use) uses;
    struct sp_names names, tags;
    struct sp_map by_id, by_tag, by_address;
    struct sp_map labels;       /* from a handle and the number of its record in data.rec to one of `names` */
    struct sp_map mpi_tags;     /* from the same to its number in `by_mpi_tag` */
    struct sp_map by_mpi_tag;   /* numbers the pairs of a rank and a tag from 0 */
    struct sp_map message_ends; /* from twice a message's id to the job before it; plus one, after it */
    struct sp_profile known;    /* the workers that have names, the memory nodes, and notes */

    size_t unranked_files; /* each stands for the next rank */
    size_t half_timed;     /* tasks with a start and no end, or the reverse */
    bool cut_short, has_priorities, has_commutes;
    bool has_tags, has_tagged_dependencies, tags_read;
    bool loses_tag_edges; /* there were dependencies between tags, but the trace does not tell which */
    bool paje_read;
    bool lacks_dependencies; /* the tasks are paje.trace's */
    bool has_loose_messages; /* the messages are, and the tasks at an end of some are not known */
};

/* Each reader names the file `name` in its messages, and gives 0 or a negative errno with the error set. */

/* Reads tasks.rec, comms.rec or data.rec. Of a file that is cut short, the whole records are kept. */
int sp_import_records(struct sp_import *graph, FILE *file, const char *name, struct sp_error *error);

/*
 * These come after the records. dag.dot adds the dependencies between tags, and the ends of messages.
 * paje.trace adds workers, memory nodes, transfers and the waits for them, whether the raw trace is whole,
 * and the messages and the tasks if there are none yet.
 */
int sp_import_tags(struct sp_import *graph, FILE *file, const char *name, struct sp_error *error);
int sp_import_paje(struct sp_import *graph, FILE *file, const char *name, struct sp_error *error);

/* Fills an empty profile and an empty trace. Gives 0, -ENODATA if no task ran, or -ENOMEM. */
int sp_import_build(struct sp_import *graph, struct sp_profile *profile, struct sp_trace *trace);

void sp_import_free(struct sp_import *graph);

/* For the readers. Jobs are indexes; SP_NONE stands for lack of memory, and passes through. */
uint32_t sp_import_add_job(struct sp_import *graph, int rank, enum sp_task_kind kind);
uint32_t sp_import_find_job(struct sp_import *graph, int rank, uint64_t id); /* adds it if it is new */
uint32_t sp_import_find_handle(struct sp_import *graph, int rank, uint64_t address); /* likewise */
uint32_t sp_import_add_datum(struct sp_import *graph, uint32_t handle, int64_t since);
int sp_import_add_edge(struct sp_import *graph, uint32_t from, uint32_t to);

/* In `labels` or `mpi_tags`. SP_NONE also if it is unclear which record of data.rec is the datum's. */
uint32_t sp_import_look_up(const struct sp_import *graph, const struct sp_map *map,
                           const struct sp_import_datum *datum);

/* Gives the send, which the receive follows. */
uint32_t sp_import_add_message(struct sp_import *graph, struct sp_delivery message);

/* Adds messages whose tasks no record names, once all else is read. Gives 0 or -ENOMEM. */
int sp_import_link_messages(struct sp_import *graph, const struct sp_import_message *messages, size_t count);

/*
 * Reads "12", or as the tool writes it for several ranks "03_12", in that base. Leaves the rank alone if
 * there is none. Gives what follows, or NULL.
 */
const char *sp_import_parse_id(const char *text, int base, int *rank, uint64_t *id);

/* Whether the whole text is a number from 0 to 1e12, with a decimal point or comma. Under sp_locale_enter. */
bool sp_import_parse_real(char *text, double *number);

#define SP_IMPORT_ID_BITS 40

/* One key for a rank and the number of one of its jobs, threads or tags. */
static inline uint64_t sp_import_key(int rank, uint64_t id)
{
    return (uint64_t)rank << SP_IMPORT_ID_BITS ^ id;
}

#endif

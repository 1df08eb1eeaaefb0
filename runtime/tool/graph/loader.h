/*
 * What the steps of loading share.
 *
 * A recorded file holds no edges. They are recovered by replaying the accesses in the order in which the
 * tasks started. StarPU runs conflicting accesses in the order of their submission, so this is that order
 * wherever it matters, and it stays right when several threads submit at once, when a submission causes
 * others, and when an address or a tag is used again.
 *
 * Until the last step, tasks stand in the order of the files and are referred to by their places there.
 */
#ifndef SP_TOOL_GRAPH_LOADER_H
#define SP_TOOL_GRAPH_LOADER_H

#include "tool/graph/trace_file.h"
#include "tool/store/source.h"

/* Handles, tags and the identities of tasks are numbered together, as objects. */
enum sp_object_space {
    SP_SPACE_HANDLE,
    SP_SPACE_TAG,
    SP_SPACE_IDENTITY,
    SP_SPACES
};

/* A use is 32 bits: an object, how it is used (an enum sp_access, or one of these), and "the task's last". */
enum {
    SP_USE_AWAITS = SP_ACCESS_REDUCE + 1,
    SP_USE_ENDS,
};
#define SP_USE_LAST 1U
#define SP_USE(object, how) ((object) << 4 | (uint32_t)(how) << 1)
#define SP_USE_OBJECT(use) ((use) >> 4)
#define SP_USE_HOW(use) ((use) >> 1 & 7)
#define SP_MAX_OBJECTS SP_MAX_DATA

enum sp_event_kind {
    SP_EVENT_RENEW,      /* the object is a new one from now on */
    SP_EVENT_RESTART,    /* so are all tags */
    SP_EVENT_DEPEND,     /* the object `subject` depends on the object */
    SP_EVENT_SUBMIT,     /* the task `subject` is submitted by the object's running task */
    SP_EVENT_AWAIT,      /* the wait `subject` has waited for the object's latest task */
    SP_EVENT_UNREGISTER, /* the wait `subject` has waited for all that use the object */
    SP_EVENT_DATUM,      /* the object stands for the datum `subject` */
};

/* What happens between tasks. */
struct sp_event {
    int64_t instant;
    uint32_t subject, object;
    enum sp_event_kind kind;
};

/* An acquisition or a release. */
struct sp_hold {
    int64_t instant;
    uint32_t object;
    uint32_t task; /* SP_NONE for a release */
};

struct sp_posted_message {
    struct sp_message_fields fields;
    uint32_t object, thread;
    int rank;
    uint32_t task;
    uint32_t ordinal; /* among its rank's messages of that envelope and direction */
};

struct sp_clock_sample {
    int64_t instant, offset;
};

/* One rank's file. */
struct sp_loaded_rank {
    int rank;
    bool stale;           /* the profile lacks its figures */
    int64_t origin, wall; /* its start, on its own clock and since 1970 */
    int64_t last, reset;  /* the latest instant in it, and its latest reset */
    SP_ARRAY(struct sp_clock_sample) clock;
    SP_ARRAY(struct sp_window) windows;
    SP_ARRAY(struct sp_event) events;
    SP_ARRAY(struct sp_device_copy_fields) device_copies;
    size_t first_off_core, off_core_end;                     /* its records in the trace's list */
    size_t first_transfer, transfer_end, first_use, use_end; /* likewise */
    size_t next_event;
    uint64_t unloaded_tasks; /* that it executed, if only a part of its file is read */
    uint32_t restarts;
};

struct sp_loader {
    struct sp_trace *trace;
    struct sp_profile *profile;
    bool failed; /* out of memory; it stays set */
    bool resolved, messages_missed;

    /* Only some records are read. Their reader numbers the messages, and may give the trace its clocks. */
    bool is_part;
    int64_t cuts[2], margin; /* the part's first instant, the one after its last; how far beyond it reads */
    struct sp_map *stale;    /* if not NULL, gains the ranks whose figures are to be rebuilt from all parts */
    SP_ARRAY(uint32_t) numbers; /* by task, for users. Tasks past its end have none. */

    SP_ARRAY(struct sp_loaded_rank) ranks;
    SP_ARRAY(uint32_t) thread_ranks; /* by thread: its place in `ranks` */
    uint32_t object_count;
    SP_ARRAY(uint32_t) uses; /* a task's `first_edge` is its first use, or SP_NONE, until it gets its edges */
    SP_ARRAY(struct sp_data_access)
    accesses;                      /* of objects: tasks refer to these until they get their edges */
    SP_ARRAY(uint32_t) identities; /* by task: an object, or SP_NONE. Tasks past its end have none. */
    SP_ARRAY(struct sp_hold) holds;
    SP_ARRAY(struct sp_posted_message) messages;
    struct sp_map name_index;     /* from the address of a text to its place in the trace's `names` */
    struct sp_map partners;       /* from a receive to its send, and back */
    struct sp_map untimed;        /* its keys are the tasks with that flag */
    struct sp_map blocking_holds; /* from an acquisition to its wait */
    SP_ARRAY(uint32_t) order;     /* the tasks to keep, each after all that it can depend on */
};

/* Appends an item, given as the members of its initializer. Running out of memory marks the loader. */
#define SP_LOADER_ADD(loader, array, ...)                                                                    \
    ((array)->count < SP_NONE - 1 && !sp_array_reserve((array), (array)->count + 1)                          \
         ? (void)((array)->items[(array)->count] = (__typeof__(*(array)->items)){__VA_ARGS__},               \
                  (array)->count++)                                                                          \
         : (void)((loader)->failed = true))

static inline struct sp_loaded_rank *sp_loader_rank_of(const struct sp_loader *loader, uint32_t thread)
{
    return &loader->ranks.items[loader->thread_ranks.items[thread]];
}

/* Where a task stands in time. A receive can begin long before its send, so it goes by its end. */
static inline int64_t sp_loader_instant(const struct sp_task *task)
{
    return task->kind == SP_TASK_RECEIVE ? task->end : task->start;
}

/* Empties the trace, to load files into it. */
struct sp_loader sp_loader_begin(struct sp_trace *trace, struct sp_profile *profile);
void sp_loader_add_rank(struct sp_loader *loader, int number);

/* Takes the steps after parsing unless `status` is a failure, and frees the loader. As sp_trace_load. */
int sp_loader_finish(struct sp_loader *loader, int status, const char *path, struct sp_error *error);

/*
 * Sorts the holds, and calls `ends` for each acquisition whose release is among them. It drops those
 * releases, and gives the number of holds that are left. A release does not say which of several readers it
 * is for, so it ends the oldest.
 */
typedef void sp_hold_ender(void *context, struct sp_hold *acquisition, int64_t release);
size_t sp_match_holds(struct sp_hold *holds, size_t count, sp_hold_ender *ends, void *context);

/* The steps, in their order. */

/* Adds the records of the last rank's file. */
void sp_loader_parse(struct sp_loader *loader, struct sp_source *source, const char *path);

/* Ends each acquisition at its release, and finds those that are messages. */
void sp_loader_close_holds(struct sp_loader *loader);

/* Puts all instants on one axis, and settles the windows. */
void sp_loader_align(struct sp_loader *loader);

/* Pairs the sends and receives. */
void sp_loader_match_messages(struct sp_loader *loader);

/* Fills in `order`, and sorts the events. */
void sp_loader_order(struct sp_loader *loader);

/* Recovers the edges and the awaited tasks, and moves the tasks into their order. */
void sp_loader_connect(struct sp_loader *loader);

/* Drops the waits, spans and times off the core that lie outside the windows, and cuts the others to them. */
void sp_loader_clip(struct sp_loader *loader);

/* Drops the transfers and uses of memory that lie outside the windows, and puts the others in order. */
void sp_loader_clip_movement(struct sp_loader *loader);

/* Gives transfers the start and the end that a GPU's clock has for their copies. */
void sp_loader_time_transfers(struct sp_loader *loader);

/* Adds the waits that a limit on submitted tasks caused, where they are not recorded. */
void sp_loader_find_throttling(struct sp_loader *loader);

/* Gives the stale ranks their figures. */
void sp_loader_rebuild(struct sp_loader *loader);

/* Writes the memory nodes and the movement as the records of a resolved file. */
struct sp_sink;
void sp_put_movement(struct sp_sink *sink, const struct sp_movement *movement,
                     const struct sp_profile *profile);

void sp_loader_sort_waits(struct sp_loader *loader);

/* Cuts the interval to the first and last of the rank's windows that it meets. False if it meets none. */
bool sp_loader_in_windows(const struct sp_loaded_rank *rank, int64_t *begin, int64_t *end);

#endif

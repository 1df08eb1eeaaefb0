/*
 * The records of a trace file, and their bytes. docs/trace.md describes the format.
 *
 * A record is a type, a fixed number of integer fields, and then either keys or a text. Instants are
 * nanoseconds on the process's monotonic clock. An identifier of -1 stands for nothing.
 */
#ifndef SP_STORE_TRACE_RECORD_H
#define SP_STORE_TRACE_RECORD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The numbers in this file are stored: add to the end of a list only. */
enum sp_record_type {
    SP_RECORD_FRAME,
    SP_RECORD_END, /* all before `instant` is in the file */
    SP_RECORD_KERNEL,
    SP_RECORD_TIMER,
    SP_RECORD_ITERATION,
    SP_RECORD_WORKER,
    SP_RECORD_THREAD,
    SP_RECORD_WINDOW,
    SP_RECORD_RESET, /* what ended before `instant` is forgotten */
    SP_RECORD_TASK,
    SP_RECORD_CALLBACK,
    SP_RECORD_WAIT,
    SP_RECORD_SPAN,
    SP_RECORD_REGISTER,    /* from `instant` on, the keys are the addresses of new handles */
    SP_RECORD_RELEASE,     /* at `instant` the program let go of the handle that is the key */
    SP_RECORD_TASK_DEPEND, /* the keys name tasks */
    SP_RECORD_TAG_DEPEND,  /* the keys are tags */
    SP_RECORD_TAG_REMOVE,  /* from `instant` on, the key is a new tag */
    SP_RECORD_RESTART,     /* from `instant` on, every tag is new */
    SP_RECORD_GAP,
    SP_RECORD_MESSAGE,
    SP_RECORD_CLOCK,
    SP_RECORD_DELIVERY,
    SP_RECORD_TYPES
};

enum sp_frame_flag {
    SP_FRAME_RESOLVED = 1, /* the file holds a finished graph, to which the other flags apply */
    SP_FRAME_COMPLETE = 2,
    SP_FRAME_EDGES_KNOWN = 4,
    SP_FRAME_DETAILS_KNOWN = 8,
    SP_FRAME_RANKS_LINKED = 16,
};

enum sp_task_flag {
    SP_TASK_KIND_MASK = 7,  /* an enum sp_task_kind */
    SP_TASK_AWAITS_TAG = 8, /* it waits for what its tag depends on */
    SP_TASK_ENDS_TAG = 16,  /* its end completes its tag */
    SP_TASK_BLOCKING = 32,  /* an acquisition that blocked its thread until `start` */
};

/* How an access is ordered. Neighbours of one class run in any order, but for exclusive ones. */
enum sp_access {
    SP_ACCESS_UNORDERED,
    SP_ACCESS_EXCLUSIVE,
    SP_ACCESS_READ,
    SP_ACCESS_COMMUTE,
    SP_ACCESS_REDUCE,
};

/* An access is a key: the address of the handle, with its class in these bits. */
#define SP_ACCESS_MASK 7U

/* Why some of a trace is not known. */
enum sp_gap {
    SP_GAP_MEMORY,
    SP_GAP_END_DEPENDENCIES,
    SP_GAP_KEYS,
    SP_GAPS
};

#define SP_RECORD_MAX_KEYS (1U << 20)
#define SP_RECORD_MAX_TEXT (8U << 20)

struct sp_frame_fields {
    int64_t number, flags;
    int64_t origin, wall; /* the start of the run, and the same instant in nanoseconds since 1970 */
};

/* Its keys are its accesses; in a resolved file, how far before it each predecessor stands. */
struct sp_task_fields {
    int64_t end, duration, ready, submit, before, fetch, after;
    int64_t identity; /* the same for every run of one struct starpu_task; 0 if it has none */
    int64_t worker, kernel, flops /* the bits of a double */, bytes, iteration, region, thread;
    int64_t submitter; /* a name; in a resolved file, how far before it the submitter stands */
    int64_t tag;
    int64_t flags;
};

struct sp_message_fields {
    int64_t end, begin; /* of the call that posted it */
    int64_t handle, receives, peer, channel, tag, bytes, thread, blocking;
};

struct sp_record {
    uint32_t type;
    uint32_t count; /* keys, or bytes of text */
    union {
        const uint64_t *keys;
        const char *text; /* when decoded, a zero byte follows it */
    };
    union {
        int64_t fields[sizeof(struct sp_task_fields) / sizeof(int64_t)];
        int64_t instant;
        int64_t gap;
        struct sp_frame_fields frame;
        struct sp_task_fields task;
        struct sp_message_fields message;
        struct {
            int64_t id, colour; /* the text is its name */
        } kernel;
        struct {
            int64_t id, parent, kind; /* the text is its name */
        } timer;
        struct {
            int64_t id, parent, number;
        } iteration;
        struct {
            int64_t id, rank, number; /* the text is its name, a zero byte, and its kind */
        } worker;
        struct {
            int64_t id, rank, number, worker;
        } thread;
        struct {
            int64_t begin, end, rank; /* an end before the beginning: it is open until further notice */
        } window;
        struct {
            int64_t end, worker; /* of the program's callback for the worker's latest task */
        } callback;
        struct {
            int64_t end, duration, thread, kind, limit; /* the keys: names, tags, handles, or task indexes */
        } wait;
        struct {
            int64_t end, duration, thread, kind, timer;
        } span;
        struct {
            int64_t instant, subject; /* it depends on the keys */
        } depend;
        struct {
            int64_t instant, offset; /* to add to this rank's clock to get the run's */
        } clock;
        struct {
            int64_t sent, received, source, destination, bytes;
        } delivery;
    };
};

struct sp_record_layout {
    uint8_t fields;
    bool keys, text;
};

extern const struct sp_record_layout sp_record_layouts[SP_RECORD_TYPES];

/* The latest record of each type, against which the next is coded. Zeroed at the start of a frame. */
struct sp_record_history {
    uint64_t fields[SP_RECORD_TYPES][sizeof(struct sp_task_fields) / sizeof(int64_t)];
    uint64_t keys[SP_RECORD_TYPES][4];
};

/* The most bytes that the record can take. */
size_t sp_record_bound(const struct sp_record *record);

/* Gives the end of what it wrote. */
uint8_t *sp_record_encode(uint8_t *out, const struct sp_record *record, struct sp_record_history *history);

/* This many zero bytes must follow the bytes to decode, so that single numbers need no bounds check. */
#define SP_RECORD_PADDING 256

/*
 * Gives the end of what it read, or NULL if the bytes are no record. `keys` has room for the smaller of
 * SP_RECORD_MAX_KEYS and the number of bytes.
 */
const uint8_t *sp_record_decode(const uint8_t *in, const uint8_t *end, struct sp_record *record,
                                uint64_t *keys, struct sp_record_history *history);

#endif

/*
 * The records of a trace file, and their bytes. docs/trace-format.md describes the format.
 *
 * A record is a type, a fixed number of integer fields, and then either keys or a text. Instants are
 * nanoseconds on the process's monotonic clock. An identifier of -1 stands for nothing.
 */
#ifndef SP_CORE_TRACE_RECORD_H
#define SP_CORE_TRACE_RECORD_H

#include "core/trace/kinds.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/*
 * A row is a type's name, the member of struct sp_record that has its fields, what follows them, the files
 * that may hold it, and the function of graph/ that takes it.
 *
 * The numbers in this file are stored: add to the end of a list or of a record's fields only. A field that a
 * file lacks reads as 0, so let 0 mean "none" or "not known".
 */
// clang-format off
#define SP_RECORD_TABLE(ROW) \
    ROW(FRAME,       frame,     NONE, ANY,      NULL) \
    ROW(END,         instant,   NONE, ANY,      take_end)         /* all before `instant` is in the file */ \
    ROW(KERNEL,      kernel,    TEXT, ANY,      sp_take_kernel) \
    ROW(TIMER,       timer,     TEXT, ANY,      sp_take_timer) \
    ROW(ITERATION,   iteration, NONE, ANY,      sp_take_iteration) \
    ROW(WORKER,      worker,    TEXT, ANY,      sp_take_worker) \
    ROW(THREAD,      thread,    NONE, ANY,      sp_take_thread) \
    ROW(WINDOW,      window,    NONE, ANY,      take_window) \
    ROW(RESET,       instant,   NONE, RECORDED, take_reset)       /* what ended before is forgotten */ \
    ROW(TASK,        task,      KEYS, ANY,      sp_take_task) \
    ROW(CALLBACK,    callback,  NONE, RECORDED, sp_take_callback) \
    ROW(WAIT,        wait,      KEYS, ANY,      take_wait) \
    ROW(SPAN,        span,      NONE, ANY,      take_span) \
    ROW(REGISTER,    instant,   KEYS, RECORDED, take_register)    /* the keys are new handles */ \
    ROW(RELEASE,     instant,   KEYS, RECORDED, take_release)     /* the program let go of the handle */ \
    ROW(TASK_DEPEND, depend,    KEYS, RECORDED, take_task_depend) /* the keys are identities of tasks */ \
    ROW(TAG_DEPEND,  depend,    KEYS, RECORDED, take_tag_depend)  /* the keys are tags */ \
    ROW(TAG_REMOVE,  instant,   KEYS, RECORDED, take_tag_remove)  /* from then on, the key is a new tag */ \
    ROW(RESTART,     instant,   NONE, RECORDED, take_restart)     /* from then on, every tag is new */ \
    ROW(GAP,         gap,       NONE, ANY,      take_gap) \
    ROW(MESSAGE,     message,   NONE, RECORDED, take_message) \
    ROW(CLOCK,       clock,     NONE, RECORDED, take_clock) \
    ROW(DELIVERY,    delivery,  NONE, RESOLVED, take_delivery) \
    ROW(NAME,        name,      TEXT, ANY,      sp_take_name) \
    ROW(TEAM,        team,      KEYS, ANY,      sp_take_team) \
    ROW(ROLE,        role,      NONE, RESOLVED, sp_take_role) \
    ROW(NODE,        node,      TEXT, ANY,      sp_take_node) \
    ROW(DATUM,       datum,     TEXT, ANY,      sp_take_datum) \
    ROW(TRANSFER,    transfer,  NONE, ANY,      sp_take_transfer) \
    ROW(USE,         use,       NONE, ANY,      sp_take_use) \
    ROW(SYSTEM_ID,   system_id, NONE, ANY,      sp_take_system_id) \
    ROW(SAMPLING,    sampling,  NONE, SAMPLES,  NULL)             /* these six stand in files of samples */ \
    ROW(FUNCTION,    name,      TEXT, SAMPLES,  NULL)             /* its library, a slash, its name */ \
    ROW(STACK,       stack,     NONE, SAMPLES,  NULL) \
    ROW(SAMPLE,      sample,    NONE, SAMPLES,  NULL) \
    ROW(BIRTH,       birth,     NONE, SAMPLES,  NULL) \
    ROW(LOST,        lost,      NONE, SAMPLES,  NULL) \
    ROW(DEVICE_WORK, device_work, NONE, RECORDED, sp_take_device_work) \
    ROW(DEVICE_COPY, device_copy, NONE, RECORDED, sp_take_device_copy) \
    ROW(UNOPTIMISED, name,      NONE, SAMPLES,  NULL)             /* the code of that name's samples is */ \
    ROW(ACCESSES,    accesses,  KEYS, RESOLVED, sp_take_accesses) /* of the latest task */ \
    ROW(BINARY,      name,      TEXT, ANY,      sp_take_binary)   /* its identity, a space, its path */ \
    ROW(CALL,        call,      KEYS, ANY,      sp_take_call)
// clang-format on

enum sp_record_type {
#define SP_RECORD_NUMBER(name, ...) SP_RECORD_##name,
    SP_RECORD_TABLE(SP_RECORD_NUMBER) SP_RECORD_TYPES
#undef SP_RECORD_NUMBER
};

enum sp_record_tail {
    SP_TAIL_NONE,
    SP_TAIL_KEYS,
    SP_TAIL_TEXT,
};

enum sp_frame_flag {
    SP_FRAME_RESOLVED = 1, /* the file holds a finished graph, to which the other flags apply */
    SP_FRAME_COMPLETE = 2,
    SP_FRAME_EDGES_KNOWN = 4,
    SP_FRAME_DETAILS_KNOWN = 8,
    SP_FRAME_RANKS_LINKED = 16,
    SP_FRAME_PRIORITIES_KNOWN = 32,
    SP_FRAME_MARKS_KNOWN = 64,
    SP_FRAME_WAITS_MISSED = 128,
};

enum sp_task_flag {
    SP_TASK_KIND_MASK = 7,  /* an enum sp_task_kind */
    SP_TASK_AWAITS_TAG = 8, /* it waits for what its tag depends on */
    SP_TASK_ENDS_TAG = 16,  /* its end completes its tag */
    SP_TASK_BLOCKING = 32,  /* an acquisition that blocked its thread until `start` */
    SP_TASK_PINNED = 64,    /* the program chose its worker */
    SP_TASK_ADDED = 128,    /* by StarPU, to finish a reduction */
    SP_TASK_UNTIMED =
        256, /* recorded at its submission, with no accesses: it ends when its predecessors have */
    SP_TASK_END_UNSEEN =
        1 << 14, /* it ended on its device before its recorded start, and its time is not known */
    SP_TASK_PARTITIONS = 1 << 15, /* an acquisition of a handle and of all its parts */
    SP_TASK_UNPARTITIONS = 1 << 16,
};

/* From this bit on, a task's flags hold the five bits of enum sp_runs_on. */
#define SP_TASK_RUNS_ON_SHIFT 9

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

/* A task's `modes` has these bits for each of its first keys, the first lowest. None: not known. */
enum sp_key_mode {
    SP_KEY_READS = 1,
    SP_KEY_WRITES = 2,
    SP_KEY_IS_SCRATCH = 4,
};
#define SP_KEY_MODE_BITS 3
#define SP_KEYS_WITH_MODES 21

/* A frame of a call is a key: the id of its binary, above so many bits of its address in that file. */
#define SP_CALL_ADDRESS_BITS 44

/* Why some of a trace is not known. */
enum sp_gap {
    SP_GAP_MEMORY,
    SP_GAP_END_DEPENDENCIES,
    SP_GAP_KEYS,
    SP_GAP_DEPENDENCIES, /* these three: calls that are known to have passed by the hooks */
    SP_GAP_WAITS,
    SP_GAP_MESSAGES,
    SP_GAPS
};

/* What a report says of it. SP_GAPS stands for one that this version does not know. */
const char *sp_gap_note(enum sp_gap gap);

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
    int64_t submitter; /* an identity; in a resolved file, how far before it the submitter stands */
    int64_t tag;
    int64_t flags;
    int64_t priority;
    int64_t name, team;      /* identifiers from 1; 0 for none */
    int64_t off_core;        /* nanoseconds of `duration`; 0 if none were measured */
    int64_t off_core_before; /* the same, between its worker's last task and its start */
    int64_t source;          /* the name that is where it was submitted; 0 for none */
    int64_t modes;
};

struct sp_message_fields {
    int64_t end, begin; /* of the call that posted it */
    int64_t handle, receives, peer, channel, tag, bytes, thread, blocking;
};

struct sp_transfer_fields {
    int64_t end, duration, bytes, data, source, destination;
    int64_t flags; /* of enum sp_transfer_flag */
};

/* By the GPU's clock, but for `called`. The two ends are CUDA's numbers of devices, or -1 for the host. */
struct sp_device_copy_fields {
    int64_t end, duration, called, source, destination, bytes;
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
        struct sp_device_copy_fields device_copy;
        struct {
            int64_t end, duration;    /* of one function on a GPU, by the GPU's clock */
            int64_t identity, submit; /* of the task that launched it */
        } device_work;
        struct sp_transfer_fields transfer;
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
            int64_t end, duration, thread, kind,
                limit;      /* the keys: identities, tags, handles, or task indexes */
            int64_t source; /* the name that is its site; 0 for none */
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
        struct {
            int64_t id; /* from 1; the text is what the program calls some tasks */
        } name;
        struct {
            int64_t id;     /* a name's; the keys are the program's frames, from the innermost outwards */
            int64_t kernel; /* one more than the kernel that it submits, or 0 */
            int64_t line;   /* the name of the file and line that StarPU has for it, or 0 */
        } call;
        struct {
            int64_t id; /* from 1; the keys are its workers */
        } team;
        struct {
            int64_t group, kind; /* of the latest task */
        } role;
        struct {
            int64_t tag, has_tag; /* a key is 16 times a datum, plus 8 if ordered, plus its mode */
        } accesses;
        struct {
            int64_t thread, id; /* the system's number for a thread of the trace */
        } system_id;
        struct {
            int64_t process, counters; /* a bit for each enum sp_counter that is sampled */
        } sampling;
        struct {
            int64_t id, caller, function; /* identifiers from 1; 0 for no caller */
        } stack;
        struct {
            int64_t instant, thread; /* by the system's number */
            int64_t stack, source;   /* a stack and a name; 0 for none */
            int64_t counter, weight; /* in nanoseconds or events */
            int64_t library_frames;  /* the name is the line of the function so many callers out */
        } sample;
        struct {
            int64_t instant, thread, parent;
        } birth;
        struct {
            int64_t of_time, of_counts;
        } lost;
        struct {
            int64_t id, rank, number, limit; /* of a memory node; the text is its name */
        } node;
        struct {
            int64_t id;              /* the text is its name and coordinates */
            int64_t instant, handle; /* from then on, that address stands for it; 0 for none */
            int64_t number;          /* by which users know it in its rank; 0 for none */
            int64_t site;            /* if it has no name: the name that is where it was made; 0 for none */
        } datum;
        struct {
            int64_t instant, node, bytes;
        } use;
    };
};

struct sp_record_layout {
    uint8_t fields;
    uint8_t tail; /* an enum sp_record_tail */
};

/* The last one, with no fields, stands for every type that is not known. */
extern const struct sp_record_layout sp_record_layouts[SP_RECORD_TYPES + 1];

/* The latest record of each type, against which the next is coded. Zeroed at the start of a frame. */
struct sp_record_history {
    uint64_t fields[SP_RECORD_TYPES + 1][sizeof(struct sp_task_fields) / sizeof(int64_t)];
    uint64_t keys[SP_RECORD_TYPES + 1][4];
};

/* This many zero bytes must follow the bytes to decode, so that single numbers need no bounds check. */
#define SP_RECORD_PADDING 1024

#define SP_LONGEST_NUMBER 10

/* The most bytes that the record can take. */
static inline size_t sp_record_bound(const struct sp_record *record)
{
    size_t item = sp_record_layouts[record->type].tail == SP_TAIL_KEYS ? SP_LONGEST_NUMBER : 1;
    return SP_RECORD_PADDING + record->count * item;
}

/* Gives the end of what it wrote. */
uint8_t *sp_record_encode(uint8_t *out, const struct sp_record *record, struct sp_record_history *history);

/*
 * Gives the end of what it read, or NULL if the bytes are no record of that version of the format. A type
 * that is not known comes as SP_RECORD_TYPES. `keys` has room for the smaller of SP_RECORD_MAX_KEYS and the
 * number of bytes.
 */
const uint8_t *sp_record_decode(const uint8_t *in, const uint8_t *end, uint32_t version,
                                struct sp_record *record, uint64_t *keys, struct sp_record_history *history);

#endif

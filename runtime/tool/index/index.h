/*
 * What one pass over a rank's file leaves, so that a part of it can be read alone: where each frame stands
 * and when its records matter, and the records that hold for the whole run. Instants are on the rank's clock.
 */
#ifndef SP_TOOL_INDEX_INDEX_H
#define SP_TOOL_INDEX_INDEX_H

#include "tool/graph/parser.h"
#include "tool/model/bursts.h"

/* A part is read with this many nanoseconds on either side, so any briefer hold of data is whole in it. */
#define SP_PART_MARGIN 1000000

/* Both ends are inside it. */
struct sp_extent {
    int64_t least, most;
};
#define SP_NO_EXTENT ((struct sp_extent){INT64_MAX, INT64_MIN})

static inline void sp_extent_widen(struct sp_extent *range, int64_t least, int64_t most)
{
    range->least = least < range->least ? least : range->least;
    range->most = most > range->most ? most : range->most;
}

static inline bool sp_extents_meet(struct sp_extent a, struct sp_extent b)
{
    return a.least <= b.most && b.least <= a.most && a.least <= a.most && b.least <= b.most;
}

/* When a part needs a record. */
enum sp_record_role {
    SP_DEFINES,  /* always */
    SP_HAPPENS,  /* if it meets the part's time */
    SP_POSTS,    /* if the part has the acquisition that this message made */
    SP_DECLARES, /* if the part has the task or the tag whose dependencies these are */
    SP_NAMES,    /* if the part uses this datum */
    SP_IS_INVALID
};

/* Sets `time` to when the record happened. */
enum sp_record_role sp_role_of_record(const struct sp_record *record, struct sp_extent *time);

struct sp_future sp_no_future(void);
void sp_future_add_task(struct sp_future *future, const struct sp_task_fields *task);
void sp_future_merge(struct sp_future *into, const struct sp_future *from);

struct sp_indexed_frame {
    uint64_t offset;
    uint32_t size;
    uint32_t first_task;                   /* the file's records of tasks are numbered from 0 */
    uint32_t first_repeat, repeats;        /* among the index's */
    uint32_t weight;                       /* its records that happen */
    struct sp_extent ends;                 /* of those */
    struct sp_extent task_ends;            /* of the executed tasks among them */
    struct sp_extent times[SP_IS_INVALID]; /* in which its records of each role matter */
    struct sp_extent subjects[SP_SPACES];  /* the tags and identities that it declares for */
    struct sp_future future;               /* of its executed tasks */
};

/* An acquisition that lasted longer than the margin. */
struct sp_long_hold {
    int64_t release;
    uint32_t task;
};

/*
 * Messages pair by their order among those of one envelope. This is the first of its envelope in a frame, and
 * not in the file.
 */
struct sp_repeat {
    uint32_t message; /* its place among the frame's */
    uint32_t ordinal;
};

uint64_t sp_envelope_key(const struct sp_message_fields *message);

struct sp_named_kernel {
    int64_t id;
    uint64_t hash; /* of its name */
};

struct sp_index {
    struct sp_index_facts {
        struct sp_frame_fields frame;
        char run[SP_TRACE_RUN_SIZE];
        char damage[64]; /* as a source has it, or empty */
        uint32_t version;
        bool ended;
        int64_t last;          /* the latest instant */
        int64_t first_receive; /* when it was posted, or INT64_MAX */
        uint64_t weight, tasks, executed, sends, receives;
    } facts;
    SP_ARRAY(struct sp_indexed_frame) frames;
    SP_ARRAY(uint8_t) definitions;            /* encoded records, and their padding */
    SP_ARRAY(struct sp_long_hold) long_holds; /* by task */
    SP_ARRAY(struct sp_repeat) repeats;
    sp_bursts bursts; /* a kernel's bit is its id modulo 64 */
    SP_ARRAY(struct sp_named_kernel) kernels;
};

/*
 * Reads the file once, or only its first frame if it holds a finished graph. Gives 0, or a negative errno
 * with the error set. Free the index in either case.
 */
int sp_index_build(struct sp_index *index, const char *path, struct sp_error *error);
void sp_index_free(struct sp_index *index);

/* See cache.h. Reading gives false, and an empty index, if the cache is of no use. */
bool sp_index_read(struct sp_index *index, const char *cache, uint64_t stamp);
void sp_index_write(const struct sp_index *index, const char *cache, uint64_t stamp);

#endif

/*
 * A trace laid out for a viewer: lanes that hold slices. Viewers need the slices of a lane to nest, so what
 * overlaps, such as the tasks in a device's pipeline, moves to a further layer of its lane.
 */
#ifndef SP_TOOL_REPORT_EXPORT_TIMELINE_H
#define SP_TOOL_REPORT_EXPORT_TIMELINE_H

#include "tool/model/trace.h"

struct sp_piece;

/* Past this many at one instant, slices are cut to nest in the last layer. */
#define SP_MAX_LANE_LAYERS 64

enum sp_slice_kind {
    SP_SLICE_WINDOW,
    SP_SLICE_TASK,
    SP_SLICE_REGION,
    SP_SLICE_PHASE,
    SP_SLICE_WAIT,
    SP_SLICE_TRANSFER,
    SP_SLICE_SEND, /* a message's two ends have no length, and share their rank's lane of this kind */
    SP_SLICE_RECEIVE,
    SP_SLICE_KINDS
};

/* "window", "task", ... */
extern const char *const sp_slice_kind_names[SP_SLICE_KINDS];

/* Slices of one kind and one name share a label. */
struct sp_label {
    enum sp_slice_kind kind;
    const char *name; /* in the profile of the piece that added it */
    uint32_t colour;  /* 0xRRGGBB */
};

struct sp_lane {
    enum sp_slice_kind kind;
    int rank;
    char *name;      /* "CPU 0"; "CPU 0 regions"; "regions 1", for a thread of the program */
    uint32_t worker; /* of a lane of tasks, else SP_NONE */
    uint32_t layer;  /* 0 but for the lanes that take what overlaps */
    bool starts_rank;
};

struct sp_slice {
    int64_t begin, end; /* never negative */
    uint32_t lane, label;
    uint32_t item; /* in the trace's tasks, spans, waits, windows, transfers or deliveries; a team's task has
                      several */
};

struct sp_timeline {
    SP_ARRAY(struct sp_label) labels;
    SP_ARRAY(struct sp_lane) lanes;   /* by rank, in the order in which to show them */
    SP_ARRAY(struct sp_slice) slices; /* by beginning; one that holds another stands before it */
    SP_ARRAY(struct sp_memory_use)
    uses; /* by time, and within the slices'; only of nodes that held something */
    int64_t end;

    /* A later piece appends its own labels and lanes, from these places on. */
    size_t first_new_label, first_new_lane;
    uint64_t first_delivery; /* added to its index, numbers a delivery among those of all pieces */
    struct sp_layout *layout;
};

/* The timeline points into the profile. Gives 0 or -ENOMEM. Free it in either case. */
int sp_timeline_build(struct sp_timeline *timeline, const struct sp_profile *profile,
                      const struct sp_trace *trace);

/*
 * Replaces the slices and the uses with those of the next piece, which has its surroundings: what begins in
 * its own time, and the messages that arrive then. So only a send can lie before the last piece's slices.
 * The timeline starts zeroed. Gives 0 or -ENOMEM.
 */
int sp_timeline_advance(struct sp_timeline *timeline, const struct sp_piece *piece);

void sp_timeline_free(struct sp_timeline *timeline);

#endif

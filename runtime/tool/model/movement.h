/*
 * What a trace knows of data: its transfers between memory nodes, and each node's use over time. A zeroed one
 * is empty. Instants are the trace's, and nodes are indexes into the profile's `memory_nodes`.
 */
#ifndef SP_TOOL_MODEL_MOVEMENT_H
#define SP_TOOL_MODEL_MOVEMENT_H

#include "core/model/labels.h"
#include "core/trace/kinds.h"

#define SP_MAX_LINKS (1U << 24)

struct sp_transfer {
    int64_t start, end;
    uint64_t bytes;
    uint32_t data;
    uint32_t link : 24, flags : 8;
};

/* One direction between two nodes of a rank. Its transfers stand together. */
struct sp_memory_link {
    uint32_t source, destination;
    size_t first_transfer, transfer_count;
};

/* What one handle stood for, from its registration to its end. */
struct sp_datum {
    const char *label;  /* its name and coordinates, "A(3,4)", or NULL. The profile owns both texts. */
    const char *origin; /* if it has no name: where it was registered, "setup (solver.c:40)"; or NULL */
    uint32_t number;    /* in its rank, from 1; 0 if the file has none, and its index serves */
    uint32_t site;      /* while its file is read: the origin among the trace's names, counted from 1 */
};

/* From this instant on, StarPU had allocated so much on the node. */
struct sp_memory_use {
    int64_t instant;
    uint64_t bytes;
    uint32_t node;
};

struct sp_movement {
    SP_ARRAY(struct sp_memory_link) links;  /* by source, then destination */
    SP_ARRAY(struct sp_transfer) transfers; /* by link, then start. Those that began inside a window. */
    SP_ARRAY(struct sp_datum) data;         /* those that moved, or that a task used */
    SP_ARRAY(struct sp_memory_use) uses;    /* by node, then time */
    struct sp_map link_index;               /* until it is settled */
};

/* Runs over pointers to the transfers of one link. */
// NOLINTBEGIN(bugprone-macro-parentheses): it declares its first argument
#define SP_EACH_TRANSFER(transfer, movement, link)                                                           \
    for (const struct sp_transfer *transfer = (movement)->transfers.items + (link)->first_transfer,          \
                                  *transfer##_end = (transfer) + (link)->transfer_count;                     \
         (transfer) < transfer##_end; (transfer)++)
// NOLINTEND(bugprone-macro-parentheses)

/* The functions that give an int give 0 or -ENOMEM. */

/* Appends the transfer, on the link between these nodes. */
int sp_movement_add(struct sp_movement *movement, uint32_t source, uint32_t destination,
                    struct sp_transfer transfer);

/* The link from the destination of this one to its source, or NULL. Only once it is settled. */
const struct sp_memory_link *sp_link_back(const struct sp_movement *movement,
                                          const struct sp_memory_link *link);

/* Once all is added, or after a start has changed: puts the lists in order, and drops unused links. */
int sp_movement_settle(struct sp_movement *movement);

/* Fills an empty one with the transfers that start in the interval, and the uses that hold in it. */
int sp_movement_narrow(struct sp_movement *part, const struct sp_movement *whole, int64_t from, int64_t to);

/*
 * For the ranks that are keys of `ranks`, or all if that is NULL: the first empties the buses, peaks and
 * refetched bytes, and the second adds what the transfers and uses of one slice give.
 */
void sp_movement_forget(struct sp_profile *profile, const struct sp_map *ranks);
int sp_movement_count(const struct sp_movement *movement, struct sp_profile *profile,
                      const struct sp_map *ranks, bool is_first);

/* Sets `needed` in each node that fetched some data again. */
int sp_movement_find_needs(const struct sp_movement *movement, struct sp_profile *profile);

/* Whether a user can tell it by more than its number. */
static inline bool sp_datum_is_known(const struct sp_datum *datum)
{
    return datum->label || datum->origin;
}

/* A copy that outlives the movement, and has a number in any case. */
static inline struct sp_datum sp_datum_at(const struct sp_movement *movement, uint32_t data)
{
    struct sp_datum datum = movement->data.items[data];
    datum.number = datum.number ? datum.number : data;
    return datum;
}

/* "A(3,4)"; with no name "(3,4) from setup (solver.c:40)", "data 17 from ..." or "data 17". Use as `.text`.
 */
struct sp_data_label sp_datum_label(struct sp_datum datum);

static inline struct sp_data_label sp_data_label(const struct sp_movement *movement, uint32_t data)
{
    return sp_datum_label(sp_datum_at(movement, data));
}

/* "CUDA 0", or "CUDA 0 of rank 2" in a run of several. Use as `.text`. */
struct sp_node_label sp_node_label(const struct sp_profile *profile, uint32_t node);

void sp_movement_free(struct sp_movement *movement);

#endif

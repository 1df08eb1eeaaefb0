/*
 * The messages that repeat unchanged data: the same rank had received that datum before, and no task or
 * acquisition has written it since, on either side.
 */
#ifndef SP_TOOL_ANALYSIS_REPEATS_H
#define SP_TOOL_ANALYSIS_REPEATS_H

#include "tool/model/trace.h"

/* Zeroed is empty. */
struct sp_repeats {
    size_t messages, repeated; /* of those whose send and receive are both in the trace */
    double bytes, repeated_bytes;
    bool is_known; /* the trace tells the data of some messages */
    size_t data;   /* that were repeated */
    struct {
        struct sp_data_label label; /* as its sender knows it */
        int rank;
        size_t repeated;
    } worst;              /* by bytes */
    SP_ARRAY(bool) tasks; /* whether each is the send or the receive of such a message; empty if none is */
};

/* Gives 0 or -ENOMEM. Free them in either case. */
int sp_find_repeats(struct sp_repeats *repeats, const struct sp_trace *trace);
void sp_repeats_free(struct sp_repeats *repeats);

#endif

/* What a task waited for last: another task, or a message and the task that made its data. */
#ifndef SP_TOOL_REPORT_HTML_AWAITED_H
#define SP_TOOL_REPORT_HTML_AWAITED_H

#include "tool/model/trace.h"

/* What freed a task. */
struct sp_join {
    uint32_t last;  /* the predecessor that ended last, or a receive's send; or SP_NONE */
    bool is_send;   /* it is that send */
    int64_t others; /* when the last of the other predecessors that are no messages ended */
};

/* Ties a trace's deliveries to its sends and receives. Zeroed is empty. */
struct sp_message_index {
    struct sp_map delivery_of_task, send_of_delivery;
    /* Thousands of tasks may follow one join of thousands, whose predecessors are therefore read once. */
    SP_ARRAY(struct sp_join) joins;
    struct sp_map join_of_task;
};

/* Gives 0 or -ENOMEM. Free the index in either case. */
int sp_message_index_build(struct sp_message_index *index, const struct sp_trace *trace);
void sp_message_index_free(struct sp_message_index *index);

/* Each index may be SP_NONE. */
struct sp_awaited {
    uint32_t task;     /* the executed one whose end freed this one last, through any that run no kernel */
    uint32_t message;  /* the send or receive between the two, if it ended after the task was submitted */
    uint32_t delivery; /* of that message */
    int64_t alone;     /* nanoseconds for which the task lacked nothing but messages */
};

struct sp_awaited sp_find_awaited(const struct sp_message_index *index, const struct sp_trace *trace,
                                  uint32_t task);

/* The executed task after which the message could leave, or SP_NONE. */
uint32_t sp_find_producer(const struct sp_message_index *index, const struct sp_trace *trace,
                          uint32_t delivery);

#endif

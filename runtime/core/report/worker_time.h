/* Where one worker's time went, in the words of the account's factors. */
#ifndef SP_CORE_REPORT_WORKER_TIME_H
#define SP_CORE_REPORT_WORKER_TIME_H

#include "core/report/request.h"

/* X(part, its word, key of its share in CSV). The losses stand in the order of their factors. */
// clang-format off
#define SP_WORKER_LOSS_ROWS(X) \
    X(SERIAL, "serial", "serial_share") \
    X(COMMUNICATION, "communication", "communication_share") \
    X(PARALLELISM, "parallelism", "parallelism_share") \
    X(SCHEDULING, "scheduling", "scheduling_share") \
    X(TRANSFERS, "transfers", "transfers_share") \
    X(RUNTIME, "runtime", "runtime_share") \
    X(UNKNOWN, "not known", "unknown_share")
// clang-format on

enum sp_worker_part {
    SP_PART_EXECUTING,
#define SP_PART(part, word, key) SP_PART_##part,
    SP_WORKER_LOSS_ROWS(SP_PART)
#undef SP_PART
    SP_WORKER_PARTS
};

/* Seconds, which add up to the worker's total. What the run does not tell apart is in the last part. */
struct sp_worker_time {
    double of[SP_WORKER_PARTS];
};

/* Fills in the losses that the report's trace gives a worker, from the first kernel to the last. */
typedef bool sp_trace_worker_time(const struct sp_report *report, size_t worker, struct sp_worker_time *time);

/* For a worker of the report's profile. `of_trace` may be NULL. */
struct sp_worker_time sp_worker_time_of(const struct sp_report *report, const struct sp_worker *worker,
                                        sp_trace_worker_time *of_trace);

/* The time of a worker of which only the total and the kernels' time are known. */
struct sp_worker_time sp_worker_time_unexplained(const struct sp_worker *worker);

#endif

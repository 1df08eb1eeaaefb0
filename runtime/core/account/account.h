/*
 * Where all of a job's time went. Each second is charged to one loss or is useful, and each loss belongs to
 * one factor. A factor is the share that is left of what the one before it left. docs/diagnosis.md defines
 * them.
 */
#ifndef SP_CORE_ACCOUNT_ACCOUNT_H
#define SP_CORE_ACCOUNT_ACCOUNT_H

#include "core/account/sums.h"

enum sp_factor {
    SP_FACTOR_CORES,
    SP_FACTOR_SERIAL,
    SP_FACTOR_BALANCE,
    SP_FACTOR_COMMUNICATION,
    SP_FACTOR_PARALLELISM,
    SP_FACTOR_SCHEDULING,
    SP_FACTOR_TRANSFERS,
    SP_FACTOR_RUNTIME,
    SP_FACTOR_COMPUTING,
    SP_FACTOR_KERNEL_SPEED,
    SP_FACTOR_SCALING, /* it takes two runs */
    SP_FACTORS
};

struct sp_factor_row {
    const char *name;
    const char *loses_to;
    double low; /* a factor below this is a fault */
};
extern const struct sp_factor_row sp_factors[SP_FACTORS];

/* In the order of their factors. */
enum sp_loss {
    SP_LOSS_UNUSED_CORES,
    SP_LOSS_SERIAL,
    SP_LOSS_UNEVEN_RANKS,
    SP_LOSS_LATE_RANK,
    SP_LOSS_MESSAGES,
    SP_LOSS_SUBMISSION,
    SP_LOSS_GRAPH, /* dependencies, a tail, waits or a throttle */
    SP_LOSS_UNEXPLAINED,
    SP_LOSS_SCHEDULING,
    SP_LOSS_PLACEMENT,
    SP_LOSS_TRANSFERS,
    SP_LOSS_RUNTIME,
    SP_LOSS_HELD_UP, /* by starprof itself */
    SP_LOSS_LAUNCHES,
    SP_LOSS_OFF_CORE,
    SP_LOSS_ASLEEP,
    SP_LOSS_SYSTEM,
    SP_LOSS_WARM_UP,
    SP_LOSS_OUTLIERS,
    SP_LOSS_SLOW_WORKER,
    SP_LOSS_SLOW_KERNELS,
    SP_LOSS_BELOW_PEAK, /* with nothing to show that it need be so: no fault */
    SP_LOSSES
};

enum sp_factor sp_factor_of(enum sp_loss loss);

/* Seconds of one worker on average. Zeroed is empty, and the accounts of two slices of time add up. */
struct sp_account {
    double wall;
    double lost[SP_LOSSES], useful; /* they add up to the wall time, and to what unused cores add to it */
    double cost[SP_LOSSES];         /* of the wall time, with the idle time that each loss draws out */
    double room;                    /* that the graph's loss has beyond its factor's `low`; may be below 0 */
    double executing, rated;        /* the kernels' time, and the part of it whose speed is known */
    unsigned unknown;               /* factors, as bits */
    bool is_partial;
};

/* The account of closed sums. */
struct sp_account sp_account_of(const struct sp_sums *sums);

void sp_account_merge(struct sp_account *into, const struct sp_account *from);

/* Adds wall time in which no task was in flight. */
void sp_account_add_pause(struct sp_account *account, enum sp_loss loss, double time);

/* Adds the time before the first task and after the last, or NAN. The usual start-up is left out. */
void sp_account_add_serial(struct sp_account *account, double time);

/* NAN where it is not known. `overall` is the product of the known factors. */
struct sp_efficiency {
    double overall;
    double factors[SP_FACTORS];
    unsigned low; /* as bits. Flops below the peak alone make no factor low. */
};
struct sp_efficiency sp_efficiency_of(const struct sp_account *account);

/* The place of the rank whose workers have most of this use of time each. `others` is that of the rest. */
size_t sp_leading_rank(const struct sp_sums *sums, enum sp_use use, double *own, double *others);

#endif

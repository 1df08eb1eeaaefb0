/* From an account to sentences. The account alone says whether a run is healthy, and what comes first. */
#ifndef SP_CORE_ACCOUNT_VERDICT_H
#define SP_CORE_ACCOUNT_VERDICT_H

#include "core/account/account.h"
#include "core/base/text.h"

// clang-format off
#define SP_FINDING_ROWS(X) \
    X(UNUSED_CORES, "unused_cores") X(SERIAL, "serial") X(RANKS, "communication") X(SUBMITTER, "submission") \
    X(WAITS, "waits") X(THROTTLE, "throttle") X(CHAIN, "dependencies") X(TAIL, "tail") \
    X(SCHEDULING, "scheduling") X(PLACEMENT, "placement") X(TRANSFERS, "transfers") X(MEMORY, "memory") \
    X(GRANULARITY, "runtime") X(SHARED_CORES, "shared_cores") X(BLOCKED, "blocked") X(PAGE_FAULTS, "page_faults") \
    X(WARM_UP, "warm_up") X(OUTLIERS, "outliers") X(SLOW_WORKER, "slow_worker") X(SLOW_KERNELS, "slow_kernels") \
    X(CONTENTION, "contention") X(HELD_UP, "starprof") X(HEALTHY, "healthy")
// clang-format on

enum sp_finding_kind {
#define SP_KIND(kind, name) SP_FINDING_##kind,
    SP_FINDING_ROWS(SP_KIND)
#undef SP_KIND
    SP_FINDING_KINDS
};

const char *sp_finding_name(enum sp_finding_kind kind);

/* The finding about serial code says this, unless samples have named the code. */
#define SP_SAMPLING_HINT "; starprof run --sample names its functions"

#define SP_MAX_FINDINGS 3
#define SP_MAX_TRIED 4

/* A share of the wall time. A loss or a gain below it is not worth a reader's while. */
#define SP_WORTH_NAMING 0.04

struct sp_finding {
    enum sp_finding_kind kind;
    enum sp_loss loss;      /* that it explains; SP_LOSSES if it is `healthy` */
    unsigned stage;         /* the number of the stage that it is about, or 0 for none in particular */
    double cost;            /* what the run gains without the fault; NAN if no gain can be claimed */
    bool at_most;           /* the cost is an upper limit */
    bool wants_other_tiles; /* whose gain only another run can tell */
    char *sentence;         /* holds users' names, unescaped; NULL without memory */
    struct {
        char name[64]; /* empty after the last; a finding may outlive its profile */
        char value[32];
    } settings[SP_MAX_TRIED + 1]; /* the variables to try */
};

struct sp_findings {
    struct sp_finding items[SP_MAX_FINDINGS];
    size_t count;
};

/* Takes over the sentence. A second finding of one kind is dropped. The list must have room. Gives 0 or
 * -ENOMEM. */
int sp_add_finding(struct sp_findings *findings, const struct sp_finding *finding);
void sp_findings_free(struct sp_findings *findings);

/* Adds a variable to try, unless the run had that value already. */
void sp_try(struct sp_finding *finding, const struct sp_profile *profile, const char *name,
            const char *format, ...) SP_PRINTF(4);

/*
 * In commands.c: the command that measures a gain which no replay can know, in new memory, and the words that
 * lead up to it. NULL if the finding has none, or without memory.
 */
char *sp_finding_command(const struct sp_finding *finding, const struct sp_profile *profile);
const char *sp_finding_command_words(const struct sp_finding *finding);
char *sp_workers_command(const struct sp_profile *profile, size_t had, size_t wanted);

/* Lists the losses that deserve a finding, the costliest first. There is none if no factor is low. */
size_t sp_rank_losses(const struct sp_account *account, enum sp_loss order[SP_LOSSES]);

/* In remedies.c: the culprit of a loss and its remedy, as far as sums tell. It claims no gain. */
struct sp_finding sp_explain_loss(const struct sp_sums *sums, enum sp_loss loss);
enum sp_finding_kind sp_usual_kind(enum sp_loss loss);

/* The sentence on a limit on submitted tasks, or NULL without memory. It adds the settings to try. */
char *sp_explain_throttle(const struct sp_profile *profile, struct sp_finding *finding);

/* In late_rank.c: the sentences on a rank with more kernel time, and on one that its program starves. */
char *sp_explain_uneven_ranks(const struct sp_sums *sums, struct sp_finding *finding);
char *sp_explain_starved_rank(const struct sp_sums *sums, struct sp_finding *finding);

/* In transfers.c. `share` is that of the workers' time, as text. NULL without memory. */
char *sp_explain_transfers(const struct sp_profile *profile, const char *share, struct sp_finding *finding);

/* Advice against a setting that keeps transfers from overlapping kernels, or NULL. It adds the setting to
 * try. */
const char *sp_advise_overlap(const struct sp_profile *profile, struct sp_finding *finding);

/* The finding for the account's serial time, which is its own gain. */
struct sp_finding sp_explain_serial(const struct sp_account *account);

/* Whether an account with no low factor leaves little enough unexplained to be called healthy. */
bool sp_may_be_healthy(const struct sp_account *account);

/* `whole` names what is healthy: "run" or "stage". */
struct sp_finding sp_call_healthy(const struct sp_sums *sums, const struct sp_account *account,
                                  const char *whole);

/* The verdict on a run from its profile alone. */
struct sp_verdict {
    struct sp_worker_sums workers; /* of every kind */
    unsigned unknown;              /* of their uses */
    struct sp_account account;
    struct sp_findings findings;
    const char *caveat; /* why there may be no finding, or NULL */
};

/* Gives 0 or -ENOMEM. Free its findings in either case. */
int sp_judge_profile(struct sp_verdict *verdict, const struct sp_profile *profile);

/* The first rank's value of the variable, or NULL. */
const char *sp_run_setting(const struct sp_profile *profile, const char *name);

/* The first rank's, or "" if it is not known. */
static inline const char *sp_run_scheduler(const struct sp_profile *profile)
{
    return profile->ranks.count && profile->ranks.items->scheduler ? profile->ranks.items->scheduler : "";
}

/* A scheduler that shares tasks out in another way than the run's. */
const char *sp_other_scheduler(const struct sp_profile *profile);

/* For sentences. */
#define SP_SECONDS(time) sp_shown(SP_UNIT_SECONDS, (time)).text
#define SP_SHARE(part, whole) sp_shown(SP_UNIT_SHARE, sp_ratio((part), (whole))).text
#define SP_NUMBER(number) sp_shown(SP_UNIT_NUMBER, (number)).text
#define SP_PLURAL(count) ((count) == 1 ? "" : "s")

#endif

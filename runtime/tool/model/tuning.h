/* What a search for settings has found so far. Times are seconds, and what is not known is NAN or NULL. */
#ifndef SP_TOOL_MODEL_TUNING_H
#define SP_TOOL_MODEL_TUNING_H

#include <stdbool.h>
#include <stddef.h>

/* The configuration of a search that changes nothing. */
#define SP_ORIGINAL 0

enum sp_ending {
    SP_ENDING_INTERRUPTED, /* or it still runs */
    SP_ENDING_FINISHED,
    SP_ENDING_BUDGET, /* which left something untried */
    SP_ENDING_FAILED, /* the original did */
    SP_ENDINGS
};
extern const char *const sp_ending_names[SP_ENDINGS];

/* X(member, stored key). A gain is a share of the time before. */
// clang-format off
#define SP_TUNING_FIGURES(X) \
    X(before, "before_s") X(after, "after_s") \
    X(least_gain, "gain_low") X(most_gain, "gain_high") /* the confidence interval */ \
    X(whole_before, "command_before_s") X(whole_after, "command_after_s") /* if the times are of marked windows */ \
    X(took, "search_s") X(budget, "budget_s")
// clang-format on

struct sp_tuning {
    enum sp_ending ending;
    size_t leader;     /* the best configuration; the original if nothing was better */
    bool is_proved;    /* fresh runs have shown that the leader is faster than the original */
    bool picked_start; /* the original has a number that the search chose, as the user gave only its range */
    bool needs_models; /* the leader is not the original, and its scheduler reads performance models */
    size_t pairs;      /* of fresh runs */
#define SP_MEMBER(member, key) double member;
    SP_TUNING_FIGURES(SP_MEMBER)
#undef SP_MEMBER
    const char *script;  /* the lines of a shell that run the leader */
    const char *loss;    /* the kind of the leader's first finding */
    const char *remains; /* and its sentence */
};

struct sp_tuning sp_tuning_unknown(void);

#endif

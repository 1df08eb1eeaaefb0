/* The changes that a search may try on a configuration. */
#ifndef SP_TOOL_SEARCH_ADVICE_H
#define SP_TOOL_SEARCH_ADVICE_H

#include "core/account/verdict.h"

/* A search tries the moves of a tier only once those before it have gained all that they can. */
enum sp_tier {
    SP_TIER_FINDING,
    SP_TIER_DIRECTED, /* a range's number, far in the direction that the findings give */
    SP_TIER_GIVEN,    /* the user's values, and a range's number doubled and halved */
    SP_TIER_LOSS,     /* what could matter for the largest losses */
    SP_TIER_NEAR,     /* a range's numbers in between */
    SP_TIER_NEAREST,
    SP_TIERS
};

/* Settings that change together. */
struct sp_move {
    enum sp_tier tier;
    const char *reason;
    struct sp_setting settings[SP_MAX_TRIED];
    size_t count;
};

/* Zeroed is empty. Running out of memory sets `failed`. */
struct sp_advice {
    bool failed;
    int direction; /* 1 if tasks should be larger, -1 if smaller, else 0 */
    SP_ARRAY(struct sp_move) moves;
    struct sp_names texts;
};

/* Starts the next move, whose reason is not copied; and adds a setting to it, whose texts are. */
void sp_advice_begin(struct sp_advice *advice, enum sp_tier tier, const char *reason);
void sp_advice_set(struct sp_advice *advice, const char *name, const char *format, ...) SP_PRINTF(3);
void sp_advice_free(struct sp_advice *advice);

/* In settings.c: adds the moves for a run with this account and these findings. */
void sp_advise(struct sp_advice *advice, const struct sp_profile *profile, const struct sp_account *account,
               const struct sp_findings *findings);

/* Whether the scheduler places tasks by their performance models. */
bool sp_scheduler_needs_models(const char *name);

#endif

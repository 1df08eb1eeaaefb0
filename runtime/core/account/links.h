/* The links between ranks: what senders counted, what receivers timed, and which are slow. */
#ifndef SP_CORE_ACCOUNT_LINKS_H
#define SP_CORE_ACCOUNT_LINKS_H

#include "core/account/sums.h"

struct sp_rank_link {
    const struct sp_traffic *sent;
    struct sp_arrivals timed; /* with no messages, and unknown figures, if the receiver timed none */
};

typedef SP_ARRAY(struct sp_rank_link) sp_rank_links;

/* One for each row of the profile's traffic. Gives 0 or -ENOMEM. Free the array in either case. */
int sp_rank_links_of(sp_rank_links *links, const struct sp_profile *profile);

/*
 * Names the slow link or host for which the workers waited. The sentence is left NULL if there is none. Gives
 * 0 or -ENOMEM.
 */
int sp_explain_slow_link(char **sentence, const struct sp_sums *sums);

#endif

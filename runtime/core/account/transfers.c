/* Why workers wait for data, as far as a profile tells it. */
#include "core/account/verdict.h"
#include "core/model/labels.h"

const char *sp_advise_overlap(const struct sp_profile *profile, struct sp_finding *finding)
{
    const char *prefetch = sp_run_setting(profile, "STARPU_PREFETCH");
    const char *synchronous = sp_run_setting(profile, "STARPU_DISABLE_ASYNCHRONOUS_COPY");
    if (prefetch && !atoi(prefetch)) {
        sp_try(finding, profile, "STARPU_PREFETCH", "1");
        return "unset STARPU_PREFETCH";
    }
    if (synchronous && atoi(synchronous)) {
        sp_try(finding, profile, "STARPU_DISABLE_ASYNCHRONOUS_COPY", "0");
        return "unset STARPU_DISABLE_ASYNCHRONOUS_COPY";
    }
    return NULL;
}

/* The full node that fetched most again, if such fetches and the evictions before them are most of all bytes.
 */
static const struct sp_memory_node *overfull_node(const struct sp_profile *profile)
{
    const struct sp_memory_node *worst = NULL;
    double moved = 0;
    SP_EACH (bus, profile->buses)
        moved += (double)bus->bytes;
    double refetched = 0;
    SP_EACH (node, profile->memory_nodes) {
        if (node->limit <= 0 || node->refetched <= 0 ||
            (double)node->peak < SP_FULL_NODE * (double)node->limit)
            continue;
        refetched += (double)node->refetched;
        worst = !worst || node->refetched > worst->refetched ? node : worst;
    }
    return 2 * refetched > moved / 2 ? worst : NULL;
}

char *sp_explain_transfers(const struct sp_profile *profile, const char *share, struct sp_finding *finding)
{
    const struct sp_memory_node *node = overfull_node(profile);
    if (node) {
        finding->kind = SP_FINDING_MEMORY;
        return sp_text_format(
            "The data does not fit in memory: %s was full at %s, so %s were fetched again unchanged, and "
            "workers waited for data for %s of the time. Raise that limit, or spread the data over more "
            "memory; starprof run --trace tells how much is needed.",
            sp_node_name(node).text, sp_shown(SP_UNIT_BYTES, (double)node->limit).text,
            sp_shown(SP_UNIT_BYTES, (double)node->refetched).text, share);
    }
    const char *advice = sp_advise_overlap(profile, finding);
    return sp_text_format(
        "Data transfers: workers held a task and waited for its data for %s of the time; %s.", share,
        advice ? advice : "starprof run --trace tells a busy link from late fetching");
}

/* The worker time that each fault costs, and who is to blame. No second is charged twice. */
#ifndef SP_ANALYSIS_DIAGNOSIS_FAULTS_H
#define SP_ANALYSIS_DIAGNOSIS_FAULTS_H

#include "analysis/diagnosis/analysis.h"

struct sp_faults {
    double time[SP_FINDING_HEALTHY];
    size_t outliers, warm_ups, slow_workers;
    const struct sp_outlier *worst_outlier, *worst_warm_up;
    uint32_t slowest_worker;
    uint32_t late_rank;        /* that the others wait for, or SP_NONE if all wait alike */
    bool late_rank_starves;    /* its program submits late, as opposed to having more work */
    uint32_t busiest_worker;   /* on the rank with the most SP_SCHEDULING, the one that executed longest */
    uint32_t neglected_worker; /* and the one with the most SP_SCHEDULING */
    bool uneven;               /* the second executed less than half as long as the first */
};

void sp_weigh_faults(struct sp_faults *faults, const struct sp_analysis *analysis);

#endif

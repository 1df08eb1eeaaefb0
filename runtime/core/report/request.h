/* What a user asks of a report, and what it is made from. */
#ifndef SP_CORE_REPORT_REQUEST_H
#define SP_CORE_REPORT_REQUEST_H

#include "core/base/choices.h"
#include "core/model/totals.h"

enum sp_section {
    SP_SECTION_DIAGNOSIS = 1 << 0,
    SP_SECTION_WORKERS = 1 << 1,
    SP_SECTION_KERNELS = 1 << 2,
    SP_SECTION_ITERATIONS = 1 << 3,
    SP_SECTION_TRANSFERS = 1 << 4,
    SP_SECTION_PRUNING = 1 << 5,
    SP_SECTION_GROUPS = 1 << 6,
    SP_SECTION_COMPACT = 1 << 7,
    SP_SECTION_FULL = 1 << 8,
    SP_SECTION_DETAILED = 1 << 9,
    SP_SECTION_PHASES = 1 << 10,
    SP_SECTION_FUNCTIONS = 1 << 11,
    SP_SECTION_ENVIRONMENT = 1 << 12,
    SP_SECTIONS_ALL = (1 << 13) - 1,
    SP_SECTIONS_OF_PAGE = SP_SECTIONS_ALL & ~SP_SECTION_COMPACT & ~SP_SECTION_DETAILED,
    SP_SECTIONS_DEFAULT = 1 << 13, /* one screen: the brief form of each section that is not named too */
    SP_SECTION_FXT_ALONE = 1 << 14 /* where the FxT trace is, which otherwise ends any report */
};

/* The sections by name, with "all", "default" and "none". */
extern const struct sp_choice sp_section_choices[];

struct sp_analysis;

struct sp_report {
    const struct sp_profile *profile;
    const struct sp_analysis *analysis; /* of its trace, or NULL */
    unsigned sections;
    bool is_sampled; /* the run has samples, whether or not they were loaded */
    bool per_rank;   /* a row for each rank instead of their sum */
    bool every_row;  /* for CSV: nothing is summarised, and there are no rows of sums */
};

/* Whether the sections hold one of those wanted, whole or in brief. */
static inline bool sp_sections_touch(unsigned sections, unsigned wanted)
{
    return sections & (wanted | SP_SECTIONS_DEFAULT);
}

#endif

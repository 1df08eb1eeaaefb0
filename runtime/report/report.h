/* A report: the sections that a user asks for, built as tables from a snapshot or a stored profile. */
#ifndef SP_REPORT_REPORT_H
#define SP_REPORT_REPORT_H

#include "base/choices.h"
#include "model/totals.h"
#include "report/table.h"

#include <stdio.h>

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
    SP_SECTIONS_ALL = (1 << 11) - 1,
    SP_SECTIONS_DEFAULT = SP_SECTIONS_ALL & ~SP_SECTION_COMPACT & ~SP_SECTION_DETAILED,
    SP_SECTION_FXT_ALONE = 1 << 11 /* where the FxT trace is, which otherwise ends any report */
};

/* The sections by name, with "all", "default" and "none". */
extern const struct sp_choice sp_section_choices[];

struct sp_analysis;

struct sp_report {
    const struct sp_profile *profile;
    const struct sp_analysis *analysis; /* of its trace, or NULL */
    unsigned sections;
    bool per_rank;  /* a row for each rank instead of their sum */
    bool every_row; /* for CSV: nothing is summarised, and there are no rows of sums */
};

/* Appends the report's tables, leaving out those with nothing to show. Gives 0 or -ENOMEM. */
int sp_report_tables(struct sp_tables *tables, const struct sp_report *report);

/* Prints the report as text, in one write. Gives 0 or a negative errno. */
int sp_report_print(FILE *stream, const struct sp_report *report);

/* Names the command that gives the diagnosis of the run in that folder. */
void sp_report_refer(FILE *stream, const char *folder);

/* Prints tables, aligned in 100 columns. Gives 0 or a negative errno. */
int sp_tables_print(FILE *stream, const struct sp_tables *tables);

#endif

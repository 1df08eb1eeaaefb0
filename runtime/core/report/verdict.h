/* The tables that open a report in every mode. */
#ifndef SP_CORE_REPORT_VERDICT_H
#define SP_CORE_REPORT_VERDICT_H

#include "core/account/verdict.h"
#include "core/report/sections.h"

/* The findings are its remarks, to which the caller may add notes. */
void sp_findings_table(struct sp_tables *tables, const struct sp_findings *findings, bool every_row);

/* Ends that table with the command of the first finding that has one. */
void sp_findings_command(struct sp_tables *tables, const struct sp_findings *findings,
                         const struct sp_profile *profile);

void sp_efficiency_table(struct sp_tables *tables, const struct sp_section_input *input,
                         const struct sp_account *account);

/* One process has no other ranks, and one run cannot tell how it scales. */
bool sp_factor_applies(const struct sp_profile *profile, int factor);

/* Both from the profile alone, for a report that has no analysis of a trace. */
sp_section_builder sp_section_verdict;

#endif

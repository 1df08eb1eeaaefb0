/* The findings, and the account's factors. */
#include "core/report/verdict.h"

#define NEARLY_WHOLE 0.99
#define BRIEF_FACTORS 4

void sp_findings_table(struct sp_tables *tables, const struct sp_findings *findings, bool every_row)
{
    static const struct sp_column columns[] = {
        {NULL, "kind", SP_UNIT_TEXT}, {NULL, "cost_s", SP_UNIT_SECONDS}, {NULL, "text", SP_UNIT_TEXT}};
    SP_BEGIN_TABLE(tables, "diagnosis", "Diagnosis", columns);
    SP_EACH (finding, *findings) {
        sp_tables_remark(tables, "%s", finding->sentence);
        char settings[SP_MAX_TRIED * 128] = "";
        int used = 0;
        for (size_t i = 0; *finding->settings[i].name; i++)
            used += snprintf(settings + used, sizeof settings - (size_t)used, " %.64s=%s",
                             finding->settings[i].name, finding->settings[i].value);
        if (used)
            sp_tables_remark(tables, "Try:%s", settings);
        if (every_row) {
            sp_cell_text(tables, sp_finding_name(finding->kind));
            sp_cell_number(tables, finding->cost);
            sp_cell_text(tables, finding->sentence);
        }
    }
}

void sp_findings_command(struct sp_tables *tables, const struct sp_findings *findings,
                         const struct sp_profile *profile)
{
    SP_EACH (finding, *findings) {
        char *command = sp_finding_command(finding, profile);
        if (command) {
            sp_tables_remark(tables, "%s", sp_finding_command_words(finding));
            sp_tables_command(tables, command);
            free(command);
            return;
        }
    }
}

/* The brief form has a row for each of the few lowest factors, and a sentence for the rest. */
static bool has_row(const struct sp_section_input *input, const double *factors, int factor)
{
    if (!input->is_brief)
        return input->report->every_row || !isnan(factors[factor]);
    int lower = 0;
    for (int other = 0; other < SP_FACTORS; other++)
        lower += factors[other] < factors[factor];
    return factors[factor] < NEARLY_WHOLE && lower < BRIEF_FACTORS;
}

bool sp_factor_applies(const struct sp_profile *profile, int factor)
{
    bool is_of_ranks = factor == SP_FACTOR_BALANCE || factor == SP_FACTOR_COMMUNICATION;
    return factor != SP_FACTOR_SCALING && (profile->world_size > 1 || !is_of_ranks);
}

static void remark_on_other_factors(struct sp_tables *tables, const struct sp_section_input *input,
                                    const double *factors)
{
    char text[SP_FACTORS * 48] = "";
    size_t used = 0;
    for (int unknown = 0; unknown < 2; unknown++) {
        const char *before = unknown ? " Not known: " : " Others: ";
        size_t start = used;
        for (int factor = 0; factor < SP_FACTORS; factor++) {
            bool is_unknown = isnan(factors[factor]);
            if (is_unknown != unknown || has_row(input, factors, factor) ||
                !sp_factor_applies(input->profile, factor))
                continue;
            used +=
                (size_t)snprintf(text + used, sizeof text - used, "%s%s", before, sp_factors[factor].name);
            if (!unknown)
                used += (size_t)snprintf(text + used, sizeof text - used, " %.0f%%", 100 * factors[factor]);
            before = ", ";
        }
        if (used > start)
            used += (size_t)snprintf(text + used, sizeof text - used, ".");
    }
    if (used)
        sp_tables_remark(tables, "%s", text + 1);
}

void sp_efficiency_table(struct sp_tables *tables, const struct sp_section_input *input,
                         const struct sp_account *account)
{
    static const struct sp_column columns[] = {{"factor", "factor", SP_UNIT_TEXT},
                                               {"keeps", "value", SP_UNIT_SHARE},
                                               {"loses time to", NULL, SP_UNIT_TEXT}};
    if (!(account->wall > 0))
        return;
    struct sp_efficiency efficiency = sp_efficiency_of(account);
    SP_BEGIN_TABLE(tables, "efficiency", "Efficiency", columns);
    for (int factor = 0; factor < SP_FACTORS; factor++) {
        if (!has_row(input, efficiency.factors, factor))
            continue;
        sp_cell_text(tables, sp_factors[factor].name);
        sp_cell_number(tables, efficiency.factors[factor]);
        sp_cell_text(tables, sp_factors[factor].loses_to);
    }
    sp_cell_text(tables, "overall");
    sp_cell_number(tables, efficiency.overall);
    sp_cell_text(tables, "all of these");
    remark_on_other_factors(tables, input, efficiency.factors);
}

void sp_section_verdict(struct sp_tables *tables, const struct sp_section_input *input)
{
    if (input->report->analysis)
        return;
    struct sp_verdict verdict;
    tables->failed |= sp_judge_profile(&verdict, input->profile) != 0;
    sp_findings_table(tables, &verdict.findings, input->report->every_row);
    if (verdict.caveat)
        sp_tables_remark(tables, "Note: %s", verdict.caveat);
    sp_findings_command(tables, &verdict.findings, input->profile);
    sp_efficiency_table(tables, input, &verdict.account);
    sp_findings_free(&verdict.findings);
}

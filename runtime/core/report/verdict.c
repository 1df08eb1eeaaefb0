/* The findings, and the account's factors. */
#include "core/report/verdict.h"

void sp_findings_table(struct sp_tables *tables, const struct sp_findings *findings, bool every_row)
{
    static const struct sp_column columns[] = {
        {NULL, "kind", SP_UNIT_TEXT}, {NULL, "cost_s", SP_UNIT_SECONDS}, {NULL, "text", SP_UNIT_TEXT}};
    SP_BEGIN_TABLE(tables, "diagnosis", "Diagnosis", columns);
    SP_EACH (finding, *findings) {
        sp_tables_remark(tables, "%s", finding->sentence);
        char settings[SP_MAX_TRIED * 128] = "";
        int used = 0;
        for (size_t i = 0; finding->settings[i].name; i++)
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

void sp_efficiency_table(struct sp_tables *tables, const struct sp_account *account, bool every_row)
{
    static const struct sp_column columns[] = {{"factor", "factor", SP_UNIT_TEXT},
                                               {"keeps", "value", SP_UNIT_SHARE},
                                               {"loses time to", NULL, SP_UNIT_TEXT}};
    if (!(account->wall > 0))
        return;
    struct sp_efficiency efficiency = sp_efficiency_of(account);
    SP_BEGIN_TABLE(tables, "efficiency", "Efficiency", columns);
    char unknown[SP_FACTORS * 24] = "";
    int used = 0;
    for (int factor = 0; factor < SP_FACTORS; factor++) {
        if (isnan(efficiency.factors[factor]) && !every_row) {
            used += snprintf(unknown + used, sizeof unknown - (size_t)used, "%s%s", used ? ", " : "",
                             sp_factors[factor].name);
            continue;
        }
        sp_cell_text(tables, sp_factors[factor].name);
        sp_cell_number(tables, efficiency.factors[factor]);
        sp_cell_text(tables, sp_factors[factor].loses_to);
    }
    sp_cell_text(tables, "overall");
    sp_cell_number(tables, efficiency.overall);
    sp_cell_text(tables, "all of these");
    if (used)
        sp_tables_remark(tables, "Not known: %s.", unknown);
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
    sp_efficiency_table(tables, &verdict.account, input->report->every_row);
    sp_findings_free(&verdict.findings);
}

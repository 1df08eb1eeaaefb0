#include "tool/report/report.h"

#include "tool/report/sections/diagnosis.h"

static void section_diagnosis(struct sp_tables *tables, const struct sp_section_input *input)
{
    sp_diagnosis_tables(tables, input->report);
}

const struct sp_trace_sections sp_trace_sections = {section_diagnosis, sp_section_functions,
                                                    sp_section_links};

int sp_report_tables(struct sp_tables *tables, const struct sp_report *report)
{
    return sp_profile_tables(tables, report, sp_trace_sections);
}

int sp_report_print(FILE *stream, const struct sp_report *report)
{
    return sp_profile_print(stream, report, sp_trace_sections);
}

#include "tool/report/report.h"

#include "tool/report/sections/diagnosis.h"

const struct sp_trace_sections sp_trace_sections = {sp_section_diagnosis, sp_section_functions,
                                                    sp_section_links, sp_traced_worker_time};

int sp_report_tables(struct sp_tables *tables, const struct sp_report *report)
{
    return sp_profile_tables(tables, report, sp_trace_sections);
}

int sp_report_print(FILE *stream, const struct sp_report *report)
{
    return sp_profile_print(stream, report, sp_trace_sections);
}

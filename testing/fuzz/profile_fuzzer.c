/* Reads any bytes as a stored profile. What is accepted must survive a round trip, and give every report. */
#include "core/store/profile_json.h"
#include "tool/report/csv.h"
#include "tool/report/json.h"
#include "tool/run/load.h"

#include <string.h>

static void report(const struct sp_profile *profile)
{
    static FILE *sink;
    sink = sink ? sink : fopen("/dev/null", "w");
    struct sp_report request = {.profile = profile, .sections = SP_SECTIONS_ALL};
    if (!sink || sp_report_print(sink, &request) || sp_report_json(sink, &request))
        abort();
    request.per_rank = request.every_row = true;
    struct sp_tables tables = {0};
    sp_report_tables(&tables, &request);
    SP_EACH (table, tables.list)
        sp_csv_table(sink, table);
    sp_tables_free(&tables);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct sp_profile profile = {0}, again = {0};
    struct sp_error error = {""};
    if (sp_profile_from_text((const char *)data, size, "the input", &profile, &error) == 0) {
        char *text = sp_profile_to_text(&profile, &size);
        if (!text || sp_profile_from_text(text, size, "the copy", &again, &error))
            abort();
        free(text);
        report(&profile);
    } else if (!strstr(error.text, "the input")) {
        abort();
    }
    sp_profile_free(&profile);
    sp_profile_free(&again);
    return 0;
}

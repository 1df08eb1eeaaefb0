#include "collect/settings.h"

#include "bridges/bridge.h"
#include "report/report.h"

#include <fnmatch.h>
#include <string.h>

struct sp_settings sp_settings;

static SP_ARRAY(const char *) region_patterns; /* they point into region_list */
static char *region_list;

int sp_starpu_number(const char *variable, int fallback)
{
    const char *value = getenv(variable);
    return value ? atoi(value) : fallback;
}

static unsigned read_mode(unsigned fallback)
{
    static const struct sp_choice modes[] = {
        {"off", SP_MODE_OFF}, {"stats", SP_MODE_STATS}, {"trace", SP_MODE_TRACE}, {NULL, 0}};
    return sp_choice_from_variable("STARPROF_MODE", modes, false, fallback);
}

enum sp_mode sp_settings_wanted_mode(void)
{
    bool wanted = sp_starpu_number("STARPU_PROFILING", 0) ||
                  sp_flag_from_variable("STARPU_PROFILING", false) || sp_bridges_named();
    return (enum sp_mode)read_mode(wanted ? SP_MODE_STATS : SP_MODE_OFF);
}

bool sp_settings_switch_on(void)
{
    return sp_settings_wanted_mode() != SP_MODE_OFF;
}

static void read_region_patterns(void)
{
    const char *value = getenv("STARPROF_REGIONS");
    region_list = value ? strdup(value) : NULL;
    for (char *rest = region_list, *item; (item = sp_list_next(&rest));) {
        const char **pattern = sp_array_push(&region_patterns);
        if (pattern)
            *pattern = item;
    }
}

void sp_settings_read(void)
{
    sp_settings.mode = sp_settings_wanted_mode();
    sp_settings.silenced = read_mode(SP_MODE_STATS) == SP_MODE_OFF;
    sp_settings.autostart = sp_flag_from_variable("STARPROF_AUTOSTART", true);
    if (sp_settings.mode == SP_MODE_OFF)
        return;
    sp_settings.per_rank = sp_flag_from_variable("STARPROF_PER_RANK", false);
    sp_settings.sections =
        sp_choice_from_variable("STARPROF_REPORT", sp_section_choices, true, SP_SECTIONS_DEFAULT);
    read_region_patterns();
}

/* A name such as "a[0]" also matches itself, which as a glob it would not. */
static bool matches(const char *pattern, const char *name)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

bool sp_settings_keep_region(const char *name)
{
    bool any_included = false, included = false;
    SP_EACH (pattern, region_patterns) {
        if (**pattern != '-') {
            any_included = true;
            included |= matches(*pattern, name);
        } else if (matches(*pattern + 1 + strspn(*pattern + 1, " \t"), name)) {
            return false;
        }
    }
    return included || !any_included;
}

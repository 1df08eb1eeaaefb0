#include "probe/session/settings.h"

#include "core/report/request.h"
#include "probe/bridges/bridge.h"
#include "probe/collect/filter.h"

#include <stdlib.h>

struct sp_settings sp_settings;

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

void sp_settings_read(void)
{
    sp_settings.mode = sp_settings_wanted_mode();
    sp_settings.silenced = read_mode(SP_MODE_STATS) == SP_MODE_OFF;
    sp_settings.autostart = sp_flag_from_variable("STARPROF_AUTOSTART", true);
    sp_settings.follows_runtime_calls = !sp_flag_from_variable("STARPROF_AUTOSTART", false);
    if (sp_settings.mode == SP_MODE_OFF)
        return;
    sp_settings.per_rank = sp_flag_from_variable("STARPROF_PER_RANK", false);
    sp_settings.sections =
        sp_choice_from_variable("STARPROF_REPORT", sp_section_choices, true, SP_SECTIONS_DEFAULT);
    sp_filter_read();
}

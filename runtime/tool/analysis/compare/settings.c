/* The settings in which two sides differ. The first rank of a side's first run speaks for it. */
#include "tool/analysis/compare/steps.h"

#include <stdio.h>
#include <string.h>

/* These say where a run's files go, and so differ between any two runs that are kept. */
static const char *const places[] = {"STARPROF_OUTPUT", "STARPU_FXT_PREFIX", "STARPROF_JOB"};

/* The first rows, which an import knows too. */
enum {
    COUNTS = 2
};

static void add(struct sp_comparison *comparison, enum sp_side which, const char *name, const char *value)
{
    struct sp_profile *names = &comparison->names;
    struct sp_differing_setting *found = NULL;
    name = sp_profile_text(names, name);
    SP_EACH (setting, comparison->settings)
        found = setting->name == name ? setting : found;
    found = found ? found : sp_array_push(&comparison->settings);
    names->failed |= !found;
    if (found) {
        found->name = name;
        found->value[which] = sp_profile_text(names, value);
    }
}

static void add_count(struct sp_comparison *comparison, enum sp_side which, const char *name, size_t count)
{
    char text[24];
    snprintf(text, sizeof text, "%zu", count);
    add(comparison, which, name, text);
}

static bool is_place(const char *name)
{
    for (size_t i = 0; i < SP_LENGTH(places); i++)
        if (strcmp(name, places[i]) == 0)
            return true;
    return false;
}

void sp_settings_gather(struct sp_comparison *comparison, enum sp_side which,
                        const struct sp_profile *profile)
{
    add_count(comparison, which, "ranks", profile->ranks.count);
    add_count(comparison, which, "workers", profile->workers.count);
    /* An import knows no more, and a setting that is unknown must not pass for one that is not set. */
    const struct sp_rank *rank = profile->ranks.items;
    if (!profile->ranks.count || !rank->host)
        return;
    comparison->sides[which].knows_settings = true;
    add(comparison, which, "command", rank->command);
    add(comparison, which, "host", rank->host);
    add(comparison, which, "topology", rank->topology);
    add(comparison, which, "starpu_version", rank->starpu_version);
    add(comparison, which, "scheduler", rank->scheduler);
    SP_EACH (setting, rank->settings)
        if (!is_place(setting->name))
            add(comparison, which, setting->name, setting->value);
}

void sp_settings_keep_differing(struct sp_comparison *comparison)
{
    if (!comparison->sides[SP_BEFORE].knows_settings || !comparison->sides[SP_AFTER].knows_settings)
        comparison->settings.count = COUNTS;
    size_t kept = 0;
    /* Equal texts have one address, since the names intern them. */
    SP_EACH (setting, comparison->settings)
        if (setting->value[SP_BEFORE] != setting->value[SP_AFTER])
            comparison->settings.items[kept++] = *setting;
    comparison->settings.count = kept;
}

/* The settings in which two runs differ. A run's first rank speaks for it. */
#include "analysis/compare/comparison.h"

#include <stdio.h>
#include <string.h>

/* These say where a run's files go, and so differ between any two runs that are kept. */
static const char *const places[] = {"STARPROF_OUTPUT", "STARPU_FXT_PREFIX", "STARPROF_JOB"};

static void add(struct sp_comparison *comparison, const char *name, const char *before, const char *after)
{
    if (before && after ? strcmp(before, after) == 0 : before == after)
        return;
    struct sp_differing_setting *setting = sp_array_push(&comparison->settings);
    struct sp_profile *names = &comparison->names;
    if (setting)
        *setting = (struct sp_differing_setting){
            sp_profile_text(names, name), {sp_profile_text(names, before), sp_profile_text(names, after)}};
    names->failed |= !setting;
}

static void add_count(struct sp_comparison *comparison, const char *name, size_t before, size_t after)
{
    char texts[SP_SIDES][24];
    snprintf(texts[SP_BEFORE], sizeof texts[0], "%zu", before);
    snprintf(texts[SP_AFTER], sizeof texts[0], "%zu", after);
    add(comparison, name, texts[SP_BEFORE], texts[SP_AFTER]);
}

static const char *value_of(const struct sp_rank *rank, const char *name)
{
    SP_EACH (setting, rank->settings)
        if (strcmp(setting->name, name) == 0)
            return setting->value;
    return NULL;
}

static bool is_place(const char *name)
{
    for (size_t i = 0; i < SP_LENGTH(places); i++)
        if (strcmp(name, places[i]) == 0)
            return true;
    return false;
}

/* An import does not, and a setting that is unknown must not pass for one that is not set. */
static bool knows_settings(const struct sp_profile *profile)
{
    return profile->ranks.count && profile->ranks.items->host;
}

int sp_compare_settings(struct sp_comparison *comparison, const struct sp_compared_run runs[SP_SIDES])
{
    const struct sp_profile *first = runs[SP_BEFORE].profile, *second = runs[SP_AFTER].profile;
    add_count(comparison, "ranks", first->ranks.count, second->ranks.count);
    add_count(comparison, "workers", first->workers.count, second->workers.count);
    if (knows_settings(first) && knows_settings(second)) {
        const struct sp_rank *before = first->ranks.items, *after = second->ranks.items;
        add(comparison, "command", before->command, after->command);
        add(comparison, "host", before->host, after->host);
        add(comparison, "topology", before->topology, after->topology);
        add(comparison, "starpu_version", before->starpu_version, after->starpu_version);
        add(comparison, "scheduler", before->scheduler, after->scheduler);
        SP_EACH (setting, before->settings)
            if (!is_place(setting->name))
                add(comparison, setting->name, setting->value, value_of(after, setting->name));
        SP_EACH (setting, after->settings)
            if (!is_place(setting->name) && !value_of(before, setting->name))
                add(comparison, setting->name, NULL, setting->value);
    }
    return comparison->names.failed ? -ENOMEM : 0;
}

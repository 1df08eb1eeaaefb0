/* The settings in which two sides differ. The first rank of a side's first run speaks for it. */
#include "tool/analysis/compare/steps.h"

#include "core/base/text.h"

#include <stdio.h>
#include <string.h>

/* These say where a run's files go, and so differ between any two runs that are kept. */
static const char *const places[] = {"STARPROF_OUTPUT", "STARPU_FXT_PREFIX", "STARPROF_JOB",
                                     "STARPROF_CACHE"};

/* The first rows, which an import knows too. */
enum {
    COUNTS = 2
};

static void add(struct sp_comparison *comparison, enum sp_side which, const char *name, const char *value,
                bool is_of_environment)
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
        found->is_of_environment = is_of_environment;
        found->value[which] = sp_profile_text(names, value);
    }
}

static void add_count(struct sp_comparison *comparison, enum sp_side which, const char *name, size_t count)
{
    char text[24];
    snprintf(text, sizeof text, "%zu", count);
    add(comparison, which, name, text, false);
}

static bool is_place(const char *name)
{
    for (size_t i = 0; i < SP_LENGTH(places); i++)
        if (strcmp(name, places[i]) == 0)
            return true;
    return false;
}

/* Appends to a list in new memory, which is NULL while empty. */
static void append(struct sp_comparison *comparison, char **list, const char *name, const char *detail)
{
    char *longer =
        sp_text_format("%s%s%s%s%s", *list ? *list : "", *list ? "; " : "", name, *detail ? " " : "", detail);
    comparison->names.failed |= !longer;
    free(*list);
    *list = longer;
}

static void add_libraries(struct sp_comparison *comparison, enum sp_side which, const struct sp_rank *rank)
{
    static const struct {
        const char *kind, *row, *path_row;
    } kinds[] = {{SP_LIBRARY_BLAS, "BLAS", "BLAS path"},
                 {SP_LIBRARY_LAPACK, "LAPACK", "LAPACK path"},
                 {SP_LIBRARY_MPI, "MPI", "MPI path"},
                 {SP_LIBRARY_OPENMP, "OpenMP", "OpenMP path"}};
    for (size_t i = 0; i < SP_LENGTH(kinds); i++) {
        char *names = NULL;
        char *paths = NULL;
        SP_EACH (library, rank->libraries) {
            if (strcmp(library->kind, kinds[i].kind) != 0)
                continue;
            append(comparison, &names, library->name, sp_library_detail(library).text);
            if (library->path)
                append(comparison, &paths, library->path, "");
        }
        add(comparison, which, kinds[i].row, names, true);
        add(comparison, which, kinds[i].path_row, paths, true);
        free(names);
        free(paths);
    }
}

static bool is_of_libraries(const char *variable)
{
    return strncmp(variable, "STARPU_", 7) != 0 && strncmp(variable, "STARPROF_", 9) != 0;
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
    add(comparison, which, "command", rank->command, false);
    add(comparison, which, "host", rank->host, false);
    add(comparison, which, "topology", rank->topology, false);
    add(comparison, which, "starpu_version", rank->starpu_version, false);
    add(comparison, which, "scheduler", rank->scheduler, false);
    comparison->sides[which].knows_environment = rank->knows_environment;
    add_libraries(comparison, which, rank);
    add(comparison, which, "huge_pages", rank->huge_pages, true);
    SP_EACH (setting, rank->settings)
        if (!is_place(setting->name))
            add(comparison, which, setting->name, setting->value, is_of_libraries(setting->name));
}

void sp_settings_keep_differing(struct sp_comparison *comparison)
{
    if (!comparison->sides[SP_BEFORE].knows_settings || !comparison->sides[SP_AFTER].knows_settings)
        comparison->settings.count = COUNTS;
    bool knows_environments =
        comparison->sides[SP_BEFORE].knows_environment && comparison->sides[SP_AFTER].knows_environment;
    size_t kept = 0;
    /* Equal texts have one address, since the names intern them. */
    SP_EACH (setting, comparison->settings)
        if (setting->value[SP_BEFORE] != setting->value[SP_AFTER] &&
            (knows_environments || !setting->is_of_environment))
            comparison->settings.items[kept++] = *setting;
    comparison->settings.count = kept;
}

static bool have_one_program(const char *const commands[SP_SIDES])
{
    if (!commands[SP_BEFORE] || !commands[SP_AFTER])
        return true;
    size_t length = strcspn(commands[SP_BEFORE], " ");
    return strcspn(commands[SP_AFTER], " ") == length &&
           strncmp(commands[SP_BEFORE], commands[SP_AFTER], length) == 0;
}

bool sp_settings_change_kernels(const struct sp_comparison *comparison)
{
    SP_EACH (setting, comparison->settings) {
        if (strcmp(setting->name, "BLAS") == 0 || strcmp(setting->name, "BLAS path") == 0 ||
            (strcmp(setting->name, "command") == 0 && !have_one_program(setting->value)))
            return true;
        /* The topology of one host changes with the cores that a job is given. */
        if (strcmp(setting->name, "host") == 0)
            SP_EACH (other, comparison->settings)
                if (strcmp(other->name, "topology") == 0)
                    return true;
    }
    return false;
}

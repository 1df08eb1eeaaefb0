#include "tool/store/sweep_folder.h"

#include "core/base/text.h"
#include "tool/store/series.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define FILE_NAME "sweep.jsonl"

enum {
    VERSION = 1,
    SEARCH_VERSION = 2 /* whose candidates an older starprof would take for damage */
};

char *sp_sweep_runs_folder(const char *folder, size_t configuration)
{
    return sp_text_format("%s/configuration-%zu", folder, configuration + 1);
}

char *sp_sweep_log(const char *folder, size_t configuration, size_t round)
{
    return sp_text_format("%s/configuration-%zu/output-%zu.txt", folder, configuration + 1, round + 1);
}

/* Takes over the value, which is NULL if there was no memory for it. */
static int append_line(const char *folder, json_t *value, struct sp_error *error)
{
    char *path = sp_text_format("%s/" FILE_NAME, folder);
    char *line = path ? json_dumps(value, 0) : NULL;
    FILE *file = line ? fopen(path, "ae") : NULL;
    int status = !line ? -ENOMEM : !file || fprintf(file, "%s\n", line) < 0 ? -errno : 0;
    if (file && fclose(file) != 0 && !status)
        status = -errno;
    free(line);
    free(path);
    json_decref(value);
    return status ? sp_fail(error, status, "cannot write %s/" FILE_NAME ": %s", folder, strerror(-status))
                  : 0;
}

/* The settings are a list, since their order numbers the configurations. */
static json_t *plan_of(const struct sp_sweep *sweep)
{
    if (sweep->is_search)
        return json_pack("{si sb}", "starprof_sweep", SEARCH_VERSION, "search", true);
    json_t *settings = json_array();
    bool failed = false;
    for (size_t setting = 0; setting < sweep->settings.texts.count; setting++) {
        json_t *values = json_array();
        SP_EACH (value, sweep->values[setting].texts)
            failed |= json_array_append_new(values, json_string(*value)) != 0;
        failed |=
            json_array_append_new(settings, json_pack("{ss so}", "name", sweep->settings.texts.items[setting],
                                                      "values", values)) != 0;
    }
    json_t *plan = failed ? NULL
                          : json_pack("{si sI sO}", "starprof_sweep", VERSION, "repeats",
                                      (json_int_t)sweep->repeats, "settings", settings);
    json_decref(settings);
    return plan;
}

static int newest_number(const char *directory, size_t *count)
{
    sp_numbers numbers = {0};
    *count = sp_folder_list_sweeps(directory, &numbers) ? 0 : numbers.count;
    int number = *count ? numbers.items[*count - 1] : 0;
    sp_array_free(&numbers);
    return number;
}

static char *folder_of(const char *directory, int number)
{
    return sp_text_format("%s%ssweep-%d", directory, directory[strlen(directory) - 1] == '/' ? "" : "/",
                          number);
}

int sp_sweep_create(char **folder, const char *directory, const struct sp_sweep *sweep,
                    struct sp_error *error)
{
    size_t count;
    *folder = NULL;
    int status = sp_folder_create(directory);
    status = status ? status : -EEXIST;
    /* Another sweep may start at the same time. */
    for (int number = newest_number(directory, &count) + 1; status == -EEXIST; number++) {
        free(*folder);
        *folder = folder_of(directory, number);
        status = !*folder ? -ENOMEM : mkdir(*folder, 0777) ? -errno : 0;
    }
    if (status)
        return sp_fail(error, status, "cannot store a sweep in %s: %s; give -o a writable folder", directory,
                       strerror(-status));
    return append_line(*folder, plan_of(sweep), error);
}

static json_t *seconds_of(double time)
{
    return isfinite(time) ? json_real(time) : json_null();
}

int sp_sweep_append(const char *folder, const struct sp_trial *trial, struct sp_error *error)
{
    return append_line(folder,
                       json_pack("{sI ss? so so ss? so}", "configuration",
                                 (json_int_t)trial->configuration + 1, "failure", trial->failure, "wall_s",
                                 seconds_of(trial->wall), "makespan_s", seconds_of(trial->makespan), "loss",
                                 trial->loss, "loss_s", seconds_of(trial->loss_cost)),
                       error);
}

json_t *sp_sweep_settings_json(const struct sp_sweep *sweep, size_t configuration)
{
    json_t *settings = json_object();
    for (size_t setting = 0; settings && setting < sweep->settings.texts.count; setting++) {
        const char *value = sp_sweep_value(sweep, configuration, setting);
        if (*value &&
            json_object_set_new(settings, sweep->settings.texts.items[setting], json_string(value))) {
            json_decref(settings);
            return NULL;
        }
    }
    return settings;
}

int sp_sweep_append_candidate(const char *folder, const struct sp_sweep *sweep, size_t configuration,
                              struct sp_error *error)
{
    return append_line(folder,
                       json_pack("{so ss}", "candidate", sp_sweep_settings_json(sweep, configuration),
                                 "reason", sweep->candidates.items[configuration].reason),
                       error);
}

int sp_sweep_append_tuning(const char *folder, const struct sp_tuning *tuning, struct sp_error *error)
{
    json_t *line = json_pack("{sI ss sb sb sb sI ss? ss? ss?}", "leader", (json_int_t)tuning->leader + 1,
                             "ending", sp_ending_names[tuning->ending], "proved", tuning->is_proved,
                             "picked_start", tuning->picked_start, "needs_models", tuning->needs_models,
                             "pairs", (json_int_t)tuning->pairs, "script", tuning->script, "loss",
                             tuning->loss, "remains", tuning->remains);
    bool failed = false;
#define STORE(member, key) failed |= json_object_set_new(line, key, seconds_of(tuning->member)) != 0;
    SP_TUNING_FIGURES(STORE)
#undef STORE
    if (failed)
        json_decref(line);
    return append_line(folder, failed ? NULL : line, error);
}

char *sp_sweep_find(const char *path, size_t *count)
{
    char *file = sp_text_format("%s/" FILE_NAME, path);
    bool is_sweep = file && *path && access(file, F_OK) == 0;
    free(file);
    *count = 1;
    if (is_sweep)
        return strdup(path);
    int number = newest_number(path, count);
    return *count ? folder_of(path, number) : NULL;
}

static int read_plan(struct sp_sweep *sweep, json_t *line)
{
    int version, repeats;
    json_t *settings, *values;
    if (json_unpack(line, "{si}", "starprof_sweep", &version))
        return -EINVAL;
    sweep->is_search = version == SEARCH_VERSION && json_is_true(json_object_get(line, "search"));
    if (sweep->is_search) {
        sweep->repeats = 1;
        sweep->tuning = sp_tuning_unknown();
        return 0;
    }
    if (version > VERSION)
        return -ENOTSUP;
    if (json_unpack(line, "{si so}", "repeats", &repeats, "settings", &settings) || repeats < 1 ||
        repeats > SP_MAX_REPEATS || !json_array_size(settings))
        return -EINVAL;
    sweep->repeats = (size_t)repeats;
    for (size_t setting = 0; setting < json_array_size(settings); setting++) {
        const char *name;
        if (json_unpack(json_array_get(settings, setting), "{ss so}", "name", &name, "values", &values))
            return -EINVAL;
        int status = json_array_size(values) ? 0 : -EINVAL;
        for (size_t i = 0; !status && i < json_array_size(values); i++) {
            const char *value = json_string_value(json_array_get(values, i));
            status = value ? sp_sweep_add_value(sweep, name, value) : -EINVAL;
        }
        if (status)
            return status;
    }
    return 0;
}

static double seconds_in(const json_t *line, const char *key)
{
    const json_t *value = json_object_get(line, key);
    return json_is_number(value) && json_number_value(value) >= 0 ? json_number_value(value) : NAN;
}

static int read_trial(struct sp_sweep *sweep, const json_t *line)
{
    struct sp_trial trial = {.configuration =
                                 (size_t)json_integer_value(json_object_get(line, "configuration")) - 1,
                             .failure = json_string_value(json_object_get(line, "failure")),
                             .wall = seconds_in(line, "wall_s"),
                             .makespan = seconds_in(line, "makespan_s"),
                             .loss = json_string_value(json_object_get(line, "loss")),
                             .loss_cost = seconds_in(line, "loss_s")};
    if (trial.configuration >= sp_sweep_configurations(sweep) || (!trial.failure && isnan(trial.wall)))
        return -EINVAL;
    return sp_sweep_add_trial(sweep, &trial);
}

static int read_candidate(struct sp_sweep *sweep, json_t *line)
{
    struct sp_setting settings[SP_MAX_SWEPT_SETTINGS];
    size_t count = 0;
    const char *name;
    const char *reason;
    json_t *values;
    json_t *value;
    if (json_unpack(line, "{so ss}", "candidate", &values, "reason", &reason) || !json_is_object(values) ||
        json_object_size(values) > SP_LENGTH(settings))
        return -EINVAL;
    json_object_foreach(values, name, value)
    {
        if (!json_is_string(value))
            return -EINVAL;
        settings[count++] = (struct sp_setting){name, json_string_value(value)};
    }
    size_t next = sweep->candidates.count;
    size_t configuration;
    int status = sp_sweep_add_candidate(sweep, settings, count, reason, &configuration);
    return status || configuration == next ? status : -EINVAL;
}

static double number_in(const json_t *line, const char *key)
{
    const json_t *value = json_object_get(line, key);
    return json_is_number(value) ? json_number_value(value) : NAN;
}

static int read_tuning(struct sp_sweep *sweep, const json_t *line)
{
    const char *ending = json_string_value(json_object_get(line, "ending"));
    struct sp_tuning *tuning = &sweep->tuning;
    *tuning = (struct sp_tuning){.leader = (size_t)json_integer_value(json_object_get(line, "leader")) - 1,
                                 .is_proved = json_is_true(json_object_get(line, "proved")),
                                 .picked_start = json_is_true(json_object_get(line, "picked_start")),
                                 .needs_models = json_is_true(json_object_get(line, "needs_models")),
                                 .pairs = (size_t)json_integer_value(json_object_get(line, "pairs")),
                                 .script = json_string_value(json_object_get(line, "script")),
                                 .loss = json_string_value(json_object_get(line, "loss")),
                                 .remains = json_string_value(json_object_get(line, "remains"))};
#define READ(member, key) tuning->member = number_in(line, key);
    SP_TUNING_FIGURES(READ)
#undef READ
    while (ending && tuning->ending < SP_ENDINGS && strcmp(ending, sp_ending_names[tuning->ending]) != 0)
        tuning->ending++;
    if (!ending || tuning->ending == SP_ENDINGS || tuning->leader >= sweep->candidates.count)
        return -EINVAL;
    return sp_sweep_keep_text(sweep, &tuning->script) || sp_sweep_keep_text(sweep, &tuning->loss) ||
                   sp_sweep_keep_text(sweep, &tuning->remains)
               ? -ENOMEM
               : 0;
}

static int read_line(struct sp_sweep *sweep, json_t *line)
{
    if (!sweep->repeats)
        return read_plan(sweep, line);
    if (sweep->is_search && json_object_get(line, "candidate"))
        return read_candidate(sweep, line);
    return sweep->is_search && json_object_get(line, "leader") ? read_tuning(sweep, line)
                                                               : read_trial(sweep, line);
}

/* Leaves the number of the last line read. */
static int read_lines(struct sp_sweep *sweep, FILE *file, size_t *number)
{
    char *text = NULL;
    int status = 0;
    for (size_t capacity = 0; !status && getline(&text, &capacity, file) > 0;) {
        ++*number;
        json_t *line = json_loads(text, 0, NULL);
        if (line)
            status = read_line(sweep, line);
        else if (!feof(file) && text[strspn(text, " \t\r\n")])
            status = -EINVAL;
        json_decref(line);
    }
    free(text);
    if (!status && ferror(file))
        return -EIO;
    return status || (sweep->repeats && sp_sweep_configurations(sweep)) ? status : -EINVAL;
}

int sp_sweep_read(struct sp_sweep *sweep, const char *folder, struct sp_error *error)
{
    *sweep = (struct sp_sweep){0};
    size_t line = 0;
    char *path = sp_text_format("%s/" FILE_NAME, folder);
    FILE *file = path ? fopen(path, "re") : NULL;
    int status = file ? read_lines(sweep, file, &line) : -errno;
    if (file)
        fclose(file);
    free(path);
    if (status == -ENOTSUP)
        return sp_fail(error, status, "%s is from a newer starprof; open it with that one", folder);
    if (status == -EINVAL || status == -E2BIG)
        return sp_fail(error, -EINVAL,
                       "%s/" FILE_NAME " is damaged in line %zu; its runs still open, as in: starprof report "
                       "%s/configuration-1",
                       folder, line ? line : 1, folder);
    return status ? sp_fail(error, status, "cannot read %s/" FILE_NAME ": %s", folder, strerror(-status)) : 0;
}

#include "tool/model/sweep.h"

#include "core/base/text.h"

#include <string.h>

int sp_sweep_add_value(struct sp_sweep *sweep, const char *name, const char *value)
{
    size_t most = sweep->is_search ? SP_MAX_SWEPT_SETTINGS : SP_MAX_GIVEN_SETTINGS;
    if (sweep->settings.texts.count == most && sp_names_find(&sweep->settings, name) == SP_NONE)
        return -E2BIG;
    uint32_t setting = sp_names_intern(&sweep->settings, name);
    if (setting == SP_NONE || sp_names_intern(&sweep->values[setting], value) == SP_NONE)
        return -ENOMEM;
    return sp_sweep_configurations(sweep) > SP_MAX_CONFIGURATIONS ? -E2BIG : 0;
}

int sp_sweep_keep_text(struct sp_sweep *sweep, const char **text)
{
    if (!*text)
        return 0;
    uint32_t number = sp_names_intern(&sweep->texts, *text);
    if (number == SP_NONE)
        return -ENOMEM;
    *text = sweep->texts.texts.items[number];
    return 0;
}

int sp_sweep_add_trial(struct sp_sweep *sweep, const struct sp_trial *trial)
{
    struct sp_trial copy = *trial;
    if (sp_sweep_keep_text(sweep, &copy.failure) || sp_sweep_keep_text(sweep, &copy.loss) ||
        sp_array_reserve(&sweep->trials, sweep->trials.count + 1))
        return -ENOMEM;
    sweep->trials.items[sweep->trials.count++] = copy;
    return 0;
}

int sp_sweep_add_candidate(struct sp_sweep *sweep, const struct sp_setting *settings, size_t count,
                           const char *reason, size_t *configuration)
{
    struct sp_candidate added = {.reason = reason};
    for (const struct sp_setting *setting = settings; setting < settings + count; setting++) {
        int status = *setting->value ? sp_sweep_add_value(sweep, setting->name, setting->value) : 0;
        if (status)
            return status;
        uint32_t place = sp_names_find(&sweep->settings, setting->name);
        if (place != SP_NONE)
            added.values[place] =
                *setting->value ? sp_names_find(&sweep->values[place], setting->value) + 1 : 0;
    }
    for (*configuration = 0; *configuration < sweep->candidates.count; ++*configuration)
        if (memcmp(sweep->candidates.items[*configuration].values, added.values, sizeof added.values) == 0)
            return 0;
    if (sp_sweep_keep_text(sweep, &added.reason) || sp_array_extend(&sweep->candidates, *configuration + 1))
        return -ENOMEM;
    sweep->candidates.items[*configuration] = added;
    return 0;
}

static size_t combinations_from(const struct sp_sweep *sweep, size_t setting)
{
    size_t count = 1;
    for (; setting < sweep->settings.texts.count; setting++)
        count *= sweep->values[setting].texts.count;
    return count;
}

size_t sp_sweep_configurations(const struct sp_sweep *sweep)
{
    return sweep->is_search ? sweep->candidates.count : combinations_from(sweep, 0);
}

const char *sp_sweep_value(const struct sp_sweep *sweep, size_t configuration, size_t setting)
{
    const struct sp_names *values = &sweep->values[setting];
    if (sweep->is_search) {
        uint32_t place = sweep->candidates.items[configuration].values[setting];
        return place ? values->texts.items[place - 1] : "";
    }
    return values->texts.items[configuration / combinations_from(sweep, setting + 1) % values->texts.count];
}

char *sp_sweep_label(const struct sp_sweep *sweep, size_t configuration)
{
    return sp_sweep_label_without(sweep, configuration, 0);
}

char *sp_sweep_label_without(const struct sp_sweep *sweep, size_t configuration, uint64_t ignored)
{
    char *label = sp_text_format("%s", "");
    for (size_t setting = 0; label && setting < sweep->settings.texts.count; setting++) {
        const char *value = sp_sweep_value(sweep, configuration, setting);
        if (!*value || ignored >> setting & 1)
            continue;
        char *word = sp_text_shell_word(value);
        char *start = label;
        label = word ? sp_text_format("%s%s%s=%s", start, *start ? " " : "",
                                      sweep->settings.texts.items[setting], word)
                     : NULL;
        free(word);
        free(start);
    }
    return label;
}

void sp_sweep_free(struct sp_sweep *sweep)
{
    for (size_t setting = 0; setting < SP_MAX_SWEPT_SETTINGS; setting++)
        sp_names_free(&sweep->values[setting]);
    sp_names_free(&sweep->settings);
    sp_names_free(&sweep->texts);
    sp_array_free(&sweep->trials);
    sp_array_free(&sweep->candidates);
}

#include "tool/model/sweep.h"

#include "core/base/text.h"

int sp_sweep_add_value(struct sp_sweep *sweep, const char *name, const char *value)
{
    if (sweep->settings.texts.count == SP_MAX_SWEPT_SETTINGS &&
        sp_names_find(&sweep->settings, name) == SP_NONE)
        return -E2BIG;
    uint32_t setting = sp_names_intern(&sweep->settings, name);
    if (setting == SP_NONE || sp_names_intern(&sweep->values[setting], value) == SP_NONE)
        return -ENOMEM;
    return sp_sweep_configurations(sweep) > SP_MAX_CONFIGURATIONS ? -E2BIG : 0;
}

static int keep_text(struct sp_sweep *sweep, const char **text)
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
    if (keep_text(sweep, &copy.failure) || keep_text(sweep, &copy.loss) ||
        sp_array_reserve(&sweep->trials, sweep->trials.count + 1))
        return -ENOMEM;
    sweep->trials.items[sweep->trials.count++] = copy;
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
    return combinations_from(sweep, 0);
}

const char *sp_sweep_value(const struct sp_sweep *sweep, size_t configuration, size_t setting)
{
    const struct sp_names *values = &sweep->values[setting];
    return values->texts.items[configuration / combinations_from(sweep, setting + 1) % values->texts.count];
}

char *sp_sweep_label(const struct sp_sweep *sweep, size_t configuration)
{
    char *label = sp_text_format("%s", "");
    for (size_t setting = 0; label && setting < sweep->settings.texts.count; setting++) {
        char *word = sp_text_shell_word(sp_sweep_value(sweep, configuration, setting)), *start = label;
        label = word ? sp_text_format("%s%s%s=%s", start, setting ? " " : "",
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
}

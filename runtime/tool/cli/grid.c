#include "tool/cli/grid.h"

#include "core/base/text.h"
#include "tool/cli/answer.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#define LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_"
#define NAME_CHARACTERS LETTERS "0123456789-."
#define BLANKS " \t\r\n"

/* Stands for an escaped comma while a list is split. It is no part of any UTF-8 text. */
#define KEPT_COMMA '\xff'

static int lack_memory(struct sp_error *error)
{
    return sp_fail(error, -ENOMEM, "there is not enough memory");
}

/* The next {NAME} in the word from `at` on, or NULL. ${NAME} is a shell's, which reads the variable. */
static const char *next_placeholder(const char *word, const char *at, size_t *name_length)
{
    for (; (at = strchr(at, '{')); at++) {
        *name_length = strspn(at + 1, LETTERS) ? strspn(at + 1, NAME_CHARACTERS) : 0;
        if (*name_length && at[1 + *name_length] == '}' && (at == word || at[-1] != '$'))
            return at;
    }
    return NULL;
}

static uint32_t setting_named(const struct sp_sweep *sweep, const char *name, size_t length,
                              int (*compare)(const char *, const char *, size_t))
{
    SP_EACH (known, sweep->settings.texts)
        if (strlen(*known) == length && compare(*known, name, length) == 0)
            return (uint32_t)(known - sweep->settings.texts.items);
    return SP_NONE;
}

bool sp_grid_stands_in(const char *name, char *const *words)
{
    size_t length;
    for (; *words; words++)
        for (const char *at = *words; (at = next_placeholder(*words, at, &length)); at++)
            if (length == strlen(name) && strncmp(at + 1, name, length) == 0)
                return true;
    return false;
}

static bool has_lower_case(const char *text)
{
    while (*text && !islower((unsigned char)*text))
        text++;
    return *text;
}

/* A variable that nothing reads would give a table of equal configurations, and no hint why. */
static int check_variable(const char *option, const char *name, struct sp_error *error)
{
    if (strpbrk(name, "-."))
        return sp_fail(
            error, -EINVAL,
            "--%s %s: that is no name of a variable; write {%s} where the program's arguments take "
            "the value",
            option, name, name);
    if ((strncasecmp(name, "STARPU_", 7) == 0 || strncasecmp(name, "STARPROF_", 9) == 0) &&
        has_lower_case(name))
        return sp_fail(error, -EINVAL, "--%s %s would have no effect: write the variable's name in capitals",
                       option, name);
    if (strcmp(name, "STARPROF_OUTPUT") == 0)
        return sp_fail(error, -EINVAL, "a sweep sets STARPROF_OUTPUT itself; choose its folder with -o");
    return 0;
}

static int check_placeholders(const struct sp_sweep *sweep, const char *word, struct sp_error *error)
{
    size_t length;
    for (const char *at = word; (at = next_placeholder(word, at, &length)); at++) {
        if (setting_named(sweep, at + 1, length, strncmp) != SP_NONE)
            continue;
        uint32_t alike = setting_named(sweep, at + 1, length, strncasecmp);
        if (alike != SP_NONE)
            return sp_fail(error, -EINVAL, "the arguments have %.*s, but the option has %s; spell both alike",
                           (int)length + 2, at, sweep->settings.texts.items[alike]);
        sp_warn_once("no --set names %.*s, so it stays in the arguments as it is", (int)length + 2, at);
    }
    return 0;
}

static void hide_escaped_commas(char *list)
{
    char *out = list;
    for (; *list; list++) {
        bool escaped = list[0] == '\\' && list[1] == ',';
        list += escaped;
        *out++ = escaped ? KEPT_COMMA : *list; // NOLINT(bugprone-narrowing-conversions): both are chars
    }
    *out = '\0';
}

/* Cuts NAME=REST in place, and gives the rest; or NULL if the text has another form. */
static char *split_name(char *text, char **name)
{
    *name = text + strspn(text, BLANKS "${");
    char *end = *name + strspn(*name, NAME_CHARACTERS);
    char *sign = end + strspn(end, BLANKS "}");
    bool is_named = strspn(*name, LETTERS) && *sign == '=';
    *end = '\0';
    return is_named ? sign + 1 : NULL;
}

/* Takes the text apart in place. */
static int read_setting(struct sp_sweep *sweep, char *text, const char *given, struct sp_error *error)
{
    char *name;
    char *list = split_name(text, &name);
    if (!list || !list[strspn(list, BLANKS ",")])
        return sp_fail(error, -EINVAL, "--set takes a name and its values, as in NB=128,256, not \"%s\"",
                       given);
    hide_escaped_commas(list);
    for (char *value; (value = sp_list_next(&list));) {
        for (char *comma = value; (comma = strchr(comma, KEPT_COMMA));)
            *comma = ',';
        if (strcmp(name, "STARPROF_MODE") == 0 && strcasecmp(value, "off") == 0)
            return sp_fail(error, -EINVAL,
                           "a sweep measures every run, so STARPROF_MODE takes only stats and trace");
        int status = sp_sweep_add_value(sweep, name, value);
        if (status == -E2BIG)
            return sp_fail(
                error, status,
                "with --set %s the sweep has more than %d settings or %d configurations; try fewer "
                "at a time",
                name, SP_MAX_GIVEN_SETTINGS, SP_MAX_CONFIGURATIONS);
        if (status)
            return lack_memory(error);
    }
    return 0;
}

/* NAN unless the text is a whole number that a range may hold. */
static double whole_number(const char *text)
{
    double number = sp_cli_number(text, 0);
    return number >= 0 && number <= SP_RANGE_LARGEST && number == floor(number) ? number : NAN;
}

/* Takes the text apart in place. A range is a setting of the sweep too, whose one value is its start. */
static int read_range(struct sp_sweep *sweep, sp_ranges *ranges, char *text, const char *given,
                      char *const *program, struct sp_error *error)
{
    char *name;
    char *bounds = split_name(text, &name);
    char *colon = bounds ? strchr(bounds, ':') : NULL;
    if (colon)
        *colon = '\0';
    double low = colon ? whole_number(bounds) : NAN;
    double high = colon ? whole_number(colon + 1) : NAN;
    if (!(low < high))
        return sp_fail(error, -EINVAL,
                       "--range takes a name and two whole numbers from 0 to 10^15, the lower first, as in "
                       "NB=64:2048, not \"%s\"",
                       given);
    SP_EACH (earlier, *ranges)
        if (strcmp(earlier->name, name) == 0)
            return sp_fail(error, -EINVAL, "%s has two ranges; give --range once for it", name);
    struct sp_range range = {.low = (int64_t)low, .high = (int64_t)high};
    uint32_t setting = sp_names_find(&sweep->settings, name);
    if (setting != SP_NONE && (sweep->values[setting].texts.count > 1 ||
                               isnan(whole_number(sweep->values[setting].texts.items[0]))))
        return sp_fail(error, -EINVAL,
                       "beside --range, --set %s takes one whole number: the one to start from", name);
    range.has_start = setting != SP_NONE;
    double own = getenv(name) ? whole_number(getenv(name)) : NAN;
    range.start = isnan(own) ? -1 : (int64_t)own;
    int status =
        range.has_start ? 0 : sp_sweep_add_value(sweep, name, sp_range_text(sp_range_middle(&range)).text);
    if (status == -E2BIG)
        return sp_fail(error, status, "with --range %s there are more than %d settings; try fewer at a time",
                       name, SP_MAX_GIVEN_SETTINGS);
    if (status || sp_array_extend(ranges, ranges->count + 1))
        return lack_memory(error);
    range.name = sweep->settings.texts.items[sp_names_find(&sweep->settings, name)];
    ranges->items[ranges->count - 1] = range;
    return sp_grid_stands_in(name, program) ? 0 : check_variable("range", name, error);
}

int sp_grid_read(struct sp_sweep *sweep, sp_ranges *ranges, const struct sp_arguments *arguments,
                 struct sp_error *error)
{
    int status = 0;
    SP_EACH (option, arguments->options) {
        if (status || strcmp(option->name, "set") != 0)
            continue;
        char *text = sp_text_valid(option->value);
        if (!text)
            status = lack_memory(error);
        else if (strcmp(text, option->value) != 0)
            status = sp_fail(error, -EINVAL, "--set takes text in UTF-8, not \"%s\"", text);
        else
            status = read_setting(sweep, text, option->value, error);
        free(text);
    }
    SP_EACH (option, arguments->options) {
        if (status || strcmp(option->name, "range") != 0)
            continue;
        char *text = strdup(option->value);
        status = text ? read_range(sweep, ranges, text, option->value, arguments->operands, error)
                      : lack_memory(error);
        free(text);
    }
    for (char *const *word = arguments->operands; !status && *word; word++)
        status = check_placeholders(sweep, *word, error);
    SP_EACH (name, sweep->settings.texts)
        if (!status && !sp_grid_stands_in(*name, arguments->operands))
            status = check_variable("set", *name, error);
    return status;
}

/* In one pass, so that braces in a value stay text. NULL without memory. */
static char *fill_in(const char *word, const struct sp_sweep *sweep, size_t configuration)
{
    char *filled = NULL;
    size_t size, length;
    FILE *stream = open_memstream(&filled, &size);
    if (!stream)
        return NULL;
    const char *rest = word;
    for (const char *at = word; (at = next_placeholder(word, at, &length)); at++) {
        uint32_t setting = setting_named(sweep, at + 1, length, strncmp);
        if (setting == SP_NONE)
            continue;
        fprintf(stream, "%.*s%s", (int)(at - rest), rest, sp_sweep_value(sweep, configuration, setting));
        rest = at + length + 2;
    }
    fputs(rest, stream);
    bool failed = ferror(stream);
    if (fclose(stream) == 0 && !failed)
        return filled;
    free(filled);
    return NULL;
}

int sp_grid_point_build(struct sp_grid_point *point, const struct sp_sweep *sweep, size_t configuration,
                        char *const *program)
{
    *point = (struct sp_grid_point){0};
    for (size_t setting = 0; setting < sweep->settings.texts.count; setting++) {
        const char *name = sweep->settings.texts.items[setting];
        const char *value = sp_sweep_value(sweep, configuration, setting);
        if (*value && !sp_grid_stands_in(name, program))
            point->variables[point->variable_count++] = (struct sp_setting){name, value};
    }
    for (; *program; program++) {
        char **word = sp_array_push(&point->words);
        if (!word || !(*word = fill_in(*program, sweep, configuration)))
            return -ENOMEM;
    }
    return sp_array_extend(&point->words, point->words.count + 1);
}

void sp_grid_point_free(struct sp_grid_point *point)
{
    SP_EACH (word, point->words)
        free(*word);
    sp_array_free(&point->words);
}

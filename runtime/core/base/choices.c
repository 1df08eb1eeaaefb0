#include "core/base/choices.h"

#include "core/base/message.h"
#include "core/base/text.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

static const char blanks[] = " \t\r\n";

char *sp_list_next(char **list)
{
    for (char *item; (item = strsep(list, ","));) {
        item += strspn(item, blanks);
        size_t length = strlen(item);
        while (length && strchr(blanks, item[length - 1]))
            item[--length] = '\0';
        if (length)
            return item;
    }
    return NULL;
}

const struct sp_choice *sp_choice_find(const struct sp_choice *choices, const char *name)
{
    locale_t locale = sp_locale_enter();
    while (choices->name && strcasecmp(choices->name, name) != 0)
        choices++;
    sp_locale_leave(locale);
    return choices->name ? choices : NULL;
}

void sp_choice_names(const struct sp_choice *choices, char *out, size_t size)
{
    size_t used = 0;
    out[0] = '\0';
    for (; choices->name && used < size; choices++)
        used += (size_t)snprintf(out + used, size - used, "%s%s", used ? ", " : "", choices->name);
}

unsigned sp_choice_from_variable(const char *variable, const struct sp_choice *choices, bool several,
                                 unsigned fallback)
{
    const char *value = getenv(variable);
    char copy[1024];
    if (snprintf(copy, sizeof copy, "%s", value ? value : "") >= (int)sizeof copy) {
        sp_warn_once("%s is ignored: shorten it to less than %zu characters", variable, sizeof copy);
        return fallback;
    }
    unsigned chosen = 0;
    bool any = false;
    for (char *rest = copy, *item; (item = sp_list_next(&rest));) {
        const struct sp_choice *choice = sp_choice_find(choices, item);
        if (!choice) {
            char valid[512];
            sp_choice_names(choices, valid, sizeof valid);
            sp_warn_once("%s: \"%s\" is unknown and ignored; the valid values are %s", variable, item, valid);
        } else if (any && !several) {
            sp_warn_once("%s takes one value: \"%s\" is ignored", variable, item);
        } else {
            chosen |= choice->value;
            any = true;
        }
    }
    return any ? chosen : fallback;
}

bool sp_flag_from_variable(const char *variable, bool fallback)
{
    static const struct sp_choice flags[] = {{"0", 0},  {"1", 1},     {"no", 0},   {"yes", 1}, {"off", 0},
                                             {"on", 1}, {"false", 0}, {"true", 1}, {NULL, 0}};
    return sp_choice_from_variable(variable, flags, false, fallback);
}

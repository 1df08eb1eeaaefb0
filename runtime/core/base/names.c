#include "core/base/names.h"

#include <string.h>

uint64_t sp_names_hash(const char *text)
{
    uint64_t hash = 0xcbf29ce484222325U;
    for (; *text; text++)
        hash = (hash ^ (unsigned char)*text) * 0x100000001b3U;
    return hash;
}

/* Leaves in `key` the first free key from the text's hash on, if the text is not found. */
static uint32_t search(const struct sp_names *names, const char *text, uint64_t *key)
{
    for (*key = sp_names_hash(text);; ++*key) {
        uint32_t number = sp_map_get(&names->by_hash, *key);
        if (number == SP_NONE || strcmp(names->texts.items[number], text) == 0)
            return number;
    }
}

uint32_t sp_names_find(const struct sp_names *names, const char *text)
{
    uint64_t key;
    return search(names, text, &key);
}

uint32_t sp_names_intern(struct sp_names *names, const char *text)
{
    uint64_t key;
    uint32_t number = search(names, text, &key);
    if (number != SP_NONE)
        return number;
    number = (uint32_t)names->texts.count;
    char *copy = strdup(text);
    if (!copy || sp_array_reserve(&names->texts, names->texts.count + 1) ||
        sp_map_put(&names->by_hash, key, number)) {
        free(copy);
        return SP_NONE;
    }
    names->texts.items[names->texts.count++] = copy;
    return number;
}

void sp_names_free(struct sp_names *names)
{
    SP_EACH (text, names->texts)
        free(*text);
    sp_array_free(&names->texts);
    sp_map_free(&names->by_hash);
}

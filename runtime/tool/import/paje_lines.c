#include "tool/import/paje_lines.h"

#include "core/base/array.h"

#include <stdbool.h>
#include <string.h>

enum {
    MOST_DEFINITIONS = 256, /* StarPU has under 30 */
    MOST_WORDS = 64
};

static const char blanks[] = " \t\r\n";

struct definition {
    bool is_read;
    enum sp_paje_kind kind;
    unsigned count;
    uint8_t fields[MOST_WORDS]; /* SP_PAJE_FIELD_COUNT for one that is passed over */
};

struct reader {
    struct definition definitions[MOST_DEFINITIONS];
    struct definition *open;
};

static unsigned find(const char *const *names, unsigned count, const char *name)
{
    unsigned i = 0;
    while (i < count && strcmp(names[i], name) != 0)
        i++;
    return i;
}

static struct definition *definition_of(struct reader *reader, const char *text, char **rest)
{
    unsigned long number = strtoul(text, rest, 10);
    return *rest != text && number < MOST_DEFINITIONS ? &reader->definitions[number] : NULL;
}

static void define(struct reader *reader, char *line)
{
#define EVENT_NAME(name) "Paje" #name,
#define FIELD_NAME(name) #name,
    static const char *const kinds[] = {SP_PAJE_EVENTS(EVENT_NAME)}, *const fields[] = {
                                                                         SP_PAJE_FIELDS(FIELD_NAME)};
    char *rest;
    const char *first = strtok_r(line, blanks, &rest), *second = first ? strtok_r(NULL, blanks, &rest) : NULL;
    if (!second) {
        reader->open = NULL;
    } else if (strcmp(first, "EventDef") == 0) {
        unsigned kind = find(kinds, SP_PAJE_KINDS, second);
        if ((reader->open = definition_of(reader, rest, &rest)))
            *reader->open = (struct definition){.is_read = kind < SP_PAJE_KINDS, .kind = kind};
    } else if (reader->open && reader->open->count < MOST_WORDS) {
        reader->open->fields[reader->open->count++] = (uint8_t)find(fields, SP_PAJE_FIELD_COUNT, first);
    }
}

struct word {
    char *begin, *end;
};

/* StarPU puts a name between quotes as it is, so only a quote before a blank ends one. */
static unsigned split(char *line, struct word *words)
{
    unsigned count = 0;
    while (count < MOST_WORDS && *(line += strspn(line, blanks))) {
        char *end = *line == '"' ? strchr(line + 1, '"') : NULL;
        while (end && !strchr(blanks, end[1]))
            end = strchr(end + 1, '"');
        words[count++] =
            end ? (struct word){line + 1, end} : (struct word){line, line + strcspn(line, blanks)};
        line = words[count - 1].end + (end != NULL);
    }
    return count;
}

static int read_event(struct sp_paje_reading *reading, const struct definition *definition, char *line)
{
    static char none[1];
    struct word words[MOST_WORDS];
    unsigned count = split(line, words), at = 0;
    /* Since a name may be several words, the fields of a short line cannot be told apart. */
    if (definition->kind == SP_PAJE_SetState && count < definition->count)
        return -EINVAL;
    struct sp_paje_event event = {.kind = definition->kind};
    for (unsigned i = 0; i < SP_PAJE_FIELD_COUNT; i++)
        event.fields[i] = none;
    for (unsigned i = 0; i < definition->count && at < count; i++, at++) {
        unsigned field = definition->fields[i];
        char *begin = words[at].begin;
        /* StarPU 1.3 writes a task's name without quotes. */
        if (field == SP_PAJE_Value && definition->kind == SP_PAJE_SetState && count > definition->count)
            at += count - definition->count;
        *words[at].end = '\0';
        if (field < SP_PAJE_FIELD_COUNT)
            event.fields[field] = begin;
    }
    return reading->take(reading->context, &event);
}

int sp_paje_read(struct sp_paje_reading *reading, FILE *file)
{
    struct reader *reader = calloc(1, sizeof *reader);
    char *text = NULL;
    int status = reader ? 0 : -ENOMEM;
    for (size_t capacity = 0, number = 1; !status && getline(&text, &capacity, file) > 0; number++) {
        char *line = text + (number == 1 && strncmp(text, "\xef\xbb\xbf", 3) == 0 ? 3 : 0), *rest;
        line += strspn(line, blanks);
        const struct definition *definition = definition_of(reader, line, &rest);
        if (*line == '%')
            define(reader, line + 1);
        else if (definition && definition->is_read)
            status = read_event(reading, definition, rest);
        if (status == -EINVAL && !reading->unreadable++)
            reading->first_unreadable = number;
        status = status == -EINVAL ? 0 : status;
    }
    if (!status && !feof(file))
        status = errno ? -errno : -EIO;
    free(text);
    free(reader);
    return status;
}

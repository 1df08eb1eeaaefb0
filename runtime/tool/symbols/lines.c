#include "tool/symbols/lines.h"

#include "config.h"
#include "core/base/text.h"
#include "tool/symbols/binary.h"

#include <inttypes.h>
#include <jansson.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct opened {
    char *description;
    struct sp_binary *binary; /* NULL if the file is gone or has changed */
};

struct sp_line_store {
    char *path;
    json_t *stored; /* from "IDENTITY+0xADDRESS" to a site */
    bool has_grown;
    SP_ARRAY(struct opened) files;
};

/* As `stored`, with all that this process has looked up: the ranks of a folder that cannot be written share
 * it. */
static json_t *looked_up;

/* Slices are loaded on several threads, which share that, its values, and the name of a draft. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct sp_line_store *sp_line_store_open(const char *trace)
{
    struct sp_line_store *lines = calloc(1, sizeof *lines);
    if (!lines)
        return NULL;
    lines->path = sp_text_format("%.*slines.json", (int)(basename(trace) - trace), trace);
    lines->stored = lines->path ? json_load_file(lines->path, 0, NULL) : NULL;
    if (!json_is_object(lines->stored)) {
        json_decref(lines->stored);
        lines->stored = json_object();
    }
    return lines;
}

void sp_line_store_close(struct sp_line_store *lines)
{
    if (!lines)
        return;
    pthread_mutex_lock(&lock);
    char *draft =
        lines->has_grown && lines->path ? sp_text_format("%s.%d.part", lines->path, getpid()) : NULL;
    if (draft && (json_dump_file(lines->stored, draft, JSON_INDENT(1)) || rename(draft, lines->path)))
        unlink(draft);
    free(draft);
    SP_EACH (file, lines->files) {
        free(file->description);
#if SP_HAVE_SAMPLING
        sp_binary_close(file->binary);
#endif
    }
    sp_array_free(&lines->files);
    json_decref(lines->stored);
    pthread_mutex_unlock(&lock);
    free(lines->path);
    free(lines);
}

/* In new memory; NULL if the file says nothing of that address. */
static char *ask_file(struct sp_line_store *lines, const char *description, uint64_t address,
                      const char *place)
{
#if SP_HAVE_SAMPLING
    struct opened *found = NULL;
    SP_EACH (file, lines->files)
        found = file->description && strcmp(file->description, description) == 0 ? file : found;
    if (!found && (found = sp_array_push(&lines->files)))
        *found = (struct opened){strdup(description), sp_binary_find(description)};
    return found && found->binary ? sp_binary_site(found->binary, address, place) : NULL;
#else
    (void)lines, (void)description, (void)address, (void)place;
    return NULL;
#endif
}

char *sp_line_store_look_up(struct sp_line_store *lines, const char *binary, uint64_t address)
{
    size_t identity = strcspn(binary, " ");
    char *key = sp_text_format("%.*s+%#" PRIx64, (int)identity, binary, address);
    char *place = sp_text_format("%s+%#" PRIx64, basename(binary + identity + !!binary[identity]), address);
    const char *site = key && place ? json_string_value(json_object_get(lines->stored, key)) : NULL;
    if (key && place && !site) {
        pthread_mutex_lock(&lock);
        looked_up = looked_up ? looked_up : json_object();
        if (!json_object_get(looked_up, key)) {
            char *found = ask_file(lines, binary, address, place),
                 *valid = found ? sp_text_valid(found) : NULL;
            json_object_set_new(looked_up, key, json_string(valid));
            free(valid);
            free(found);
        }
        lines->has_grown |= json_object_set(lines->stored, key, json_object_get(looked_up, key)) == 0;
        site = json_string_value(json_object_get(looked_up, key));
        pthread_mutex_unlock(&lock);
    }
    free(key);
    if (!site || !*site)
        return place;
    free(place);
    return strdup(site);
}

/* Jansson writes each row, and this file only the brackets between them: a whole tree would take 2 kB a row.
 */
#include "base/text.h"
#include "store/fields.h"
#include "store/profile_json.h"

struct writer {
    FILE *stream;
    int status;
    const char *separator; /* before the next row of the open list */
};

static void fail(struct writer *writer, int status)
{
    if (!writer->status)
        writer->status = status;
}

static void put(struct writer *writer, const char *text)
{
    if (!writer->status && fputs(text, writer->stream) < 0)
        fail(writer, errno ? -errno : -EIO);
}

/* Takes over the value, which is NULL if there was no memory for it. */
static void put_value(struct writer *writer, json_t *value, size_t flags)
{
    char *text = value ? json_dumps(value, flags | JSON_COMPACT | JSON_ENCODE_ANY) : NULL;
    if (text)
        put(writer, text);
    else
        fail(writer, -ENOMEM);
    free(text);
    json_decref(value);
}

static void begin_list(struct writer *writer, const char *key)
{
    put(writer, ",\n\"");
    put(writer, key);
    put(writer, "\":[");
    writer->separator = "\n";
}

static void end_list(struct writer *writer)
{
    put(writer, "]");
    writer->separator = ",\n";
}

static void begin_item(struct writer *writer)
{
    put(writer, writer->separator);
    writer->separator = ",\n";
}

static void put_row(struct writer *writer, const struct sp_field *fields, const void *row)
{
    begin_item(writer);
    if (!writer->status)
        put_value(writer, sp_fields_pack(fields, row), 0);
}

/* Leaves the row's object open, for lists of its own. */
static void begin_row(struct writer *writer, const struct sp_field *fields, const void *row)
{
    begin_item(writer);
    put(writer, "{");
    if (!writer->status)
        put_value(writer, sp_fields_pack(fields, row), JSON_EMBED);
}

#define PUT_LIST(writer, key, fields, rows)                                                                  \
    put_list((writer), (key), (fields), (rows).items, (rows).count, sizeof *(rows).items)

static void put_list(struct writer *writer, const char *key, const struct sp_field *fields, const void *rows,
                     size_t count, size_t size)
{
    begin_list(writer, key);
    for (size_t i = 0; i < count; i++)
        put_row(writer, fields, (const char *)rows + i * size);
    end_list(writer);
}

static void put_ranks(struct writer *writer, const struct sp_profile *profile)
{
    begin_list(writer, "ranks");
    SP_EACH (rank, profile->ranks) {
        begin_row(writer, sp_rank_fields, rank);
        PUT_LIST(writer, "settings", sp_setting_fields, rank->settings);
        put(writer, "}");
    }
    end_list(writer);
}

static void put_kernels(struct writer *writer, const struct sp_profile *profile)
{
    begin_list(writer, "kernels");
    SP_EACH (kernel, profile->kernels) {
        begin_row(writer, sp_kernel_fields, kernel);
        PUT_LIST(writer, "parts", sp_kernel_part_fields, kernel->parts);
        if (kernel->named.count)
            PUT_LIST(writer, "named", sp_named_part_fields, kernel->named);
        put(writer, "}");
    }
    end_list(writer);
}

static void put_timers(struct writer *writer, const struct sp_profile *profile, int kind)
{
    begin_list(writer, sp_timer_keys[kind]);
    SP_EACH (timer, profile->timers[kind]) {
        begin_row(writer, sp_timer_fields, timer);
        PUT_LIST(writer, "parts", sp_timer_part_fields, timer->parts);
        put(writer, "}");
    }
    end_list(writer);
}

static void put_notes(struct writer *writer, const struct sp_profile *profile)
{
    begin_list(writer, "notes");
    SP_EACH (note, profile->notes) {
        begin_item(writer);
        put_value(writer, json_string(*note), 0);
    }
    end_list(writer);
}

int sp_profile_write(FILE *stream, const struct sp_profile *profile)
{
    if (profile->failed)
        return -ENOMEM;
    struct writer writer = {.stream = stream};
    locale_t locale = sp_locale_enter();
    put(&writer, "{");
    put_value(&writer,
              json_pack("{ss si ss? si}", "starprof", "profile", "format", SP_FORMAT_VERSION, "run",
                        profile->run, "world_size", profile->world_size),
              JSON_EMBED);
    put_ranks(&writer, profile);
    PUT_LIST(&writer, "workers", sp_worker_fields, profile->workers);
    put_kernels(&writer, profile);
    PUT_LIST(&writer, "iterations", sp_iteration_fields, profile->iterations);
    for (int kind = 0; kind < SP_TIMER_KINDS; kind++)
        put_timers(&writer, profile, kind);
    if (profile->running.count)
        PUT_LIST(&writer, "running", sp_running_fields, profile->running);
    PUT_LIST(&writer, "buses", sp_bus_fields, profile->buses);
    PUT_LIST(&writer, "traffic", sp_traffic_fields, profile->traffic);
    put_notes(&writer, profile);
    put(&writer, "}\n");
    sp_locale_leave(locale);
    return writer.status;
}

char *sp_profile_to_text(const struct sp_profile *profile, size_t *length)
{
    char *text = NULL;
    FILE *stream = open_memstream(&text, length);
    if (!stream)
        return NULL;
    int status = sp_profile_write(stream, profile);
    if (fclose(stream) == 0 && !status)
        return text;
    free(text);
    return NULL;
}

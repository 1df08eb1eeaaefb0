/* Rows go straight to text: a tree of Jansson's would take 2 kB a row, and ten times the time. */
#include "core/base/text.h"
#include "core/store/fields.h"
#include "core/store/profile_json.h"

#include <inttypes.h>
#include <jansson.h>
#include <string.h>

struct writer {
    FILE *stream;
    int status;
    const char *separator; /* before the next row of the open list */
    size_t used;
    char buffer[1 << 16];
};

static void emit(struct writer *writer, const char *bytes, size_t length)
{
    errno = 0;
    if (!writer->status && fwrite(bytes, 1, length, writer->stream) < length)
        writer->status = errno ? -errno : -EIO;
}

static void drain(struct writer *writer)
{
    emit(writer, writer->buffer, writer->used);
    writer->used = 0;
}

static inline void put_bytes(struct writer *writer, const char *bytes, size_t length)
{
    if (length > sizeof writer->buffer - writer->used) {
        drain(writer);
        emit(writer, bytes, length);
        return;
    }
    memcpy(writer->buffer + writer->used, bytes, length);
    writer->used += length;
}

static inline void put(struct writer *writer, const char *text)
{
    put_bytes(writer, text, strlen(text));
}

static void put_whole(struct writer *writer, uint64_t number)
{
    char digits[sizeof "18446744073709551615"];
    put_bytes(writer, digits, (size_t)snprintf(digits, sizeof digits, "%" PRIu64, number));
}

static void put_tally(struct writer *writer, int64_t number)
{
    if (number < 0)
        put(writer, "null");
    else
        put_whole(writer, (uint64_t)number);
}

static void put_count(struct writer *writer, uint64_t count)
{
    const char *quote = count > INT64_MAX ? "\"" : "";
    put(writer, quote);
    put_whole(writer, count);
    put(writer, quote);
}

/* 17 digits give every bit of a double back. Most figures of most rows are 0, which needs no formatting. */
static void put_real(struct writer *writer, double number)
{
    char digits[sizeof "-1.2345678901234567e-308"];
    if (!isfinite(number))
        put(writer, "null");
    else if (number == 0)
        put(writer, "0");
    else
        put_bytes(writer, digits, (size_t)snprintf(digits, sizeof digits, "%.17g", number));
}

static bool is_plain(const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text < ' ' || *text == '"' || *text == '\\')
            return false;
    return true;
}

/* A profile's texts are valid UTF-8. */
static void put_text(struct writer *writer, const char *text)
{
    if (!text) {
        put(writer, "null");
    } else if (is_plain(text)) {
        put(writer, "\"");
        put(writer, text);
        put(writer, "\"");
    } else {
        json_t *value = json_string(text);
        char *escaped = json_dumps(value, JSON_ENCODE_ANY);
        if (escaped)
            put(writer, escaped);
        else if (!writer->status)
            writer->status = -ENOMEM;
        free(escaped);
        json_decref(value);
    }
}

/* Leaves the row's object open, for lists of its own. */
static void put_fields(struct writer *writer, const struct sp_field *fields, const void *row)
{
    for (const struct sp_field *field = fields; field->key; field++) {
        const void *member = (const char *)row + field->offset;
        put_bytes(writer, field == fields ? "{\"" : ",\"", 2);
        put(writer, field->key);
        put(writer, "\":");
        switch (field->type) {
        case SP_FIELD_FLAG:
            put(writer, *(const bool *)member ? "true" : "false");
            break;
        case SP_FIELD_ID:
        case SP_FIELD_PLACE:
            put_tally(writer, *(const int *)member);
            break;
        case SP_FIELD_INDEX:
            put_tally(writer,
                      *(const uint32_t *)member == SP_NONE ? -1 : (int64_t) * (const uint32_t *)member);
            break;
        case SP_FIELD_COUNT:
            put_count(writer, *(const uint64_t *)member);
            break;
        case SP_FIELD_TALLY:
            put_tally(writer, *(const int64_t *)member);
            break;
        case SP_FIELD_REAL:
            put_real(writer, *(const double *)member);
            break;
        case SP_FIELD_NAME:
        case SP_FIELD_TEXT:
            put_text(writer, *(const char *const *)member);
            break;
        case SP_FIELD_FIGURES:
            put_fields(writer, field->members, member);
            put(writer, "}");
            break;
        }
    }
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

static void begin_row(struct writer *writer, const struct sp_field *fields, const void *row)
{
    begin_item(writer);
    if (!writer->status)
        put_fields(writer, fields, row);
}

#define PUT_LIST(writer, key, fields, rows)                                                                  \
    put_list((writer), (key), (fields), (rows).items, (rows).count, sizeof *(rows).items)

static void put_list(struct writer *writer, const char *key, const struct sp_field *fields, const void *rows,
                     size_t count, size_t size)
{
    begin_list(writer, key);
    for (size_t i = 0; i < count; i++) {
        begin_row(writer, fields, (const char *)rows + i * size);
        put(writer, "}");
    }
    end_list(writer);
}

static void put_ranks(struct writer *writer, const struct sp_profile *profile)
{
    begin_list(writer, "ranks");
    SP_EACH (rank, profile->ranks) {
        begin_row(writer, sp_rank_fields, rank);
        PUT_LIST(writer, "settings", sp_setting_fields, rank->settings);
        PUT_LIST(writer, "libraries", sp_library_fields, rank->libraries);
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
        put_text(writer, *note);
    }
    end_list(writer);
}

static void put_profile(struct writer *writer, const struct sp_profile *profile)
{
    put(writer, "{\"starprof\":\"profile\",\"format\":");
    put_whole(writer, SP_FORMAT_VERSION);
    put(writer, ",\"run\":");
    put_text(writer, profile->run);
    put(writer, ",\"world_size\":");
    put_tally(writer, profile->world_size);
    put_ranks(writer, profile);
    PUT_LIST(writer, "running", sp_running_fields, profile->running);
    PUT_LIST(writer, "workers", sp_worker_fields, profile->workers);
    PUT_LIST(writer, "threads", sp_threads_fields, profile->threads);
    put_kernels(writer, profile);
    PUT_LIST(writer, "iterations", sp_iteration_fields, profile->iterations);
    for (int kind = 0; kind < SP_TIMER_KINDS; kind++)
        put_timers(writer, profile, kind);
    PUT_LIST(writer, "memory_nodes", sp_memory_node_fields, profile->memory_nodes);
    PUT_LIST(writer, "buses", sp_bus_fields, profile->buses);
    PUT_LIST(writer, "traffic", sp_traffic_fields, profile->traffic);
    if (profile->arrivals.count)
        PUT_LIST(writer, "arrivals", sp_arrivals_fields, profile->arrivals);
    if (profile->device_functions.count)
        PUT_LIST(writer, "device_functions", sp_device_function_fields, profile->device_functions);
    if (profile->device_routes.count)
        PUT_LIST(writer, "device_routes", sp_device_route_fields, profile->device_routes);
    put_notes(writer, profile);
    put(writer, "}\n");
}

int sp_profile_write(FILE *stream, const struct sp_profile *profile)
{
    struct writer *writer = profile->failed ? NULL : calloc(1, sizeof *writer);
    if (!writer)
        return -ENOMEM;
    writer->stream = stream;
    locale_t locale = sp_locale_enter();
    put_profile(writer, profile);
    sp_locale_leave(locale);
    drain(writer);
    int status = writer->status;
    free(writer);
    return status;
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

#include "core/base/text.h"
#include "core/store/field_read.h"
#include "core/store/profile_json.h"

#include <stdarg.h>
#include <string.h>

struct reader {
    struct sp_profile *profile;
    const char *name;
    struct sp_error *error;
    const char *list; /* the top-level list that is being read, and the row in it */
    size_t row;
    enum sp_timer_kind kind;
};

/* Each reader of a row gives 0, or -EINVAL with the error set. Lack of memory shows in the profile. */
typedef int read_row(struct reader *reader, const json_t *object);

static SP_PRINTF(2) void describe(struct reader *reader, const char *format, ...)
{
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    if (reader->list)
        sp_error_set(reader->error, "%s is damaged: in %s[%zu], %s", reader->name, reader->list, reader->row,
                     cause);
    else
        sp_error_set(reader->error, "%s is damaged: %s", reader->name, cause);
}

#define DAMAGED(reader, ...) (describe((reader), __VA_ARGS__), -EINVAL)

static int unpack(struct reader *reader, const struct sp_field *fields, const json_t *object, void *row)
{
    struct sp_error wrong;
    return sp_fields_read(fields, object, row, &wrong) ? DAMAGED(reader, "%s", wrong.text) : 0;
}

/* For a row that says which rank it is from. `rank` points into the row. */
static int unpack_ranked(struct reader *reader, const struct sp_field *fields, const json_t *object,
                         void *row, const int *rank)
{
    if (unpack(reader, fields, object, row))
        return -EINVAL;
    return sp_profile_find_rank(reader->profile, *rank)
               ? 0
               : DAMAGED(reader, "rank %d is not in \"ranks\"", *rank);
}

static const json_t *list_of(struct reader *reader, const json_t *object, const char *key)
{
    const json_t *list = json_object_get(object, key);
    if (json_is_array(list))
        return list;
    describe(reader, "\"%s\" must be a list", key);
    return NULL;
}

/* Traces refer to rows by their place, so a row that meets an earlier one cannot be let through. */
static int check_new(struct reader *reader, size_t index)
{
    return index == reader->row || reader->profile->failed ? 0
                                                           : DAMAGED(reader, "an earlier row is repeated");
}

static int read_rank(struct reader *reader, const json_t *object)
{
    struct sp_profile *profile = reader->profile;
    struct sp_rank row = {0};
    const json_t *settings = list_of(reader, object, "settings");
    if (!settings || unpack(reader, sp_rank_fields, object, &row))
        return -EINVAL;
    if (row.rank >= profile->world_size)
        return DAMAGED(reader, "rank %d is not below \"world_size\"", row.rank);
    if (sp_profile_find_rank(profile, row.rank))
        return DAMAGED(reader, "rank %d is repeated", row.rank);
    sp_profile_merge(profile, &(struct sp_profile){.ranks = {.items = &row, .count = 1}});
    for (size_t i = 0; i < json_array_size(settings); i++) {
        struct sp_setting setting;
        if (unpack(reader, sp_setting_fields, json_array_get(settings, i), &setting))
            return -EINVAL;
        sp_profile_add_setting(profile, row.rank, setting.name, setting.value);
    }
    const json_t *libraries = json_object_get(object, "libraries");
    if (libraries && !list_of(reader, object, "libraries"))
        return -EINVAL;
    for (size_t i = 0; i < json_array_size(libraries); i++) {
        struct sp_library library;
        if (unpack(reader, sp_library_fields, json_array_get(libraries, i), &library))
            return -EINVAL;
        sp_profile_add_library(profile, row.rank, &library);
    }
    return 0;
}

static int read_worker(struct reader *reader, const json_t *object)
{
    struct sp_worker row = {0};
    if (unpack_ranked(reader, sp_worker_fields, object, &row, &row.rank))
        return -EINVAL;
    sp_profile_merge(reader->profile, &(struct sp_profile){.workers = {.items = &row, .count = 1}});
    return check_new(reader, reader->profile->workers.count - 1);
}

static int read_kernel(struct reader *reader, const json_t *object)
{
    struct sp_kernel row;
    const json_t *parts = list_of(reader, object, "parts");
    if (!parts || unpack(reader, sp_kernel_fields, object, &row))
        return -EINVAL;
    uint32_t kernel = sp_profile_kernel(reader->profile, row.name, row.colour);
    for (size_t i = 0; i < json_array_size(parts); i++) {
        struct sp_kernel_part part = {0};
        if (unpack_ranked(reader, sp_kernel_part_fields, json_array_get(parts, i), &part, &part.rank))
            return -EINVAL;
        sp_profile_add_kernel_part(reader->profile, kernel, &part);
    }
    const json_t *named = json_object_get(object, "named");
    if (named && !list_of(reader, object, "named"))
        return -EINVAL;
    for (size_t i = 0; i < json_array_size(named); i++) {
        struct sp_named_part part = {0};
        if (unpack_ranked(reader, sp_named_part_fields, json_array_get(named, i), &part, &part.rank))
            return -EINVAL;
        sp_profile_add_named_part(reader->profile, kernel, &part);
    }
    return check_new(reader, kernel);
}

static int check_parent(struct reader *reader, uint32_t parent)
{
    return parent == SP_NONE || parent < reader->row ? 0
                                                     : DAMAGED(reader, "\"parent\" must be an earlier row");
}

static int read_iteration(struct reader *reader, const json_t *object)
{
    struct sp_profile *profile = reader->profile;
    struct sp_iteration row;
    if (unpack(reader, sp_iteration_fields, object, &row) || check_parent(reader, row.parent))
        return -EINVAL;
    unsigned depth = 1;
    for (uint32_t at = row.parent; at != SP_NONE; at = profile->iterations.items[at].parent)
        depth++;
    if (depth > SP_MAX_ITERATION_DEPTH)
        return DAMAGED(reader, "iterations nest more than %d deep", SP_MAX_ITERATION_DEPTH);
    uint32_t iteration = sp_profile_iteration(profile, row.parent, row.number);
    sp_profile_add_iteration_tasks(profile, iteration, &row.tasks);
    return check_new(reader, iteration);
}

static int read_timer(struct reader *reader, const json_t *object)
{
    struct sp_profile *profile = reader->profile;
    struct sp_timer row;
    const json_t *parts = list_of(reader, object, "parts");
    if (!parts || unpack(reader, sp_timer_fields, object, &row) || check_parent(reader, row.parent))
        return -EINVAL;
    unsigned depth = 1, most = reader->kind == SP_REGION ? SP_MAX_REGION_DEPTH : 1;
    for (uint32_t at = row.parent; at != SP_NONE; at = profile->timers[reader->kind].items[at].parent)
        depth++;
    if (depth > most)
        return DAMAGED(reader, "%s nest more than %u deep", reader->list, most);

    uint32_t timer = sp_profile_timer(profile, reader->kind, row.parent, row.name);
    if (timer != SP_NONE)
        profile->timers[reader->kind].items[timer].unit = sp_profile_text(profile, row.unit);
    for (size_t i = 0; i < json_array_size(parts); i++) {
        struct sp_timer_part part = {0};
        if (unpack_ranked(reader, sp_timer_part_fields, json_array_get(parts, i), &part, &part.rank))
            return -EINVAL;
        sp_profile_add_timer_part(profile, reader->kind, timer, &part, NULL);
    }
    return check_new(reader, timer);
}

static int read_running(struct reader *reader, const json_t *object)
{
    struct sp_running_task row = {0};
    if (unpack_ranked(reader, sp_running_fields, object, &row, &row.rank))
        return -EINVAL;
    sp_profile_add_running(reader->profile, &row);
    return 0;
}

static int read_threads(struct reader *reader, const json_t *object)
{
    struct sp_threads row = {0};
    if (unpack_ranked(reader, sp_threads_fields, object, &row, &row.rank))
        return -EINVAL;
    sp_profile_add_threads(reader->profile, &row);
    return 0;
}

static int read_memory_node(struct reader *reader, const json_t *object)
{
    struct sp_memory_node row = {0};
    if (unpack_ranked(reader, sp_memory_node_fields, object, &row, &row.rank))
        return -EINVAL;
    sp_profile_merge(reader->profile, &(struct sp_profile){.memory_nodes = {.items = &row, .count = 1}});
    return check_new(reader, reader->profile->memory_nodes.count - 1);
}

static int read_bus(struct reader *reader, const json_t *object)
{
    struct sp_bus row = {0};
    if (unpack_ranked(reader, sp_bus_fields, object, &row, &row.rank))
        return -EINVAL;
    sp_profile_add_bus(reader->profile, &row);
    return 0;
}

static int read_traffic(struct reader *reader, const json_t *object)
{
    struct sp_traffic row = {0};
    if (unpack_ranked(reader, sp_traffic_fields, object, &row, &row.rank))
        return -EINVAL;
    if (row.destination >= SP_MAX_RANKS)
        return DAMAGED(reader, "\"destination\" must be below %d", SP_MAX_RANKS);
    sp_profile_add_traffic(reader->profile, &row);
    return 0;
}

static int read_arrivals(struct reader *reader, const json_t *object)
{
    struct sp_arrivals row = {0};
    if (unpack_ranked(reader, sp_arrivals_fields, object, &row, &row.rank))
        return -EINVAL;
    sp_profile_add_arrivals(reader->profile, &row);
    return 0;
}

static int read_device_function(struct reader *reader, const json_t *object)
{
    struct sp_device_function row = {0};
    if (unpack_ranked(reader, sp_device_function_fields, object, &row, &row.rank))
        return -EINVAL;
    sp_profile_add_device_function(reader->profile, &row);
    return 0;
}

static int read_device_route(struct reader *reader, const json_t *object)
{
    struct sp_device_route row = {0};
    if (unpack_ranked(reader, sp_device_route_fields, object, &row, &row.rank))
        return -EINVAL;
    sp_profile_add_device_route(reader->profile, &row);
    return 0;
}

static int read_note(struct reader *reader, const json_t *note)
{
    if (!json_is_string(note))
        return DAMAGED(reader, "a note must be a string");
    sp_profile_add_note(reader->profile, "%s", json_string_value(note));
    return 0;
}

static int read_list(struct reader *reader, const json_t *root, const char *key, read_row *read)
{
    reader->list = NULL;
    const json_t *list = list_of(reader, root, key);
    int status = list ? 0 : -EINVAL;
    reader->list = key;
    for (reader->row = 0; !status && reader->row < json_array_size(list); reader->row++) {
        status = read(reader, json_array_get(list, reader->row));
        if (reader->profile->failed)
            return sp_fail(reader->error, -ENOMEM, "there is not enough memory to read %s", reader->name);
    }
    return status;
}

static int read_header(struct reader *reader, const json_t *root)
{
    const char *kind = json_string_value(json_object_get(root, "starprof"));
    if (!kind || strcmp(kind, "profile") != 0)
        return sp_fail(reader->error, -EINVAL,
                       "%s is JSON, but not a stored profile; give the folder that a run was stored in",
                       reader->name);
    json_int_t version = json_integer_value(json_object_get(root, "format"));
    if (version > SP_FORMAT_VERSION)
        return sp_fail(reader->error, -ENOTSUP,
                       "%s has format version %lld, and this starprof reads up to version %d; open it with a "
                       "newer starprof",
                       reader->name, (long long)version, SP_FORMAT_VERSION);
    if (version < 1)
        return DAMAGED(reader, "\"format\" must be a version from 1");
    const json_t *size = json_object_get(root, "world_size"), *run = json_object_get(root, "run");
    if (!json_is_integer(size) || json_integer_value(size) < 0 || json_integer_value(size) > SP_MAX_RANKS)
        return DAMAGED(reader, "\"world_size\" must be a count up to %d", SP_MAX_RANKS);
    if (!json_is_string(run) && !json_is_null(run))
        return DAMAGED(reader, "\"run\" must be a string or null");
    reader->profile->world_size = (int)json_integer_value(size);
    reader->profile->run = sp_profile_text(reader->profile, json_string_value(run));
    return 0;
}

static int read_root(struct reader *reader, const json_t *root)
{
    static const struct {
        const char *key;
        read_row *read;
        bool optional;
    } lists[] = {{"ranks", read_rank, false},
                 {"workers", read_worker, false},
                 {"kernels", read_kernel, false},
                 {"iterations", read_iteration, false},
                 {"running", read_running, true},
                 {"threads", read_threads, true},
                 {"buses", read_bus, false},
                 {"traffic", read_traffic, false},
                 {"arrivals", read_arrivals, true},
                 {"memory_nodes", read_memory_node, true},
                 {"device_functions", read_device_function, true},
                 {"device_routes", read_device_route, true},
                 {"notes", read_note, false}};
    int status = read_header(reader, root);
    for (size_t i = 0; !status && i < SP_LENGTH(lists); i++)
        if (!lists[i].optional || json_object_get(root, lists[i].key))
            status = read_list(reader, root, lists[i].key, lists[i].read);
    for (reader->kind = 0; !status && reader->kind < SP_TIMER_KINDS; reader->kind++)
        status = read_list(reader, root, sp_timer_keys[reader->kind], read_timer);
    return status;
}

static int refuse_syntax(FILE *stream, const char *name, const json_error_t *syntax, struct sp_error *error)
{
    if (ferror(stream))
        return sp_fail(error, -EIO, "cannot read %s: %s", name, strerror(errno));
    if (json_error_code(syntax) == json_error_out_of_memory || !*syntax->text)
        return sp_fail(error, -ENOMEM, "there is not enough memory to read %s", name);
    if (feof(stream) && syntax->position == 0)
        return sp_fail(error, -EINVAL,
                       "%s is empty: its process was killed at start-up, or the disk was full", name);
    if (feof(stream))
        return sp_fail(error, -EINVAL, "%s is cut short at line %d; copy it again", name, syntax->line);
    return sp_fail(error, -EINVAL, "%s is damaged or is not a stored profile: line %d is not JSON (%s)", name,
                   syntax->line, syntax->text);
}

int sp_profile_read(FILE *stream, const char *name, struct sp_profile *profile, struct sp_error *error)
{
    json_error_t syntax = {0};
    locale_t locale = sp_locale_enter();
    json_t *root = json_loadf(stream, JSON_REJECT_DUPLICATES, &syntax);
    sp_locale_leave(locale);
    if (!root)
        return refuse_syntax(stream, name, &syntax, error);
    int status = read_root(&(struct reader){.profile = profile, .name = name, .error = error}, root);
    json_decref(root);
    return status;
}

int sp_profile_from_text(const char *text, size_t length, const char *name, struct sp_profile *profile,
                         struct sp_error *error)
{
    FILE *stream = fmemopen((void *)text, length, "r");
    if (!stream)
        return sp_fail(error, -ENOMEM, "there is not enough memory to read %s", name);
    int status = sp_profile_read(stream, name, profile, error);
    fclose(stream);
    return status;
}

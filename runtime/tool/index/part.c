#include "tool/index/part.h"

#include <math.h>
#include <string.h>

/* Of the frames before a part that declare for its tags or tasks, the latest so many are read. */
#define MOST_DECLARING_FRAMES 256

/* A call of the program that acquired a handle. */
struct acquisition {
    int64_t submit;
    uint64_t handle;
};

struct reader {
    struct sp_loader *loader;
    const struct sp_indexed_file *file;
    struct sp_parser parser;
    struct sp_source source;
    struct sp_extent time; /* on the rank's clock, with the margin */
    struct sp_future future;
    bool pairs_messages, is_changed;

    uint32_t next_task;
    struct sp_map latest_of_worker; /* in `passed`, or TAKEN */
    SP_ARRAY(struct sp_task_fields) passed;
    SP_ARRAY(struct acquisition) acquisitions;
    struct sp_map ordinals; /* of each envelope's latest message in the frame */
    uint32_t next_message, next_repeat, end_of_repeats;
    struct sp_map identities;
    struct sp_extent subjects[SP_SPACES];
};

#define TAKEN (SP_NONE - 1)
#define STILL_TO_COME (SP_NONE - 2)

typedef void record_filter(struct reader *reader, const struct sp_record *record, struct sp_extent time);

static void take(struct reader *reader, const struct sp_record *record)
{
    if (sp_parser_take(&reader->parser, record))
        sp_source_reject(&reader->source);
}

static void read_frame(struct reader *reader, const struct sp_indexed_frame *frame,
                       enum sp_record_role wanted, record_filter *filter)
{
    reader->is_changed |= !sp_source_choose_frame(&reader->source, frame->offset, frame->size);
    reader->next_task = frame->first_task;
    struct sp_record record;
    while (!reader->loader->failed && sp_source_next(&reader->source, &record)) {
        struct sp_extent time;
        enum sp_record_role role = sp_role_of_record(&record, &time);
        if (role == SP_IS_INVALID)
            return;
        if (role == wanted)
            filter(reader, &record, time);
    }
}

static void read_frames(struct reader *reader, enum sp_record_role role, struct sp_extent time,
                        record_filter *filter)
{
    SP_EACH (frame, reader->file->index.frames)
        if (sp_extents_meet(frame->times[role], time))
            read_frame(reader, frame, role, filter);
}

static int compare_hold(const void *task, const void *hold)
{
    return SP_COMPARE(*(const uint32_t *)task, ((const struct sp_long_hold *)hold)->task);
}

static void take_numbered(struct reader *reader, const struct sp_record *record, uint32_t number)
{
    struct sp_loader *loader = reader->loader;
    take(reader, record);
    if (loader->numbers.count < loader->trace->tasks.count)
        SP_LOADER_ADD(loader, &loader->numbers, number);
}

static void filter_acquisition(struct reader *reader, const struct sp_record *record, struct sp_extent time,
                               uint32_t number)
{
    const struct sp_index *index = &reader->file->index;
    const struct sp_long_hold *hold =
        index->long_holds.count
            ? bsearch(&number, index->long_holds.items, index->long_holds.count, sizeof *hold, compare_hold)
            : NULL;
    if (!sp_extents_meet((struct sp_extent){time.least, hold ? hold->release : time.most}, reader->time))
        return;
    take_numbered(reader, record, reader->file->first_number + number);
    SP_LOADER_ADD(reader->loader, &reader->acquisitions, record->task.submit,
                  record->keys[0] & ~(uint64_t)SP_ACCESS_MASK);
    if (hold && hold->release > reader->time.most)
        take(reader,
             &(struct sp_record){
                 .type = SP_RECORD_RELEASE, .count = 1, .keys = record->keys, .instant = hold->release});
}

/* A callback may outlast the margin, so each worker's latest task before the part is kept for it. */
static void follow_worker(struct reader *reader, const struct sp_task_fields *task, struct sp_extent time)
{
    uint32_t known = sp_map_get(&reader->latest_of_worker, (uint64_t)task->worker), state = TAKEN;
    if (time.least > reader->time.most) {
        state = STILL_TO_COME;
        sp_future_add_task(&reader->future, task);
    } else if (time.most < reader->time.least && known < reader->passed.count) {
        reader->passed.items[state = known] = *task;
    } else if (time.most < reader->time.least) {
        state = (uint32_t)reader->passed.count;
        SP_LOADER_ADD(reader->loader, &reader->passed, 0);
        if (!reader->loader->failed)
            reader->passed.items[state] = *task;
    }
    if (state != known)
        reader->loader->failed |= sp_map_put(&reader->latest_of_worker, (uint64_t)task->worker, state) != 0;
}

static void filter_callback(struct reader *reader, const struct sp_record *record)
{
    uint32_t state = sp_map_get(&reader->latest_of_worker, (uint64_t)record->callback.worker);
    if (state < reader->passed.count && record->callback.end >= reader->time.least)
        take_numbered(reader,
                      &(struct sp_record){.type = SP_RECORD_TASK, .task = reader->passed.items[state]},
                      SP_NONE);
    else if (state != TAKEN)
        return;
    take(reader, record);
}

static void filter_happening(struct reader *reader, const struct sp_record *record, struct sp_extent time)
{
    if (record->type == SP_RECORD_CALLBACK) {
        filter_callback(reader, record);
    } else if (record->type != SP_RECORD_TASK) {
        if (sp_extents_meet(time, reader->time))
            take(reader, record);
    } else {
        uint32_t number = reader->next_task++;
        int64_t kind = record->task.flags & SP_TASK_KIND_MASK;
        if (kind == SP_TASK_EXECUTED)
            follow_worker(reader, &record->task, time);
        if (kind == SP_TASK_ACQUIRE && record->count)
            filter_acquisition(reader, record, time, number);
        else if (sp_extents_meet(time, reader->time))
            take_numbered(reader, record, reader->file->first_number + number);
    }
}

static bool has_acquired(const struct reader *reader, const struct sp_message_fields *message)
{
    const struct acquisition *items = reader->acquisitions.items;
    size_t low = 0, high = reader->acquisitions.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (items[middle].submit < message->begin)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < reader->acquisitions.count && items[low].submit <= message->end; low++)
        if (items[low].handle == ((uint64_t)message->handle & ~(uint64_t)SP_ACCESS_MASK))
            return true;
    return false;
}

static uint32_t count_message(struct reader *reader, const struct sp_message_fields *message)
{
    const struct sp_repeat *repeats = reader->file->index.repeats.items;
    uint64_t key = sp_envelope_key(message);
    uint32_t ordinal = sp_map_get(&reader->ordinals, key) + 1;
    if (reader->next_repeat < reader->end_of_repeats &&
        repeats[reader->next_repeat].message == reader->next_message)
        ordinal = repeats[reader->next_repeat++].ordinal;
    reader->next_message++;
    reader->loader->failed |= sp_map_put(&reader->ordinals, key, ordinal) != 0;
    return ordinal;
}

static void filter_message(struct reader *reader, const struct sp_record *record, struct sp_extent time)
{
    const struct sp_message_fields *message = &record->message;
    struct sp_loader *loader = reader->loader;
    uint32_t ordinal = reader->pairs_messages ? count_message(reader, message) : 0;
    size_t place = loader->messages.count;
    if (sp_extents_meet(time, reader->time) || has_acquired(reader, message))
        take(reader, record);
    if (place < loader->messages.count)
        loader->messages.items[place].ordinal = ordinal;
}

static int compare_acquisitions(const void *left, const void *right)
{
    return SP_COMPARE(((const struct acquisition *)left)->submit,
                      ((const struct acquisition *)right)->submit);
}

/* A message may have been posted long before the part. */
static void read_messages(struct reader *reader)
{
    if (!reader->acquisitions.count)
        return;
    sp_array_sort(&reader->acquisitions, compare_acquisitions);
    struct sp_extent posted = {reader->acquisitions.items->submit,
                               reader->acquisitions.items[reader->acquisitions.count - 1].submit};
    SP_EACH (frame, reader->file->index.frames) {
        struct sp_extent own = frame->times[SP_POSTS];
        if (!sp_extents_meet(own, posted) && !sp_extents_meet(own, reader->time))
            continue;
        reader->next_message = 0;
        reader->next_repeat = frame->first_repeat;
        reader->end_of_repeats = frame->first_repeat + frame->repeats;
        read_frame(reader, frame, SP_POSTS, filter_message);
        sp_map_free(&reader->ordinals);
    }
}

static bool has_object(const struct reader *reader, enum sp_object_space space, uint64_t key)
{
    return sp_map_get(&reader->parser.objects[space], key) != SP_NONE;
}

static void filter_declaration(struct reader *reader, const struct sp_record *record, struct sp_extent time)
{
    uint64_t subject = (uint64_t)record->depend.subject;
    bool is_needed = record->type == SP_RECORD_TASK_DEPEND
                         ? sp_map_get(&reader->identities, subject) != SP_NONE
                         : record->type == SP_RECORD_TAG_DEPEND && has_object(reader, SP_SPACE_TAG, subject);
    for (uint32_t i = 0; record->type == SP_RECORD_TAG_REMOVE && i < record->count; i++)
        is_needed |= has_object(reader, SP_SPACE_TAG, record->keys[i]);
    /* A tag with no task passes dependencies on, and is known only from these records. */
    if (time.least <= reader->time.most && (is_needed || time.most >= reader->time.least))
        take(reader, record);
}

static bool declares_for_part(const struct reader *reader, const struct sp_indexed_frame *frame)
{
    return frame->times[SP_DECLARES].least <= reader->time.most &&
           (sp_extents_meet(frame->subjects[SP_SPACE_TAG], reader->subjects[SP_SPACE_TAG]) ||
            sp_extents_meet(frame->subjects[SP_SPACE_IDENTITY], reader->subjects[SP_SPACE_IDENTITY]));
}

static void find_subjects(struct reader *reader)
{
    reader->subjects[SP_SPACE_TAG] = reader->subjects[SP_SPACE_IDENTITY] = SP_NO_EXTENT;
    const struct sp_map *tags = &reader->parser.objects[SP_SPACE_TAG];
    for (size_t i = 0; i < tags->capacity; i++)
        if (tags->slots[i].value_plus_one)
            sp_extent_widen(&reader->subjects[SP_SPACE_TAG], (int64_t)tags->slots[i].key,
                            (int64_t)tags->slots[i].key);
    SP_EACH (identity, reader->parser.identities) {
        sp_extent_widen(&reader->subjects[SP_SPACE_IDENTITY], (int64_t)*identity, (int64_t)*identity);
        reader->loader->failed |= sp_map_put(&reader->identities, *identity, 0) != 0;
    }
}

static void read_declarations(struct reader *reader)
{
    const struct sp_indexed_frame *frames = reader->file->index.frames.items;
    size_t count = reader->file->index.frames.count, first = count;
    bool declares = false;
    for (size_t i = 0; i < count && !declares; i++)
        declares = frames[i].times[SP_DECLARES].least <= reader->time.most;
    if (!declares)
        return;
    find_subjects(reader);
    for (size_t earlier = 0; first && earlier < MOST_DECLARING_FRAMES; first--)
        earlier += declares_for_part(reader, &frames[first - 1]) &&
                   frames[first - 1].times[SP_DECLARES].most < reader->time.least;
    for (size_t i = first; i < count; i++)
        if (declares_for_part(reader, &frames[i]))
            read_frame(reader, &frames[i], SP_DECLARES, filter_declaration);
}

static void filter_datum(struct reader *reader, const struct sp_record *record, struct sp_extent time)
{
    bool has_moved = sp_map_get(&reader->parser.tables[SP_TABLE_DATA], (uint64_t)record->datum.id) != SP_NONE;
    if (has_moved || (time.least <= reader->time.most &&
                      has_object(reader, SP_SPACE_HANDLE, (uint64_t)record->datum.handle)))
        take(reader, record);
}

static void read_definitions(struct reader *reader, bool names_sites)
{
    const struct sp_index *index = &reader->file->index;
    const uint8_t *at = index->definitions.items, *end = at + index->definitions.count - SP_RECORD_PADDING;
    size_t most_keys = (size_t)(end - at) < SP_RECORD_MAX_KEYS ? (size_t)(end - at) : SP_RECORD_MAX_KEYS;
    uint64_t *keys = malloc((most_keys + 1) * sizeof *keys);
    struct sp_record_history *history = calloc(1, sizeof *history);
    reader->loader->failed |= !keys || !history;
    struct sp_record record;
    while (!reader->loader->failed && at < end &&
           (at = sp_record_decode(at, end, SP_TRACE_VERSION, &record, keys, history)))
        if (record.type != SP_RECORD_FRAME && record.type != SP_RECORD_TYPES &&
            (names_sites || (record.type != SP_RECORD_BINARY && record.type != SP_RECORD_CALL)))
            sp_parser_take(&reader->parser, &record);
    free(history);
    free(keys);
}

static int read_part(struct reader *reader, struct sp_error *error)
{
    int status = sp_source_open(&reader->source, reader->file->path, error);
    if (!status) {
        read_frames(reader, SP_HAPPENS, reader->time, filter_happening);
        read_messages(reader);
        read_declarations(reader);
        read_frames(reader, SP_NAMES, reader->time, filter_datum);
        SP_EACH (frame, reader->file->index.frames)
            if (frame->times[SP_HAPPENS].least > reader->time.most)
                sp_future_merge(&reader->future, &frame->future);
        reader->loader->failed |= reader->source.status != 0;
    }
    if (!status && reader->is_changed && !reader->loader->failed)
        status = sp_fail(error, -EIO, "%s changed while it was read: try again", reader->file->path);
    sp_source_close(&reader->source);
    sp_map_free(&reader->latest_of_worker);
    sp_array_free(&reader->passed);
    sp_array_free(&reader->acquisitions);
    sp_map_free(&reader->identities);
    return status;
}

static int read_file(struct reader *reader, bool names_sites, struct sp_error *error)
{
    const struct sp_index_facts *facts = &reader->file->index.facts;
    sp_loader_add_rank(reader->loader, reader->file->rank);
    if (reader->loader->failed)
        return 0;
    struct sp_parser *parser = &reader->parser;
    *parser = sp_parser_begin(reader->loader, reader->file->path);
    sp_parser_take_frame(parser, &facts->frame, facts->version);
    sp_parser_reach(parser, facts->last);
    parser->rank->unloaded_tasks = facts->executed;
    parser->ended = facts->ended;
    read_definitions(reader, names_sites);
    int status = reader->time.least <= reader->time.most ? read_part(reader, error) : 0;
    sp_parser_end(parser, *facts->damage ? facts->damage : NULL, reader->file->path);
    return status;
}

static bool are_linked(const struct sp_loader *loader, const struct sp_indexed_file *files, size_t count)
{
    uint64_t sends = 0, receives = 0;
    for (size_t i = 0; i < count; i++) {
        sends += files[i].index.facts.sends;
        receives += files[i].index.facts.receives;
    }
    bool alone = count == 1 && loader->profile->world_size <= 1;
    return !loader->messages_missed &&
           (alone || (sends && receives <= sends && !loader->profile->ranks_left_out));
}

int sp_load_outline(struct sp_trace *trace, struct sp_map *stale, struct sp_profile *profile,
                    struct sp_indexed_file *files, size_t count, struct sp_error *error)
{
    struct sp_loader loader = sp_loader_begin(trace, profile);
    loader.is_part = true;
    loader.stale = stale;
    for (size_t i = 0; i < count && !loader.failed; i++)
        read_file(&(struct reader){.loader = &loader, .file = &files[i], .time = SP_NO_EXTENT}, false, error);
    trace->ranks_linked = are_linked(&loader, files, count);
    int status = sp_loader_finish(&loader, 0, files->path, error);
    uint32_t tasks = 0;
    for (size_t i = 0; !status && i < count; i++) {
        files[i].clock = trace->clocks.items[i];
        files[i].first_number = tasks;
        tasks += (uint32_t)files[i].index.facts.tasks;
    }
    return status;
}

static int64_t own_instant(const struct sp_rank_clock *clock, int64_t instant)
{
    int64_t elapsed = sp_clamp(instant, -SP_INSTANT_LIMIT, SP_INSTANT_LIMIT) - clock->shift;
    return clock->origin + elapsed - llround((double)elapsed * clock->drift / (1 + clock->drift));
}

int sp_load_part(struct sp_trace *trace, struct sp_future *future, struct sp_profile *profile,
                 const struct sp_indexed_file *files, size_t count, struct sp_extent interval,
                 bool names_sites, struct sp_error *error)
{
    struct sp_loader loader = sp_loader_begin(trace, profile);
    loader.is_part = true;
    loader.cuts[0] = interval.least;
    loader.cuts[1] = interval.most + 1;
    loader.margin = SP_PART_MARGIN;
    loader.failed = sp_array_extend(&trace->clocks, count) != 0;
    *future = sp_no_future();
    int status = 0;
    for (size_t i = 0; i < count && !status && !loader.failed; i++) {
        const struct sp_rank_clock *clock = &files[i].clock;
        trace->clocks.items[i] = *clock;
        struct reader reader = {.loader = &loader,
                                .file = &files[i],
                                .time = {own_instant(clock, interval.least) - SP_PART_MARGIN,
                                         own_instant(clock, interval.most) + SP_PART_MARGIN},
                                .future = sp_no_future(),
                                .pairs_messages = count > 1};
        status = read_file(&reader, names_sites, error);
        if (reader.future.submit != INT64_MAX)
            reader.future.submit = sp_rank_instant(clock, reader.future.submit);
        for (int bit = 0; bit < SP_HARDWARE_BITS; bit++)
            if (reader.future.ready[bit] != INT64_MAX)
                reader.future.ready[bit] = sp_rank_instant(clock, reader.future.ready[bit]);
        sp_future_merge(future, &reader.future);
    }
    trace->ranks_linked = are_linked(&loader, files, count);
    return sp_loader_finish(&loader, status, files->path, error);
}

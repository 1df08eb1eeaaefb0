#include "tool/index/index.h"

#include "tool/store/cache.h"

#include <string.h>

/* Holds are matched this many at a time, so that only the open ones take memory. */
#define HOLDS_AT_ONCE 65536
#define HAS_ENDED (SP_NONE - 1)

struct indexer {
    struct sp_index *index;
    struct sp_indexed_frame *frame; /* the latest */
    struct sp_record_history history;
    struct sp_map naming_frames;  /* from a handle to the frame that has its latest datum */
    SP_ARRAY(uint32_t) live_data; /* by frame: its data that no later one has replaced */
    struct sp_map handles;        /* numbers those that are held */
    SP_ARRAY(struct sp_hold) holds;
    size_t open_holds;
    struct sp_map ordinals;  /* of each envelope's latest message */
    struct sp_map envelopes; /* those of the latest frame */
    uint32_t messages;       /* likewise */
    bool failed;
};

static void begin_frame(struct indexer *indexer, const struct sp_source *source)
{
    struct sp_index *index = indexer->index;
    if (!index->frames.count) {
        index->facts.frame = source->frame;
        index->facts.last = sp_is_instant(source->frame.origin) ? source->frame.origin : 0;
    }
    sp_map_free(&indexer->envelopes);
    indexer->messages = 0;
    indexer->frame = sp_array_push(&index->frames);
    indexer->failed |=
        !indexer->frame || sp_array_extend(&indexer->live_data, indexer->live_data.count + 1) != 0;
    if (indexer->failed)
        return;
    *indexer->frame = (struct sp_indexed_frame){.offset = source->frame_offset,
                                                .size = (uint32_t)source->frame_size,
                                                .first_task = (uint32_t)index->facts.tasks,
                                                .first_repeat = (uint32_t)index->repeats.count,
                                                .ends = SP_NO_EXTENT,
                                                .task_ends = SP_NO_EXTENT,
                                                .future = sp_no_future()};
    for (int role = 0; role < SP_IS_INVALID; role++)
        indexer->frame->times[role] = SP_NO_EXTENT;
    for (int space = 0; space < SP_SPACES; space++)
        indexer->frame->subjects[space] = SP_NO_EXTENT;
}

static struct sp_indexed_frame *frame_of_task(const struct sp_index *index, uint32_t task)
{
    size_t low = 0, high = index->frames.count;
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        *(index->frames.items[middle].first_task <= task ? &low : &high) = middle;
    }
    return &index->frames.items[low];
}

static void end_hold(void *context, struct sp_hold *acquisition, int64_t release)
{
    struct indexer *indexer = context;
    if (release - acquisition->instant >= SP_PART_MARGIN) {
        struct sp_long_hold *hold = sp_array_push(&indexer->index->long_holds);
        if (hold)
            *hold = (struct sp_long_hold){release, acquisition->task};
        indexer->failed |= !hold;
        sp_extent_widen(&frame_of_task(indexer->index, acquisition->task)->times[SP_HAPPENS], release,
                        release);
    }
    acquisition->task = HAS_ENDED;
}

/* A release that lacks its acquisition stays, since another thread's frame may yet bring that. */
static void match_holds(struct indexer *indexer)
{
    size_t count = sp_match_holds(indexer->holds.items, indexer->holds.count, end_hold, indexer);
    indexer->open_holds = 0;
    for (size_t i = 0; i < count; i++)
        if (indexer->holds.items[i].task != HAS_ENDED)
            indexer->holds.items[indexer->open_holds++] = indexer->holds.items[i];
    indexer->holds.count = indexer->open_holds;
}

static void add_hold(struct indexer *indexer, int64_t instant, uint64_t handle, uint32_t task)
{
    handle &= ~(uint64_t)SP_ACCESS_MASK;
    uint32_t object = sp_map_get(&indexer->handles, handle);
    if (object == SP_NONE) {
        object = (uint32_t)indexer->handles.count;
        indexer->failed |= sp_map_put(&indexer->handles, handle, object) != 0;
    }
    SP_LOADER_ADD(indexer, &indexer->holds, instant, object, task);
    if (indexer->holds.count >= 2 * indexer->open_holds + HOLDS_AT_ONCE)
        match_holds(indexer);
}

static void add_task(struct indexer *indexer, const struct sp_record *record)
{
    const struct sp_task_fields *task = &record->task;
    struct sp_index *index = indexer->index;
    int64_t kind = task->flags & SP_TASK_KIND_MASK, start = task->end - task->duration;
    if (kind == SP_TASK_ACQUIRE && record->count)
        add_hold(indexer, start, record->keys[0], (uint32_t)index->facts.tasks);
    index->facts.tasks++;
    if (kind != SP_TASK_EXECUTED)
        return;
    index->facts.executed++;
    sp_extent_widen(&indexer->frame->task_ends, task->end, task->end);
    sp_future_add_task(&indexer->frame->future, task);
    int64_t submit = sp_clamp(task->submit, INT64_MIN, sp_clamp(task->ready, INT64_MIN, start));
    /* A worker submits from a kernel or a callback, so no gap lies just before such a task. */
    int64_t begin = task->submitter ? submit - SP_PART_MARGIN : submit;
    struct sp_burst burst = {.begin = begin,
                             .end = task->end,
                             .start = start,
                             .last_submit = submit,
                             .awaited = INT64_MIN,
                             .work = sp_clamp(task->duration, 0, INT64_C(1) << 44),
                             .off_core = sp_clamp(task->off_core, 0, INT64_C(1) << 44),
                             .longest_burst = task->end - begin,
                             .tasks = 1,
                             .bursts = 1,
                             .kernels = UINT64_C(1) << (uint64_t)task->kernel % 64};
    indexer->failed |= sp_bursts_add(&index->bursts, &burst) != 0;
}

static void add_happening(struct indexer *indexer, const struct sp_record *record)
{
    int64_t end = record->fields[0];
    if (record->type == SP_RECORD_TASK) {
        add_task(indexer, record);
    } else if (record->type == SP_RECORD_RELEASE) {
        for (uint32_t i = 0; i < record->count; i++)
            add_hold(indexer, end, record->keys[i], SP_NONE);
    } else if (record->type == SP_RECORD_WAIT && !record->wait.limit) {
        indexer->failed |=
            sp_bursts_add(&indexer->index->bursts, &(struct sp_burst){.begin = end - 1, .awaited = end}) != 0;
    }
    indexer->frame->weight++;
    indexer->index->facts.weight++;
    if (record->type == SP_RECORD_DEVICE_WORK || record->type == SP_RECORD_DEVICE_COPY)
        return;
    sp_extent_widen(&indexer->frame->ends, end, end);
    bool is_timed = record->type == SP_RECORD_TASK || record->type == SP_RECORD_WAIT ||
                    record->type == SP_RECORD_SPAN || record->type == SP_RECORD_TRANSFER;
    if (is_timed && end > indexer->index->facts.last)
        indexer->index->facts.last = end;
}

static void add_message(struct indexer *indexer, const struct sp_message_fields *message)
{
    uint64_t key = sp_envelope_key(message);
    uint32_t ordinal = sp_map_get(&indexer->ordinals, key) + 1;
    if (ordinal && sp_map_get(&indexer->envelopes, key) == SP_NONE) {
        SP_LOADER_ADD(indexer, &indexer->index->repeats, indexer->messages, ordinal);
        indexer->frame->repeats++;
    }
    indexer->messages++;
    indexer->failed |=
        sp_map_put(&indexer->ordinals, key, ordinal) || sp_map_put(&indexer->envelopes, key, 0);

    struct sp_index_facts *facts = &indexer->index->facts;
    ++*(message->receives ? &facts->receives : &facts->sends);
    if (message->receives && message->begin < facts->first_receive)
        facts->first_receive = message->begin;
}

static void add_declaration(struct sp_indexed_frame *frame, const struct sp_record *record)
{
    struct sp_extent *subjects =
        &frame->subjects[record->type == SP_RECORD_TASK_DEPEND ? SP_SPACE_IDENTITY : SP_SPACE_TAG];
    if (record->type != SP_RECORD_TAG_REMOVE)
        sp_extent_widen(subjects, record->depend.subject, record->depend.subject);
    for (uint32_t i = 0; record->type == SP_RECORD_TAG_REMOVE && i < record->count; i++)
        sp_extent_widen(subjects, (int64_t)record->keys[i], (int64_t)record->keys[i]);
}

/* A datum matters until another has its handle's address. */
static void add_datum(struct indexer *indexer, const struct sp_record *record)
{
    uint32_t own = (uint32_t)indexer->index->frames.count - 1;
    indexer->live_data.items[own]++;
    if (!record->datum.handle)
        return;
    uint32_t earlier = sp_map_get(&indexer->naming_frames, (uint64_t)record->datum.handle);
    if (earlier != SP_NONE) {
        indexer->live_data.items[earlier]--;
        sp_extent_widen(&indexer->index->frames.items[earlier].times[SP_NAMES], record->datum.instant,
                        record->datum.instant);
    }
    indexer->failed |= sp_map_put(&indexer->naming_frames, (uint64_t)record->datum.handle, own) != 0;
}

static void add_definition(struct indexer *indexer, const struct sp_record *record)
{
    struct sp_index *index = indexer->index;
    if (record->type == SP_RECORD_KERNEL)
        SP_LOADER_ADD(indexer, &index->kernels, record->kernel.id, sp_names_hash(record->text));
    indexer->failed |=
        sp_array_reserve(&index->definitions, index->definitions.count + sp_record_bound(record)) != 0;
    if (indexer->failed)
        return;
    uint8_t *bytes = index->definitions.items;
    index->definitions.count =
        (size_t)(sp_record_encode(bytes + index->definitions.count, record, &indexer->history) - bytes);
}

static void add_record(struct indexer *indexer, const struct sp_record *record, struct sp_source *source)
{
    struct sp_extent time;
    enum sp_record_role role = sp_role_of_record(record, &time);
    indexer->index->facts.ended = record->type == SP_RECORD_END;
    if (role == SP_IS_INVALID) {
        sp_source_reject(source);
        return;
    }
    sp_extent_widen(&indexer->frame->times[role], time.least, time.most);
    if (role == SP_HAPPENS)
        add_happening(indexer, record);
    else if (role == SP_POSTS)
        add_message(indexer, &record->message);
    else if (role == SP_DECLARES)
        add_declaration(indexer->frame, record);
    else if (role == SP_NAMES)
        add_datum(indexer, record);
    else
        add_definition(indexer, record);
}

static int compare_long_holds(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_long_hold *)left)->task, ((const struct sp_long_hold *)right)->task);
}

static void finish(struct indexer *indexer, const struct sp_source *source)
{
    struct sp_index *index = indexer->index;
    match_holds(indexer);
    sp_array_sort(&index->long_holds, compare_long_holds);
    sp_bursts_settle(&index->bursts);
    for (size_t i = 0; i < indexer->live_data.count; i++)
        if (indexer->live_data.items[i])
            index->frames.items[i].times[SP_NAMES].most = INT64_MAX;
    indexer->failed |=
        sp_array_extend(&index->definitions, index->definitions.count + SP_RECORD_PADDING) != 0;
    index->facts.version = source->version;
    memcpy(index->facts.run, source->run, sizeof source->run);
    snprintf(index->facts.damage, sizeof index->facts.damage, "%s", source->damage ? source->damage : "");
}

static int add_records(struct sp_index *index, struct sp_source *source, const char *path,
                       struct sp_error *error)
{
    struct indexer indexer = {.index = index};
    struct sp_record record;
    while (!indexer.failed && index->facts.tasks < HAS_ENDED && sp_source_next(source, &record)) {
        if (!indexer.frame || indexer.frame->offset != source->frame_offset)
            begin_frame(&indexer, source);
        if (indexer.failed || index->facts.frame.flags & SP_FRAME_RESOLVED)
            break;
        add_record(&indexer, &record, source);
    }
    finish(&indexer, source);
    sp_map_free(&indexer.naming_frames);
    sp_map_free(&indexer.handles);
    sp_map_free(&indexer.ordinals);
    sp_map_free(&indexer.envelopes);
    sp_array_free(&indexer.live_data);
    sp_array_free(&indexer.holds);
    if (index->facts.tasks >= HAS_ENDED)
        return sp_fail(error, -EFBIG, "%s has over 4 billion tasks: trace a shorter run, or a window of it",
                       path);
    int status = indexer.failed ? -ENOMEM : source->status;
    return status ? sp_fail(error, status, "cannot read %s: %s", path, strerror(-status)) : 0;
}

int sp_index_build(struct sp_index *index, const char *path, struct sp_error *error)
{
    *index = (struct sp_index){.facts.first_receive = INT64_MAX};
    struct sp_source source;
    int status = sp_source_open(&source, path, error);
    status = status ? status : add_records(index, &source, path, error);
    sp_source_close(&source);
    return status;
}

#define EACH_LIST(DO) DO(frames) DO(definitions) DO(long_holds) DO(repeats) DO(bursts) DO(kernels)

void sp_index_free(struct sp_index *index)
{
#define FREE(list) sp_array_free(&index->list);
    EACH_LIST(FREE)
}

bool sp_index_read(struct sp_index *index, const char *cache, uint64_t stamp)
{
    *index = (struct sp_index){0};
    struct sp_bytes bytes;
    sp_cache_read(&bytes, cache, stamp);
    sp_bytes_take(&bytes, &index->facts, sizeof index->facts);
#define TAKE(list) SP_BYTES_TAKE_ARRAY(&bytes, &index->list);
    EACH_LIST(TAKE)
    sp_array_free(&bytes.all);
    if (!bytes.failed && index->definitions.count >= SP_RECORD_PADDING)
        return true;
    sp_index_free(index);
    return false;
}

void sp_index_write(const struct sp_index *index, const char *cache, uint64_t stamp)
{
    struct sp_bytes bytes = {0};
    sp_bytes_put(&bytes, &index->facts, sizeof index->facts);
#define PUT(list) SP_BYTES_PUT_ARRAY(&bytes, &index->list);
    EACH_LIST(PUT)
    sp_cache_write(&bytes, cache, stamp);
    sp_array_free(&bytes.all);
}

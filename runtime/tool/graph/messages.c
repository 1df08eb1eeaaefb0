/*
 * Acquisitions and messages. StarPU-MPI sends and receives by acquiring the handle, so a message is the
 * acquisition that its call made, and lasts until that is released.
 */
#include "tool/graph/loader.h"

/* By handle, then time. An acquisition stands before a release of the same instant. */
static int compare_holds(const void *a, const void *b)
{
    const struct sp_hold *left = a, *right = b;
    if (left->object != right->object)
        return SP_COMPARE(left->object, right->object);
    return left->instant != right->instant ? SP_COMPARE(left->instant, right->instant)
                                           : SP_COMPARE(left->task, right->task);
}

size_t sp_match_holds(struct sp_hold *holds, size_t count, sp_hold_ender *ends, void *context)
{
    if (count)
        qsort(holds, count, sizeof *holds, compare_holds);
    size_t kept = 0, oldest = 0;
    for (size_t i = 0; i < count; i++) {
        struct sp_hold hold = holds[i];
        while (oldest < kept && (holds[oldest].task == SP_NONE || holds[oldest].object != hold.object))
            oldest++;
        if (hold.task == SP_NONE && oldest < kept)
            ends(context, &holds[oldest++], hold.instant);
        else
            holds[kept++] = hold;
    }
    return kept;
}

static void end_task(void *trace, struct sp_hold *acquisition, int64_t release)
{
    ((struct sp_trace *)trace)->tasks.items[acquisition->task].end = release;
}

/* Leaves only the acquisitions, by handle and then by the instant of their call. */
static void sort_by_call(struct sp_loader *loader)
{
    size_t kept = 0;
    SP_EACH (hold, loader->holds)
        if (hold->task != SP_NONE)
            loader->holds.items[kept++] =
                (struct sp_hold){loader->trace->tasks.items[hold->task].submit, hold->object, hold->task};
    loader->holds.count = kept;
    sp_array_sort(&loader->holds, compare_holds);
}

/* The handle's latest acquisition that was asked for before the message's call returned, or SP_NONE. */
static uint32_t acquisition_of(const struct sp_loader *loader, const struct sp_posted_message *message)
{
    const struct sp_hold key = {message->fields.end, message->object, SP_NONE};
    size_t low = 0, high = loader->holds.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (compare_holds(&loader->holds.items[middle], &key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low && loader->holds.items[low - 1].object == message->object ? loader->holds.items[low - 1].task
                                                                         : SP_NONE;
}

static void attach(struct sp_loader *loader, struct sp_posted_message *message)
{
    struct sp_trace *trace = loader->trace;
    uint32_t index = acquisition_of(loader, message);
    if (index == SP_NONE)
        return;
    struct sp_task task = trace->tasks.items[index];
    /* Sends of one handle to several ranks may share an acquisition that is still under way. */
    bool shared = task.kind == SP_TASK_SEND && !message->fields.receives && task.end >= message->fields.begin;
    if (shared) {
        index = (uint32_t)trace->tasks.count;
        SP_LOADER_ADD(loader, &trace->tasks, 0);
        if (loader->failed)
            return;
    } else if (task.kind != SP_TASK_ACQUIRE || task.submit < message->fields.begin) {
        return;
    }
    task.kind = message->fields.receives ? SP_TASK_RECEIVE : SP_TASK_SEND;
    task.bytes = (uint64_t)message->fields.bytes;
    /* Room is made for each use, so tasks cannot share one. */
    if (shared && task.first_edge != SP_NONE) {
        uint32_t use = loader->uses.items[task.first_edge] | SP_USE_LAST;
        task.first_edge = (uint32_t)loader->uses.count;
        SP_LOADER_ADD(loader, &loader->uses, use);
    }
    trace->tasks.items[index] = task;
    message->task = index;
    if (!message->fields.blocking)
        return;
    SP_LOADER_ADD(loader, &trace->waits, .begin = message->fields.begin, .end = message->fields.end,
                  .thread = message->thread, .kind = SP_WAIT_TASK,
                  .first_awaited = (uint32_t)trace->awaited.count, .awaited_count = 1);
    SP_LOADER_ADD(loader, &trace->awaited, index);
}

static int compare_calls(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_posted_message *)left)->fields.begin,
                      ((const struct sp_posted_message *)right)->fields.begin);
}

void sp_loader_close_holds(struct sp_loader *loader)
{
    loader->holds.count = sp_match_holds(loader->holds.items, loader->holds.count, end_task, loader->trace);
    if (loader->messages.count)
        sort_by_call(loader);
    /* A send of a program's own kind of data is recorded only when it starts. */
    sp_array_sort(&loader->messages, compare_calls);
    SP_EACH (message, loader->messages)
        if (!loader->failed)
            attach(loader, message);
    sp_array_free(&loader->holds);
}

static int compare_envelopes(const struct sp_posted_message *left, const struct sp_posted_message *right)
{
    const struct sp_message_fields *a = &left->fields, *b = &right->fields;
    const int64_t pairs[][2] = {
        {a->receives ? a->peer : left->rank, b->receives ? b->peer : right->rank},
        {a->receives ? left->rank : a->peer, b->receives ? right->rank : b->peer},
        {a->channel, b->channel},
        {a->tag, b->tag},
    };
    for (size_t i = 0; i < SP_LENGTH(pairs); i++)
        if (pairs[i][0] != pairs[i][1])
            return SP_COMPARE(pairs[i][0], pairs[i][1]);
    return 0;
}

/* By envelope; then the sends before the receives, each in the order of their calls. */
static int compare_messages(const void *a, const void *b)
{
    const struct sp_posted_message *left = a, *right = b;
    int order = compare_envelopes(left, right);
    if (!order)
        order = SP_COMPARE(left->fields.receives != 0, right->fields.receives != 0);
    if (!order)
        order = SP_COMPARE(left->ordinal, right->ordinal);
    return order ? order : SP_COMPARE(left->fields.begin, right->fields.begin);
}

static bool is_measured(const struct sp_loader *loader, uint32_t index)
{
    if (index == SP_NONE)
        return false;
    const struct sp_task *task = &loader->trace->tasks.items[index];
    int64_t begin = task->end, end = task->end;
    return sp_loader_in_windows(sp_loader_rank_of(loader, task->thread), &begin, &end);
}

static void pair(struct sp_loader *loader, const struct sp_posted_message *send,
                 const struct sp_posted_message *receive)
{
    struct sp_task *from = &loader->trace->tasks.items[send->task];
    struct sp_task *to = &loader->trace->tasks.items[receive->task];
    /* What is left of the clocks' error must not make data arrive before it leaves. */
    int64_t sent = from->start < to->end ? from->start : to->end;
    SP_LOADER_ADD(loader, &loader->trace->deliveries, sent, to->end, send->rank, receive->rank, from->bytes);
    if (!to->bytes)
        to->bytes = from->bytes;
    if (to->start < sent)
        to->start = sent;
    loader->failed |= sp_map_put(&loader->partners, send->task, receive->task) ||
                      sp_map_put(&loader->partners, receive->task, send->task);
}

/* Pairs the messages of one envelope in the order of their calls, and counts the receives left over. */
static size_t pair_envelope(struct sp_loader *loader, struct sp_posted_message *send,
                            const struct sp_posted_message *end)
{
    struct sp_posted_message *receives = send;
    while (receives < end && !receives->fields.receives)
        receives++;
    for (struct sp_posted_message *message = send; !loader->is_part && message < end; message++)
        message->ordinal = (uint32_t)(message - (message < receives ? send : receives));
    size_t unmatched = 0;
    for (const struct sp_posted_message *receive = receives; receive < end; receive++) {
        while (send < receives && send->ordinal < receive->ordinal)
            send++;
        if (!is_measured(loader, receive->task))
            continue;
        if (send < receives && send->ordinal == receive->ordinal && send->task != SP_NONE)
            pair(loader, send, receive);
        else
            unmatched++;
    }
    return unmatched;
}

static int compare_deliveries(const void *a, const void *b)
{
    return SP_COMPARE(((const struct sp_delivery *)a)->sent, ((const struct sp_delivery *)b)->sent);
}

void sp_loader_match_messages(struct sp_loader *loader)
{
    sp_array_sort(&loader->messages, compare_messages);
    struct sp_posted_message *messages = loader->messages.items;
    size_t count = loader->messages.count, unmatched = 0;
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && !compare_envelopes(&messages[first], &messages[end]))
            end++;
        unmatched += pair_envelope(loader, messages + first, messages + end);
    }
    sp_array_sort(&loader->trace->deliveries, compare_deliveries);
    sp_array_free(&loader->messages);

    /* The send of a part's receive may lie before the part. */
    if (loader->is_part)
        return;
    bool alone = loader->ranks.count == 1 && loader->profile->world_size <= 1;
    loader->trace->ranks_linked = !unmatched && (alone || count) && !loader->messages_missed;
    if (unmatched && loader->ranks.count > 1 && !loader->profile->ranks_left_out)
        sp_profile_add_note(loader->profile, "The send of %zu received message%s is not in the trace.",
                            unmatched, unmatched == 1 ? "" : "s");
}

/* When each record matters. Nothing in a file is trusted. */
#include "tool/index/index.h"

static enum sp_record_role lasting(enum sp_record_role role, int64_t end, int64_t duration,
                                   struct sp_extent *time)
{
    if (!sp_is_interval(end, duration))
        return SP_IS_INVALID;
    *time = (struct sp_extent){end - duration, end};
    return role;
}

static enum sp_record_role role_of_task(const struct sp_task_fields *task, struct sp_extent *time)
{
    if (!sp_is_interval(task->end, task->duration) || !sp_is_instant(task->ready) ||
        !sp_is_instant(task->submit))
        return SP_IS_INVALID;
    *time = (struct sp_extent){task->end - task->duration - sp_clamp(task->before, 0, SP_INSTANT_LIMIT),
                               task->end + sp_clamp(task->after, 0, SP_INSTANT_LIMIT)};
    return SP_HAPPENS;
}

enum sp_record_role sp_role_of_record(const struct sp_record *record, struct sp_extent *time)
{
    switch (record->type) {
    case SP_RECORD_TASK:
        return role_of_task(&record->task, time);
    case SP_RECORD_WAIT:
    case SP_RECORD_SPAN:
    case SP_RECORD_TRANSFER:
        return lasting(SP_HAPPENS, record->fields[0], record->fields[1], time);
    case SP_RECORD_DEVICE_WORK:
    case SP_RECORD_DEVICE_COPY:
        /* A record with a wrong clock costs only itself. */
        if (lasting(SP_HAPPENS, record->fields[0], record->fields[1], time) == SP_IS_INVALID)
            *time = SP_NO_EXTENT;
        return SP_HAPPENS;
    case SP_RECORD_CALLBACK:
    case SP_RECORD_REGISTER:
    case SP_RECORD_RELEASE:
    case SP_RECORD_USE:
        return lasting(SP_HAPPENS, record->instant, 0, time);
    case SP_RECORD_MESSAGE:
        if (!sp_is_instant(record->message.begin) || !sp_is_instant(record->message.end))
            return SP_IS_INVALID;
        return lasting(SP_POSTS, record->message.end, record->message.end - record->message.begin, time);
    case SP_RECORD_TASK_DEPEND:
    case SP_RECORD_TAG_DEPEND:
    case SP_RECORD_TAG_REMOVE:
        return lasting(SP_DECLARES, record->instant, 0, time);
    case SP_RECORD_DATUM:
        return lasting(SP_NAMES, record->datum.instant, 0, time);
    default:
        *time = SP_NO_EXTENT;
        return SP_DEFINES;
    }
}

uint64_t sp_envelope_key(const struct sp_message_fields *message)
{
    uint64_t key = message->receives != 0;
    const int64_t fields[] = {message->peer, message->channel, message->tag};
    for (size_t i = 0; i < SP_LENGTH(fields); i++)
        key = (key ^ key >> 31) * 0x9e3779b97f4a7c15U + (uint64_t)fields[i];
    return key;
}

struct sp_future sp_no_future(void)
{
    struct sp_future future = {.submit = INT64_MAX};
    for (int bit = 0; bit < SP_HARDWARE_BITS; bit++)
        future.ready[bit] = INT64_MAX;
    return future;
}

void sp_future_add_task(struct sp_future *future, const struct sp_task_fields *task)
{
    int64_t ready = sp_clamp(task->ready, INT64_MIN, task->end - task->duration);
    future->submit = sp_clamp(future->submit, INT64_MIN, sp_clamp(task->submit, INT64_MIN, ready));
    unsigned all = (1U << SP_HARDWARE_BITS) - 1;
    unsigned runs_on = (unsigned)((uint64_t)task->flags >> SP_TASK_RUNS_ON_SHIFT) & all;
    for (unsigned bits = runs_on ? runs_on : all; bits; bits &= bits - 1)
        if (ready < future->ready[__builtin_ctz(bits)])
            future->ready[__builtin_ctz(bits)] = ready;
}

void sp_future_merge(struct sp_future *into, const struct sp_future *from)
{
    into->submit = sp_clamp(into->submit, INT64_MIN, from->submit);
    for (int bit = 0; bit < SP_HARDWARE_BITS; bit++)
        into->ready[bit] = sp_clamp(into->ready[bit], INT64_MIN, from->ready[bit]);
}

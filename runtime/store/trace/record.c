#include "store/trace/record.h"

#include <string.h>

#define FIELDS(member) (sizeof((struct sp_record *)NULL)->member / sizeof(int64_t))
#define LONGEST_NUMBER 10

const struct sp_record_layout sp_record_layouts[SP_RECORD_TYPES] = {
    [SP_RECORD_FRAME] = {.fields = FIELDS(frame)},
    [SP_RECORD_END] = {.fields = 1},
    [SP_RECORD_KERNEL] = {.fields = FIELDS(kernel), .text = true},
    [SP_RECORD_TIMER] = {.fields = FIELDS(timer), .text = true},
    [SP_RECORD_ITERATION] = {.fields = FIELDS(iteration)},
    [SP_RECORD_WORKER] = {.fields = FIELDS(worker), .text = true},
    [SP_RECORD_THREAD] = {.fields = FIELDS(thread)},
    [SP_RECORD_WINDOW] = {.fields = FIELDS(window)},
    [SP_RECORD_RESET] = {.fields = 1},
    [SP_RECORD_TASK] = {.fields = FIELDS(task), .keys = true},
    [SP_RECORD_CALLBACK] = {.fields = FIELDS(callback)},
    [SP_RECORD_WAIT] = {.fields = FIELDS(wait), .keys = true},
    [SP_RECORD_SPAN] = {.fields = FIELDS(span)},
    [SP_RECORD_REGISTER] = {.fields = 1, .keys = true},
    [SP_RECORD_RELEASE] = {.fields = 1, .keys = true},
    [SP_RECORD_TASK_DEPEND] = {.fields = FIELDS(depend), .keys = true},
    [SP_RECORD_TAG_DEPEND] = {.fields = FIELDS(depend), .keys = true},
    [SP_RECORD_TAG_REMOVE] = {.fields = 1, .keys = true},
    [SP_RECORD_RESTART] = {.fields = 1},
    [SP_RECORD_GAP] = {.fields = 1},
    [SP_RECORD_MESSAGE] = {.fields = FIELDS(message)},
    [SP_RECORD_CLOCK] = {.fields = FIELDS(clock)},
    [SP_RECORD_DELIVERY] = {.fields = FIELDS(delivery)},
};

_Static_assert(SP_RECORD_PADDING >= 1 + (FIELDS(fields) + 2) * LONGEST_NUMBER, "room for a record's head");

static inline uint8_t *put_number(uint8_t *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        *out++ = (uint8_t)(number | 0x80);
    *out++ = (uint8_t)number;
    return out;
}

static inline uint64_t take_number(const uint8_t **in)
{
    uint64_t number = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
        uint64_t byte = *(*in)++;
        number |= (byte & 0x7f) << shift;
        if (byte < 0x80)
            break;
    }
    return number;
}

/* The sign goes to the lowest bit, so that a small step down is as short as one up. */
static inline uint8_t *put_step(uint8_t *out, uint64_t value, uint64_t *previous)
{
    uint64_t step = value - *previous;
    *previous = value;
    return put_number(out, step << 1 ^ -(step >> 63));
}

static inline uint64_t take_step(const uint8_t **in, uint64_t *previous)
{
    uint64_t number = take_number(in);
    return *previous += number >> 1 ^ -(number & 1);
}

size_t sp_record_bound(const struct sp_record *record)
{
    size_t item = sp_record_layouts[record->type].keys ? LONGEST_NUMBER : 1;
    return SP_RECORD_PADDING + record->count * item;
}

uint8_t *sp_record_encode(uint8_t *out, const struct sp_record *record, struct sp_record_history *history)
{
    struct sp_record_layout layout = sp_record_layouts[record->type];
    uint64_t *previous = history->fields[record->type];
    uint32_t changed = 0;
    for (unsigned i = 0; i < layout.fields; i++)
        changed |= (uint32_t)((uint64_t)record->fields[i] != previous[i]) << i;

    *out++ = (uint8_t)record->type;
    out = put_number(out, changed);
    for (; changed; changed &= changed - 1) {
        int i = __builtin_ctz(changed);
        out = put_step(out, (uint64_t)record->fields[i], &previous[i]);
    }
    if (layout.keys) {
        out = put_number(out, record->count);
        for (uint32_t i = 0; i < record->count; i++)
            out = put_step(out, record->keys[i], &history->keys[record->type][i % 4]);
    } else if (layout.text) {
        out = mempcpy(put_number(out, record->count), record->text, record->count);
        *out++ = 0;
    }
    return out;
}

const uint8_t *sp_record_decode(const uint8_t *in, const uint8_t *end, struct sp_record *record,
                                uint64_t *keys, struct sp_record_history *history)
{
    record->type = *in++;
    if (record->type >= SP_RECORD_TYPES)
        return NULL;
    struct sp_record_layout layout = sp_record_layouts[record->type];
    uint64_t *previous = history->fields[record->type];
    uint64_t changed = take_number(&in);
    if (changed >> layout.fields)
        return NULL;
    for (; changed; changed &= changed - 1)
        take_step(&in, &previous[__builtin_ctzll(changed)]);
    memcpy(record->fields, previous, sizeof record->fields);

    uint64_t count = layout.keys || layout.text ? take_number(&in) : 0;
    if (in > end || count > (size_t)(end - in))
        return NULL;
    record->count = (uint32_t)count;
    if (layout.text) {
        record->text = (const char *)in;
        return in + count < end && !in[count] ? in + count + 1 : NULL;
    }
    if (count > SP_RECORD_MAX_KEYS)
        return NULL;
    record->keys = keys;
    for (uint32_t i = 0; i < count && in <= end; i++)
        keys[i] = take_step(&in, &history->keys[record->type][i % 4]);
    return in <= end ? in : NULL;
}

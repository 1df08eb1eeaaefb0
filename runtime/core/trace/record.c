#include "core/trace/record.h"

#include <string.h>

#define FIELDS(member) (sizeof((struct sp_record *)NULL)->member / sizeof(int64_t))

#define MOST_FIELDS 64 /* that any version's record can have */
#define TAIL_BITS 2

#define LAYOUT(name, member, tail, ...) [SP_RECORD_##name] = {FIELDS(member), SP_TAIL_##tail},
// NOLINTNEXTLINE(bugprone-sizeof-expression): some records have one field
const struct sp_record_layout sp_record_layouts[SP_RECORD_TYPES + 1] = {SP_RECORD_TABLE(LAYOUT)};

_Static_assert(SP_RECORD_PADDING >= (MOST_FIELDS + 3) * SP_LONGEST_NUMBER, "room for a record's head");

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

/* The mask of the fields that have changed comes first. It is given its longest form, and filled in
 * afterwards. */
static inline __attribute__((always_inline)) uint8_t *put_fields(uint8_t *out, const int64_t *fields,
                                                                 unsigned count, uint64_t *previous)
{
    unsigned mask_size = (count + 6) / 7;
    uint8_t *mask = out;
    uint32_t changed = 0;
    out += mask_size;
#pragma GCC unroll 32
    for (unsigned i = 0; i < count; i++)
        if ((uint64_t)fields[i] != previous[i]) {
            changed |= 1U << i;
            out = put_step(out, (uint64_t)fields[i], &previous[i]);
        }
    for (unsigned i = 0; i < mask_size; i++)
        mask[i] = (uint8_t)((changed >> 7 * i & 0x7f) | (i + 1 < mask_size ? 0x80 : 0));
    return out;
}

uint8_t *sp_record_encode(uint8_t *out, const struct sp_record *record, struct sp_record_history *history)
{
    struct sp_record_layout layout = sp_record_layouts[record->type];
    uint64_t *previous = history->fields[record->type];
    unsigned tail = layout.tail == SP_TAIL_KEYS && !record->count ? SP_TAIL_NONE : layout.tail;
    out = put_number(out, record->type << TAIL_BITS | tail);
    if (record->type == SP_RECORD_TASK)
        out = put_fields(out, record->fields, FIELDS(task), previous);
    else
        out = put_fields(out, record->fields, layout.fields, previous);
    if (tail == SP_TAIL_KEYS) {
        out = put_number(out, record->count);
        for (uint32_t i = 0; i < record->count; i++)
            out = put_step(out, record->keys[i], &history->keys[record->type][i % 4]);
    } else if (tail == SP_TAIL_TEXT) {
        out = mempcpy(put_number(out, record->count), record->text, record->count);
        *out++ = 0;
    }
    return out;
}

static const uint8_t *take_tail(const uint8_t *in, const uint8_t *end, unsigned tail,
                                struct sp_record *record, uint64_t *keys, uint64_t *previous)
{
    uint64_t count = tail == SP_TAIL_NONE ? 0 : take_number(&in);
    if (tail > SP_TAIL_TEXT || in > end || count > (size_t)(end - in))
        return NULL;
    record->count = (uint32_t)count;
    if (tail == SP_TAIL_TEXT) {
        record->text = (const char *)in;
        return in + count < end && !in[count] ? in + count + 1 : NULL;
    }
    if (count > SP_RECORD_MAX_KEYS)
        return NULL;
    record->keys = keys;
    for (uint32_t i = 0; i < count && in <= end; i++)
        keys[i] = take_step(&in, &previous[i % 4]);
    return in <= end ? in : NULL;
}

const uint8_t *sp_record_decode(const uint8_t *in, const uint8_t *end, uint32_t version,
                                struct sp_record *record, uint64_t *keys, struct sp_record_history *history)
{
    /* Version 1 does not say what follows the fields, so a type that it did not have cannot be passed over.
     */
    uint64_t head = version == 1 ? *in++ : take_number(&in), type = version == 1 ? head : head >> TAIL_BITS;
    if (version == 1 && type > SP_RECORD_DELIVERY)
        return NULL;
    record->type = type < SP_RECORD_TYPES ? (uint32_t)type : SP_RECORD_TYPES;
    struct sp_record_layout layout = sp_record_layouts[record->type];
    unsigned tail = version == 1 ? layout.tail : head & ((1U << TAIL_BITS) - 1);

    uint64_t *previous = history->fields[record->type];
    uint64_t changed = take_number(&in);
    for (uint64_t known = changed & ((UINT64_C(1) << layout.fields) - 1); known; known &= known - 1)
        take_step(&in, &previous[__builtin_ctzll(known)]);
    for (uint64_t unknown = changed >> layout.fields; unknown; unknown &= unknown - 1)
        take_number(&in);
    memcpy(record->fields, previous, sizeof record->fields);

    in = take_tail(in, end, tail, record, keys, history->keys[record->type]);
    if (tail != layout.tail) {
        record->count = 0;
        record->text = "";
    }
    return in;
}

const char *sp_gap_note(enum sp_gap gap)
{
    static const char *const notes[SP_GAPS + 1] = {
        [SP_GAP_MEMORY] = "Memory ran out while tracing: tasks or dependencies are missing from the trace.",
        [SP_GAP_END_DEPENDENCIES] = ("The program delays the end of tasks (starpu_task_end_dep_add): "
                                     "those dependencies are not in the trace."),
        [SP_GAP_KEYS] =
            "A call had more than 1048576 buffers or dependencies: the rest are not in the trace.",
        [SP_GAP_DEPENDENCIES] =
            "Some dependencies were declared out of starprof's sight, and are not in the trace.",
        [SP_GAP_WAITS] = "Some calls that wait were made out of starprof's sight, and are not in the trace.",
        [SP_GAP_MESSAGES] = "Some messages were posted out of starprof's sight, and are not in the trace.",
        [SP_GAPS] = "Something is missing from the trace: a newer starprof can say what.",
    };
    return notes[gap];
}

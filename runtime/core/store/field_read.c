#include "core/store/field_read.h"

#include <string.h>

static const char *const expected[] = {
    [SP_FIELD_FLAG] = "true or false",
    [SP_FIELD_ID] = "a whole number from 0",
    [SP_FIELD_PLACE] = "a whole number from 0, or null",
    [SP_FIELD_INDEX] = "a whole number from 0, or null",
    [SP_FIELD_COUNT] = "a count",
    [SP_FIELD_TALLY] = "a count or null",
    [SP_FIELD_REAL] = "a number or null",
    [SP_FIELD_NAME] = "a string",
    [SP_FIELD_TEXT] = "a string or null",
    [SP_FIELD_FIGURES] = "an object",
};

/* The value if it is a whole number from 0 to `most`, else -1. */
static int64_t whole(const json_t *value, int64_t most)
{
    int64_t number = json_is_integer(value) ? json_integer_value(value) : -1;
    return number >= 0 && number <= most ? number : -1;
}

static int read_count(const json_t *value, uint64_t *count)
{
    const char *digits = json_string_value(value);
    if (!digits) {
        *count = (uint64_t)whole(value, INT64_MAX);
        return *count <= INT64_MAX ? 0 : -EINVAL;
    }
    errno = 0;
    *count = strtoull(digits, NULL, 10);
    return errno || !*digits || digits[strspn(digits, "0123456789")] ? -EINVAL : 0;
}

static int read_value(enum sp_field_type type, const json_t *value, void *member)
{
    bool fits = false, is_null = json_is_null(value);
    switch (type) {
    case SP_FIELD_FLAG:
        *(bool *)member = json_is_true(value);
        fits = json_is_boolean(value);
        break;
    case SP_FIELD_ID:
    case SP_FIELD_PLACE:
        *(int *)member = (int)whole(value, INT32_MAX - 1);
        fits = *(int *)member >= 0 || (type == SP_FIELD_PLACE && is_null);
        break;
    case SP_FIELD_INDEX:
        *(uint32_t *)member = (uint32_t)whole(value, SP_NONE - 1);
        fits = *(uint32_t *)member != SP_NONE || is_null;
        break;
    case SP_FIELD_COUNT:
        return read_count(value, member);
    case SP_FIELD_TALLY:
        *(int64_t *)member = whole(value, INT64_MAX);
        fits = *(int64_t *)member >= 0 || is_null;
        break;
    case SP_FIELD_REAL:
        *(double *)member = json_is_number(value) ? json_number_value(value) : NAN;
        fits = json_is_number(value) || is_null;
        break;
    case SP_FIELD_NAME:
    case SP_FIELD_TEXT:
        *(const char **)member = json_string_value(value);
        fits = json_is_string(value) || (type == SP_FIELD_TEXT && is_null);
        break;
    case SP_FIELD_FIGURES:
        fits = json_is_object(value);
        break;
    }
    return fits ? 0 : -EINVAL;
}

int sp_fields_read(const struct sp_field *fields, const json_t *object, void *row, struct sp_error *error)
{
    for (const struct sp_field *field = fields; field->key; field++) {
        const json_t *value = json_object_get(object, field->key);
        void *member = (char *)row + field->offset;
        if (!value && field->optional)
            value = field->type == SP_FIELD_FLAG ? json_false() : json_null();
        if (read_value(field->type, value, member))
            return sp_fail(error, -EINVAL, "\"%s\" must be %s", field->key, expected[field->type]);
        if (field->members && sp_fields_read(field->members, value, member, error))
            return -EINVAL;
    }
    return 0;
}

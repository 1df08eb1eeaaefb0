#include "tool/search/advice.h"

void sp_advice_begin(struct sp_advice *advice, enum sp_tier tier, const char *reason)
{
    struct sp_move *move = sp_array_push(&advice->moves);
    advice->failed |= !move;
    if (move)
        *move = (struct sp_move){.tier = tier, .reason = reason};
}

static const char *kept(struct sp_advice *advice, const char *text)
{
    uint32_t number = text ? sp_names_intern(&advice->texts, text) : SP_NONE;
    advice->failed |= number == SP_NONE;
    return number == SP_NONE ? NULL : advice->texts.texts.items[number];
}

void sp_advice_set(struct sp_advice *advice, const char *name, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *value = sp_text_vformat(format, arguments);
    va_end(arguments);
    struct sp_setting setting = {kept(advice, name), kept(advice, value)};
    free(value);
    struct sp_move *move = advice->failed ? NULL : &advice->moves.items[advice->moves.count - 1];
    if (move && move->count < SP_LENGTH(move->settings))
        move->settings[move->count++] = setting;
}

void sp_advice_free(struct sp_advice *advice)
{
    sp_array_free(&advice->moves);
    sp_names_free(&advice->texts);
    *advice = (struct sp_advice){0};
}

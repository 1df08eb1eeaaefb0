#include "core/base/text.h"

#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

static locale_t plain_locale;

static void create_locale(void)
{
    plain_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
}

locale_t sp_locale_enter(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, create_locale);
    return uselocale(plain_locale);
}

void sp_locale_leave(locale_t previous)
{
    uselocale(previous);
}

/* The length of the character that starts the text, or 0 for a stray byte. */
static size_t decode(const char *text, wchar_t *character)
{
    size_t length = mbrtowc(character, text, strnlen(text, 4), &(mbstate_t){0});
    return length <= 4 && *character <= 0x10ffff ? length : 0;
}

static bool is_control(wchar_t character)
{
    return character < 0x20 || (character >= 0x7f && character < 0xa0);
}

/* With no `also`, only stray bytes are escaped. */
static void escape(char *out, size_t size, const char *text, const char *also)
{
    locale_t locale = sp_locale_enter();
    size_t used = 0;
    while (*text) {
        wchar_t character = 0;
        size_t length = decode(text, &character);
        char piece[SP_ESCAPE_GROWTH + 1] = "";
        if (length && !(also && (is_control(character) || strchr(also, *text)))) {
            memcpy(piece, text, length);
            text += length;
        } else if (strchr("\n\t\\", *text)) {
            snprintf(piece, sizeof piece, "\\%c", *text == '\n' ? 'n' : *text == '\t' ? 't' : '\\');
            text++;
        } else {
            snprintf(piece, sizeof piece, "\\x%02x", (unsigned char)*text++);
        }
        size_t piece_length = strlen(piece);
        if (used + piece_length >= size)
            break;
        memcpy(out + used, piece, piece_length);
        used += piece_length;
    }
    out[used] = '\0';
    sp_locale_leave(locale);
}

void sp_text_escape(char *out, size_t size, const char *text, const char *also)
{
    escape(out, size, text, also);
}

char *sp_text_escaped(const char *text, const char *also)
{
    size_t size = SP_ESCAPE_GROWTH * strlen(text) + 1;
    char *out = malloc(size);
    if (out)
        escape(out, size, text, also);
    return out;
}

char *sp_text_valid(const char *text)
{
    return sp_text_escaped(text, NULL);
}

size_t sp_text_width(const char *text)
{
    locale_t locale = sp_locale_enter();
    size_t width = 0;
    while (*text) {
        wchar_t character = 0;
        size_t length = decode(text, &character);
        int columns = length ? wcwidth(character) : 1;
        width += columns < 0 ? 1 : (size_t)columns;
        text += length ? length : 1;
    }
    sp_locale_leave(locale);
    return width;
}

char *sp_text_shell_word(const char *text)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:@%=";
    if (*text && !text[strspn(text, plain)])
        return strdup(text);
    char *word = malloc(4 * strlen(text) + 3);
    if (!word)
        return NULL;
    char *end = stpcpy(word, "'");
    for (; *text; text++)
        end = stpcpy(end, *text == '\'' ? "'\\''" : (char[]){*text, '\0'});
    stpcpy(end, "'");
    return word;
}

char *sp_text_vformat(const char *format, va_list arguments)
{
    locale_t locale = sp_locale_enter();
    char *text;
    int length = vasprintf(&text, format, arguments);
    sp_locale_leave(locale);
    return length < 0 ? NULL : text;
}

char *sp_text_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = sp_text_vformat(format, arguments);
    va_end(arguments);
    return text;
}

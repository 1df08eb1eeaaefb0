/* Users' text made safe to show, and numbers that read the same in every locale. */
#ifndef SP_CORE_BASE_TEXT_H
#define SP_CORE_BASE_TEXT_H

#include "core/base/message.h"

#include <locale.h>
#include <stdarg.h>
#include <stddef.h>

/*
 * Switches this thread to UTF-8 with a decimal point, whatever locale the program has set. Everything that
 * prints or parses a fraction runs between these two calls.
 */
locale_t sp_locale_enter(void);
void sp_locale_leave(locale_t previous);

/* Escaping makes a text at most this many times as long. */
#define SP_ESCAPE_GROWTH 4

/*
 * Copies `text` as one line of valid UTF-8. Control characters and stray bytes become \n, \t or \xNN, and so
 * does each character in `also`; with a backslash in `also`, distinct texts stay distinct. A text that does
 * not fit is cut between characters.
 */
void sp_text_escape(char *out, size_t size, const char *text, const char *also);

/* The same into new memory, or NULL without memory. */
char *sp_text_escaped(const char *text, const char *also);

/* A copy that is valid UTF-8, with stray bytes as \xNN and nothing else changed. NULL without memory. */
char *sp_text_valid(const char *text);

/* The columns that valid UTF-8 takes on a terminal. */
size_t sp_text_width(const char *text);

/* The text as one word of a shell command, quoted only if it must be. NULL without memory. */
char *sp_text_shell_word(const char *text);

/* printf into new memory, with a decimal point. NULL without memory. */
char *sp_text_format(const char *format, ...) SP_PRINTF(1);
char *sp_text_vformat(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

#endif

#include "core/base/message.h"

#include "core/base/guard.h"
#include "core/base/names.h"
#include "core/base/signals.h"
#include "core/base/text.h"

#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>

enum {
    MESSAGE_SIZE = 2048,
    MAX_WARNINGS = 100
};

static void print(const char *text)
{
    char shown[SP_ESCAPE_GROWTH * MESSAGE_SIZE];
    sp_text_escape(shown, sizeof shown, text, "");
    sigset_t mask = sp_write_signals_hold();
    fprintf(stderr, "starprof: %s\n", shown);
    sp_write_signals_release(&mask);
}

void sp_message(const char *format, ...)
{
    SP_GUARD_BLOCK;
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    print(text);
}

void sp_warn_once(const char *format, ...)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct sp_names printed;
    static unsigned count;

    SP_GUARD_BLOCK;
    char text[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    pthread_mutex_lock(&lock);
    if (count <= MAX_WARNINGS && sp_names_find(&printed, text) == SP_NONE) {
        sp_names_intern(&printed, text);
        print(++count <= MAX_WARNINGS ? text : "further warnings are not shown");
    }
    pthread_mutex_unlock(&lock);
}

void sp_error_set(struct sp_error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error->text, sizeof error->text, format, arguments);
    va_end(arguments);
}

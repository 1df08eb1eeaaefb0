#include "tool/cli/terminal.h"

#include "core/base/clock.h"
#include "tool/cli/cli.h"

#include <pthread.h>
#include <signal.h>
#include <string.h>
#include <unistd.h>

static bool is_terminal(FILE *stream)
{
    const char *kind = getenv("TERM");
    return isatty(fileno(stream)) && !(kind && strcmp(kind, "dumb") == 0);
}

struct sp_style sp_heading_style(FILE *stream)
{
    const char *no_colour = getenv("NO_COLOR");
    if (!is_terminal(stream) || (no_colour && *no_colour))
        return (struct sp_style){"", ""};
    return (struct sp_style){"\033[1;36m", "\033[0m"};
}

/* In UTF-8, this byte and one below 0xa0 are a control character too. */
#define LATIN_LEAD 0xc2

struct filter {
    FILE *terminal;
    bool holds_lead; /* a write may end inside a character */
};

/* JSON leaves the controls from DEL on as they are, so those get an escape that keeps it valid. */
static void show_byte(struct filter *filter, unsigned char byte)
{
    bool is_upper_control = byte == 0x7f || (filter->holds_lead && byte >= 0x80 && byte < 0xa0);
    if (filter->holds_lead && !is_upper_control)
        putc(LATIN_LEAD, filter->terminal);
    filter->holds_lead = byte == LATIN_LEAD;
    if (is_upper_control)
        fprintf(filter->terminal, "\\u%04x", byte);
    else if (byte < ' ' && byte != '\n' && byte != '\t')
        fprintf(filter->terminal, "\\x%02x", byte);
    else if (!filter->holds_lead)
        putc(byte, filter->terminal);
}

static ssize_t show_bytes(void *cookie, const char *bytes, size_t length)
{
    struct filter *filter = cookie;
    for (size_t i = 0; i < length; i++)
        show_byte(filter, (unsigned char)bytes[i]);
    return ferror(filter->terminal) ? 0 : (ssize_t)length;
}

int sp_write_as_text(FILE *stream, int (*write)(FILE *stream, const void *what), const void *what)
{
    if (!isatty(fileno(stream)))
        return write(stream, what);
    struct filter filter = {.terminal = stream};
    FILE *filtered = fopencookie(&filter, "w", (cookie_io_functions_t){.write = show_bytes});
    if (!filtered)
        return -errno;
    int status = write(filtered, what);
    if (fclose(filtered) != 0 && !status)
        status = -errno;
    return status;
}

/* A thread draws it, so that the work, which may be another program's, need not call back. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t ended;
    pthread_t thread;
    const char *label; /* NULL while there is no thread */
} progress = {.lock = PTHREAD_MUTEX_INITIALIZER, .ended = PTHREAD_COND_INITIALIZER};

static void *draw_progress(void *unused)
{
    int64_t start = sp_clock_ns();
    int width = 0;
    pthread_mutex_lock(&progress.lock);
    for (unsigned tick = 0; progress.label; tick++) {
        double elapsed = sp_seconds(sp_clock_ns() - start);
        if (elapsed >= 0.5) {
            char line[80];
            int length =
                snprintf(line, sizeof line, "%c %s, %.0f s", "|/-\\"[tick % 4], progress.label, elapsed);
            width = length > width ? length : width;
            fprintf(stderr, "\r%-*s", width, line);
        }
        struct timespec next;
        clock_gettime(CLOCK_REALTIME, &next);
        int64_t ns = sp_timespec_ns(next) + 125000000;
        next = (struct timespec){ns / 1000000000, ns % 1000000000};
        pthread_cond_timedwait(&progress.ended, &progress.lock, &next);
    }
    pthread_mutex_unlock(&progress.lock);
    if (width)
        fprintf(stderr, "\r%*s\r", width, "");
    return unused;
}

void sp_progress_begin(const char *label)
{
    if (!is_terminal(stderr))
        return;
    /* The thread inherits the mask, and so leaves every signal to the main one. */
    sigset_t all, mask;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask);
    pthread_mutex_lock(&progress.lock);
    if (progress.label || pthread_create(&progress.thread, NULL, draw_progress, NULL) == 0)
        progress.label = label;
    pthread_mutex_unlock(&progress.lock);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void sp_progress_end(void)
{
    pthread_mutex_lock(&progress.lock);
    bool running = progress.label;
    progress.label = NULL;
    pthread_cond_signal(&progress.ended);
    pthread_mutex_unlock(&progress.lock);
    if (running)
        pthread_join(progress.thread, NULL);
}

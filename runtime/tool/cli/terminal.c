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

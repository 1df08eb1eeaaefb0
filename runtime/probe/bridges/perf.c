/* Linux perf: windows enable and disable its events, through the FIFOs of its --control option. */
#include "core/base/choices.h"
#include "core/base/clock.h"
#include "core/base/descriptor.h"
#include "probe/bridges/built.h"
#include "probe/bridges/tool.h"

#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define VARIABLE "STARPROF_PERF_CONTROL"

enum {
    ANSWER_SECONDS = 10
};

static struct fifo {
    int descriptor;
    struct stat file;
} commands = {.descriptor = -1}, answers = {.descriptor = -1};

static bool is_open(const struct fifo *fifo)
{
    return sp_descriptor_is_of(fifo->descriptor, &fifo->file);
}

static void close_fifo(struct fifo *fifo)
{
    if (is_open(fifo))
        close(fifo->descriptor);
    fifo->descriptor = -1;
}

static void close_perf(void)
{
    close_fifo(&commands);
    close_fifo(&answers);
}

/*
 * Gives 0 or a negative errno. The descriptor also reads, so that a write after perf has gone
 * raises no SIGPIPE in the program.
 */
static int open_fifo(struct fifo *fifo, const char *name, bool is_descriptor, struct sp_error *error)
{
    char descriptor_path[64];
    snprintf(descriptor_path, sizeof descriptor_path, "/proc/self/fd/%s", name);
    const char *path = is_descriptor ? descriptor_path : name;

    if (stat(path, &fifo->file) || !S_ISFIFO(fifo->file.st_mode))
        return sp_fail(error, -EINVAL, VARIABLE " names \"%s\", which is no FIFO: make it with mkfifo", name);
    int probe = open(path, O_WRONLY | O_NONBLOCK | O_CLOEXEC);
    if (probe < 0 && errno == ENXIO)
        return sp_fail(error, -ENXIO, "no perf has \"%s\" open: give " VARIABLE "'s value to its --control",
                       name);
    if (probe >= 0)
        close(probe);
    int first = open(path, O_RDWR | O_NONBLOCK | O_CLOEXEC);
    fifo->descriptor = first < 0 ? -errno : sp_descriptor_move_away(first);
    if (fifo->descriptor < 0)
        return sp_fail(error, -EIO, "cannot open \"%s\": %s", name, strerror(-fifo->descriptor));
    return 0;
}

static int open_perf(struct sp_error *error)
{
    const char *value = getenv(VARIABLE);
    char *copy = value ? strdup(value) : NULL, *rest = copy;
    char *first = sp_list_next(&rest), *second = sp_list_next(&rest);
    bool descriptors = first && strncasecmp(first, "fd:", 3) == 0;
    int status = 0;
    if (!first || sp_list_next(&rest) || (!descriptors && strncasecmp(first, "fifo:", 5) != 0))
        status = sp_fail(error, -EINVAL,
                         "it needs " VARIABLE "=fifo:CONTROL,ANSWER and a run under '%s record --delay=-1 "
                         "--control=$" VARIABLE "'",
                         SP_PERF);
    else if (open_fifo(&commands, strchr(first, ':') + 1, descriptors, error) ||
             (second && open_fifo(&answers, second, descriptors, error)))
        status = -ENXIO;
    if (status)
        close_perf();
    free(copy);
    return status;
}

/* perf answers "ack\n" and a null byte. Several ranks may share the FIFO, so each takes only one answer. */
static bool await_answer(void)
{
    int64_t deadline = sp_clock_ns() + ANSWER_SECONDS * (int64_t)1000000000;
    char answer[sizeof "ack\n"];
    while (read(answers.descriptor, answer, sizeof answer) <= 0) {
        if (sp_clock_ns() > deadline)
            return false;
        poll(&(struct pollfd){.fd = answers.descriptor, .events = POLLIN}, 1, 100);
    }
    return true;
}

static void tell(const char *command)
{
    if (commands.descriptor < 0)
        return;
    bool expects_answer = answers.descriptor >= 0;
    if (!is_open(&commands) || (expects_answer && !is_open(&answers))) {
        sp_warn_once(
            "the perf bridge is off: the program has closed its FIFO; close descriptors before starpu_init");
        close_perf();
    } else if (write(commands.descriptor, command, strlen(command)) < 0 ||
               (expects_answer && !await_answer())) {
        sp_warn_once("the perf bridge is off: perf does not answer; " VARIABLE
                     " must have the value of its --control");
        close_perf();
    }
}

static void start(void)
{
    tell("enable\n");
}

static void stop(void)
{
    tell("disable\n");
}

const struct sp_bridge sp_bridge_perf = {
    .open = open_perf, .start = start, .stop = stop, .close = close_perf};

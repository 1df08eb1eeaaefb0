#include "tool/sampling/sampler.h"

#include "config.h"
#include "tool/sampling/watch.h"

#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#if SP_HAVE_SAMPLING

/* It answers with an error, whose text is empty if it is ready, and works until the socket is closed. */
static _Noreturn void become_sampler(pid_t parent, const char *path, int socket)
{
    /* A signal that ends the program, sent to its whole group, must not cost its last samples. */
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    prctl(PR_SET_NAME, "starprof-sample");
    struct sp_error error = {""};
    FILE *announcements = fopen(path, "re");
    struct sp_events *events = announcements ? sp_events_open(parent, &error) : NULL;
    if (!announcements)
        sp_error_set(&error, "%s cannot be read (%s); set TMPDIR to a writable folder", path,
                     strerror(errno));
    send(socket, &error, sizeof error, MSG_NOSIGNAL);
    if (events && sp_watch(events, announcements, socket))
        sp_message("there is not enough memory for more samples; the program goes on without them");
    sp_events_close(events);
    _exit(0);
}

int sp_sampler_start(struct sp_sampler *sampler, const char *announcements, struct sp_error *error)
{
    int ends[2] = {-1, -1};
    pid_t parent = getpid(),
          process = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) ? -1 : fork();
    sp_error_set(error, "the sampler does not start (%s); raise ulimit -u and -n",
                 strerror(process < 0 ? errno : ESRCH));
    close(ends[process == 0 ? 0 : 1]);
    if (process == 0)
        become_sampler(parent, announcements, ends[1]);
    *sampler = (struct sp_sampler){process < 0 ? 0 : process, ends[0]};
    if (process < 0)
        close(ends[0]);
    else if (TEMP_FAILURE_RETRY(read(ends[0], error, sizeof *error)) == sizeof *error && !*error->text)
        return 0;
    sp_sampler_stop(sampler);
    return -EPERM;
}

#else

int sp_sampler_start(struct sp_sampler *sampler, const char *announcements, struct sp_error *error)
{
    (void)announcements;
    *sampler = (struct sp_sampler){0};
    return sp_fail(
        error, -ENOTSUP,
        "this starprof was built without elfutils; install it (Debian: libdw-dev), and build again");
}

#endif

void sp_sampler_stop(struct sp_sampler *sampler)
{
    if (!sampler->process)
        return;
    int status = 0;
    shutdown(sampler->socket, SHUT_RDWR);
    close(sampler->socket);
    TEMP_FAILURE_RETRY(waitpid(sampler->process, &status, 0));
    if (WIFSIGNALED(status))
        sp_message("the sampler ended early (%s), so later samples are missing", strsignal(WTERMSIG(status)));
    sampler->process = 0;
}

#include "tool/cli/witness.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    GRACE_NS = 50000000, /* a batch system signals a job's processes one after another */
    PATIENCE_MS = 5000
};

static _Noreturn void answer_about_signals(int socket)
{
    sigset_t signals;
    sigfillset(&signals);
    sigprocmask(SIG_SETMASK, &signals, NULL);
    /* `pkill starprof` does not reach the program, so it must not reach the witness. */
    prctl(PR_SET_NAME, "signal-witness");
    memset(program_invocation_name, '-', strlen(program_invocation_name));

    for (siginfo_t asked, got; read(socket, &asked, sizeof asked) == sizeof asked;) {
        sigemptyset(&signals);
        sigaddset(&signals, asked.si_signo);
        bool saw = sigtimedwait(&signals, &got, &(struct timespec){.tv_nsec = GRACE_NS}) > 0 &&
                   got.si_pid == asked.si_pid;
        send(socket, &saw, sizeof saw, MSG_NOSIGNAL);
    }
    _exit(0);
}

struct sp_witness sp_witness_start(void)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return (struct sp_witness){0};
    pid_t process = fork();
    close(ends[process == 0 ? 0 : 1]);
    if (process == 0)
        answer_about_signals(ends[1]);
    if (process > 0)
        return (struct sp_witness){process, ends[0]};
    close(ends[0]);
    return (struct sp_witness){0};
}

bool sp_witness_saw(struct sp_witness *witness, const siginfo_t *signal)
{
    bool saw = false;
    if (witness->process && (send(witness->socket, signal, sizeof *signal, MSG_NOSIGNAL) < 0 ||
                             poll(&(struct pollfd){witness->socket, POLLIN, 0}, 1, PATIENCE_MS) <= 0 ||
                             read(witness->socket, &saw, sizeof saw) <= 0))
        sp_witness_stop(witness);
    return saw;
}

void sp_witness_stop(struct sp_witness *witness)
{
    if (!witness->process)
        return;
    close(witness->socket);
    kill(witness->process, SIGKILL);
    waitpid(witness->process, NULL, 0);
    witness->process = 0;
}

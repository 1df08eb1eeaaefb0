#include "tool/cli/process.h"

#include "config.h"
#include "core/base/array.h"
#include "core/base/clock.h"
#include "core/base/text.h"
#include "tool/cli/descendants.h"
#include "tool/cli/witness.h"

#include <fcntl.h>
#include <libgen.h>
#include <math.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct launch {
    char *const *words;
    const char *folder, *log;
    pid_t parent;
    int error_pipe; /* closes on exec, or else carries its errno */
    sigset_t mask;  /* as this process found them, for the program to inherit */
    struct sigaction on_child;
};

static volatile sig_atomic_t stop_request;
static sigset_t stop_signals;

static void note_signal(int number)
{
    if (sigismember(&stop_signals, number) == 1)
        stop_request = number;
}

void sp_process_defer_stopping(void)
{
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
    for (size_t i = 0; i < SP_LENGTH(numbers); i++) {
        struct sigaction former;
        if (sigaction(numbers[i], NULL, &former) != 0 || former.sa_handler == SIG_IGN)
            continue;
        sigaddset(&stop_signals, numbers[i]);
        sigaction(numbers[i], &(struct sigaction){.sa_handler = note_signal, .sa_flags = SA_RESTART}, NULL);
    }
}

int sp_process_stop_request(void)
{
    return stop_request;
}

static bool redirect(const char *log)
{
    int file = open(log, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
    return file >= 0 && dup2(file, STDOUT_FILENO) >= 0 && dup2(file, STDERR_FILENO) >= 0;
}

static _Noreturn void become_program(const struct launch *launch)
{
    /* SIGKILL is the one signal that cannot be passed on. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != launch->parent)
        _exit(127);
    sigaction(SIGCHLD, &launch->on_child, NULL);
    sigprocmask(SIG_SETMASK, &launch->mask, NULL);
    if ((!launch->log || redirect(launch->log)) && (!launch->folder || chdir(launch->folder) == 0))
        execvp(launch->words[0], launch->words);
    int cause = errno;
    _exit(write(launch->error_pipe, &cause, sizeof cause) > 0 ? 127 : 126);
}

/* The terminal signals the whole foreground group itself; only its hang-up goes to the session's leader. */
static bool is_to_pass_on(const siginfo_t *signal, pid_t child)
{
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_signo != SIGCHLD && signal->si_pid != child;
}

static bool has_reached(pid_t child, struct sp_witness *witness, const siginfo_t *signal)
{
    if (signal->si_code != SI_USER || !sp_witness_saw(witness, signal) || getpgid(child) != getpgrp())
        return false;
    /* timeout(1) signals this process and then its group: one request, which the program has. */
    sigset_t same;
    sigemptyset(&same);
    sigaddset(&same, signal->si_signo);
    siginfo_t second;
    if (sigtimedwait(&same, &second, &(struct timespec){0}) > 0)
        sp_witness_saw(witness, &second);
    return true;
}

static int wait_for(pid_t child, const sigset_t *signals, int64_t begun, struct sp_process_time *time)
{
    const double longest_wait = 3600;
    struct sp_witness witness = sp_witness_start();
    int status = W_EXITCODE(0, SIGKILL);
    pid_t ended;
    while (!(ended = waitpid(child, &status, WNOHANG))) {
        double left = time->limit > 0 ? time->limit - sp_seconds(sp_clock_ns() - begun) : longest_wait;
        time->overran = left <= 0;
        if (time->overran)
            break;
        left = fmin(left, longest_wait);
        struct timespec patience = {(time_t)left, (long)(fmod(left, 1) * 1e9)};
        siginfo_t signal;
        if (sigtimedwait(signals, &signal, &patience) <= 0)
            continue;
        note_signal(signal.si_signo);
        if (is_to_pass_on(&signal, child) && !has_reached(child, &witness, &signal))
            kill(child, signal.si_signo);
    }
    if (ended < 0)
        status = -errno;
    time->elapsed = sp_seconds(sp_clock_ns() - begun);
    sp_witness_stop(&witness);
    if (time->limit > 0 && status)
        sp_descendants_end();
    return status;
}

static int run(char *const *words, const char *folder, const char *log, struct sp_process_time *time)
{
    /* Job control keeps stopping this process along with the program. */
    static const int kept[] = {SIGTSTP, SIGTTIN, SIGTTOU};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < SP_LENGTH(kept); i++)
        sigdelset(&signals, kept[i]);

    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return -errno;
    struct launch launch = {
        .words = words, .folder = folder, .log = log, .parent = getpid(), .error_pipe = ends[1]};
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &launch.on_child);
    pthread_sigmask(SIG_BLOCK, &signals, &launch.mask);
    int64_t begun = sp_clock_ns();
    pid_t child = fork();
    if (child == 0)
        become_program(&launch);
    int status = child < 0 ? -errno : wait_for(child, &signals, begun, time), cause;
    close(ends[1]);
    if (read(ends[0], &cause, sizeof cause) == sizeof cause)
        status = -cause;
    close(ends[0]);
    /* What was sent to the whole group, and ended the program first, must not end this process unheard. */
    for (int number; (number = sigtimedwait(&signals, NULL, &(struct timespec){0})) > 0;)
        note_signal(number);
    pthread_sigmask(SIG_SETMASK, &launch.mask, NULL);
    return status;
}

int sp_process_run(char *const *words, const char *folder, const char *log)
{
    return run(words, folder, log, &(struct sp_process_time){0});
}

int sp_process_run_timed(char *const *words, const char *log, struct sp_process_time *time)
{
    if (time->limit > 0)
        sp_descendants_adopt();
    return run(words, NULL, log, time);
}

int sp_process_end_like(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return WEXITSTATUS(wait_status);
    int number = WTERMSIG(wait_status);
    /* A core of this process would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return 128 + number;
}

char *sp_installed_file(const char *relative_path)
{
    char *command = realpath("/proc/self/exe", NULL);
    char *path = command ? sp_text_format("%s/%s", dirname(command), relative_path) : NULL;
    char *found = path ? realpath(path, NULL) : NULL;
    free(path);
    free(command);
    return found;
}

char *sp_installed_library(const char *name)
{
    char *relative_path = sp_text_format(SP_BIN_TO_LIB "/lib%s.so." SP_SOVERSION, name);
    char *path = relative_path ? sp_installed_file(relative_path) : NULL;
    free(relative_path);
    return path;
}

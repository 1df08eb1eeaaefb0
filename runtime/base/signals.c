#include "base/signals.h"

#include "base/array.h"

static const int write_signals[] = {SIGPIPE, SIGXFSZ};

/* Those that `blocked` lacks: one that the program blocks itself may be pending for it. */
static sigset_t signals_to_hold(const sigset_t *blocked)
{
    sigset_t held;
    sigemptyset(&held);
    for (size_t i = 0; i < SP_LENGTH(write_signals); i++)
        if (!blocked || !sigismember(blocked, write_signals[i]))
            sigaddset(&held, write_signals[i]);
    return held;
}

sigset_t sp_write_signals_hold(void)
{
    sigset_t held = signals_to_hold(NULL), previous;
    pthread_sigmask(SIG_BLOCK, &held, &previous);
    return previous;
}

void sp_write_signals_release(const sigset_t *previous)
{
    int saved_errno = errno;
    sigset_t held = signals_to_hold(previous);
    while (sigtimedwait(&held, NULL, &(struct timespec){0}) > 0)
        continue;
    pthread_sigmask(SIG_SETMASK, previous, NULL);
    errno = saved_errno;
}

#include "core/base/signals.h"

#include "core/base/array.h"
#include "core/base/guard.h"

#include <unwind.h>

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

int sp_start_quiet_thread(pthread_t *thread, void *(*run)(void *), const char *name)
{
    SP_GUARD_BLOCK; /* a new thread inherits the floating-point traps */
    sigset_t all, previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    int status = -pthread_create(thread, NULL, run, NULL);
    if (!status)
        pthread_setname_np(*thread, name);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return status;
}

/* Only a frame that a signal interrupted stands before an instruction, and not behind a call. */
static _Unwind_Reason_Code find_interrupted_frame(struct _Unwind_Context *frame, void *is_interrupted)
{
    _Unwind_GetIPInfo(frame, is_interrupted);
    return *(int *)is_interrupted ? _URC_END_OF_STACK : _URC_NO_REASON;
}

bool sp_is_in_signal_handler(void)
{
    int is_interrupted = 0;
    _Unwind_Backtrace(find_interrupted_frame, &is_interrupted);
    return is_interrupted;
}

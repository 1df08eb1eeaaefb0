#include "core/base/guard.h"

#include <errno.h>
#include <pthread.h>

struct sp_guard sp_guard_enter(void)
{
    struct sp_guard guard = {.error_number = errno};
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &guard.cancel_state);
    fegetenv(&guard.floating_point);
    fesetenv(FE_DFL_ENV);
    return guard;
}

void sp_guard_leave(const struct sp_guard *guard)
{
    fesetenv(&guard->floating_point);
    errno = guard->error_number;
    pthread_setcancelstate(guard->cancel_state, NULL);
}

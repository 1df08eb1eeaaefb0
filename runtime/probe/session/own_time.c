#include "probe/session/own_time.h"

#include "core/base/clock.h"

static int64_t counted, running_since;
static int pause_depth;

static int64_t read_stopwatch(void)
{
    return counted + (pause_depth || !running_since ? 0 : sp_clock_ns() - running_since);
}

void sp_own_time_restart(void)
{
    counted = 0;
    running_since = sp_clock_ns();
}

double sp_own_time_seconds(void)
{
    return sp_seconds(read_stopwatch());
}

void sp_own_time_pause(bool pauses)
{
    counted = read_stopwatch();
    running_since = sp_clock_ns();
    pause_depth += pauses ? 1 : -1;
}

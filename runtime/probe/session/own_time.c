#include "probe/session/own_time.h"

#include "core/base/clock.h"
#include "core/base/stand_in.h"

#include <math.h>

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

/* Only libstarprof_mpi sees MPI start and end, which takes tenths of a second. */
static bool has_mpi_run_unseen(void)
{
    int (*is_initialised)(int *) = sp_global_symbol("PMPI_Initialized");
    int answer = 0;
    return is_initialised && !sp_global_symbol("starprof_mpi_start") && is_initialised(&answer) == 0 &&
           answer;
}

double sp_own_time_seconds(void)
{
    return has_mpi_run_unseen() ? NAN : sp_seconds(read_stopwatch());
}

void sp_own_time_pause(bool pauses)
{
    counted = read_stopwatch();
    running_since = sp_clock_ns();
    pause_depth += pauses ? 1 : -1;
}

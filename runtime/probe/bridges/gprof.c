/* gprof: in a program built with -pg, the C library samples and counts calls only inside windows. */
#include "probe/bridges/built.h"
#include "probe/bridges/tool.h"

#include <signal.h>
#include <string.h>
#include <sys/time.h>
#include <time.h>

/* glibc exports this, but declares it in no header. */
void moncontrol(int on);

static bool paused_at_load;

/* The start-up code that -pg links is what sets this timer. */
static bool is_sampling(void)
{
    struct itimerval timer;
    return getitimer(ITIMER_PROF, &timer) == 0 && timerisset(&timer.it_interval);
}

static void drop_sample(int signal_number)
{
    (void)signal_number;
}

static void start(void)
{
    moncontrol(1);
}

/*
 * moncontrol(0) takes the histogram away from a handler that another thread may be running, and gives
 * SIGPROF back its earlier action, which by default kills. So the timer stops first, samples under way get a
 * moment to land, and the action that later calls go back to is a harmless one.
 */
static void stop(void)
{
    if (!is_sampling())
        return;
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    nanosleep(&(struct timespec){.tv_nsec = 1000000}, NULL);
    moncontrol(0);
    sigaction(SIGPROF, &(struct sigaction){.sa_handler = drop_sample, .sa_flags = SA_RESTART}, NULL);
}

/* The other tools can be told to start paused. gprof would sample all that precedes starprof's first call. */
__attribute__((constructor)) static void pause_at_load(void)
{
    if (!getenv("STARPROF_BRIDGES") || !is_sampling() || !sp_bridge_is_chosen(&sp_bridge_gprof))
        return;
    const char *mode = getenv("STARPROF_MODE");
    paused_at_load = !mode || !strcasestr(mode, "off");
    if (paused_at_load)
        stop();
}

static int open_gprof(struct sp_error *error)
{
    if (!paused_at_load && !is_sampling())
        return sp_fail(error, -ENOENT, "the program writes nothing for %s: compile and link it with -pg",
                       SP_GPROF);
    return 0;
}

const struct sp_bridge sp_bridge_gprof = {.open = open_gprof, .start = start, .stop = stop};

/* A linked program that minds the state of its process, and fails where a call of starprof's changes it. */
#include "../core/support.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <locale.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <starprof.h>
#include <starprof/chameleon.h>
#include <starpu.h>
#include <string.h>
#include <unistd.h>

enum {
    USUAL_TRAPS = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW, /* StarPU raises the other two itself */
    LOW_DESCRIPTORS = 40
};

static bool is_open(int descriptor)
{
    return fcntl(descriptor, F_GETFD) >= 0;
}

/* Not one that another thread has open for a moment. */
static bool stays_open(int descriptor)
{
    for (int look = 0; look < 1000 && is_open(descriptor); look++)
        usleep(1000);
    return is_open(descriptor);
}

static bool was_open[LOW_DESCRIPTORS];

static void put_descriptors(FILE *out)
{
    for (int descriptor = 0; descriptor < LOW_DESCRIPTORS; descriptor++) {
        was_open[descriptor] = was_open[descriptor] ? is_open(descriptor) : stays_open(descriptor);
        if (was_open[descriptor])
            fprintf(out, "descriptor %d\n", descriptor);
    }
}

/* Only a hash, since a failing test shows its output. */
static void put_environment(FILE *out)
{
    uint32_t hash = 0;
    for (char **entry = environ; *entry; entry++)
        if (strncmp(*entry, "STARPROF_MODE=", strlen("STARPROF_MODE=")) != 0)
            hash += starpu_hash_crc32c_string(*entry, 0);
    fprintf(out, "environment %x\n", hash);
}

static void put_signals(FILE *out)
{
    sigset_t blocked;
    sigset_t pending;
    CHECK(pthread_sigmask(SIG_BLOCK, NULL, &blocked) == 0 && sigpending(&pending) == 0);
    for (int number = 1; number < 32; number++) {
        struct sigaction action;
        CHECK(sigaction(number, NULL, &action) == 0);
        fprintf(out, "signal %d: default %d, ignored %d, blocked %d, pending %d\n", number,
                action.sa_handler == SIG_DFL, action.sa_handler == SIG_IGN, sigismember(&blocked, number),
                sigismember(&pending, number));
    }
}

/* What must be as in a run without starprof. */
static void put_state(const char *when)
{
    const char *loader_error = dlerror();
    printf("%s: flags %x, traps %x, rounding %x, dlerror %s\n", when, fetestexcept(USUAL_TRAPS),
           fegetexcept(), fegetround(), loader_error ? loader_error : "none");
    int cancel_state;
    CHECK(pthread_setcancelstate(PTHREAD_CANCEL_ENABLE, &cancel_state) == 0);
    cpu_set_t cpus;
    CHECK(sched_getaffinity(0, sizeof cpus, &cpus) == 0);
    printf("cancel %d, cpus %d, locale %s %d\n", cancel_state, CPU_COUNT(&cpus), setlocale(LC_ALL, NULL),
           uselocale((locale_t)0) == LC_GLOBAL_LOCALE);
    put_environment(stdout);
    put_signals(stdout);
    put_descriptors(stdout);
}

static void be_strict(void)
{
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    feenableexcept(FE_ALL_EXCEPT);
    errno = EDOM;
}

static bool is_still_strict(void)
{
    bool same = errno == EDOM && !fetestexcept(FE_ALL_EXCEPT) && fegetround() == FE_UPWARD;
    fedisableexcept(FE_ALL_EXCEPT & ~USUAL_TRAPS);
    fesetround(FE_TONEAREST);
    return same;
}

#define STRICTLY(call) (be_strict(), (void)(call), CHECK(is_still_strict()))

static void *leave_region_open(void *unused)
{
    STRICTLY(starprof_begin("left open"));
    STRICTLY(starprof_phase("last"));
    be_strict();
    return unused;
}

static void make_every_call(void)
{
    FILE *reports = fopen("/dev/null", "w");
    CHECK(reports && fputs("a first write sets errno", reports) >= 0);
    STRICTLY(starprof_enabled());
    STRICTLY(starprof_time());
    STRICTLY(starprof_start());
    STRICTLY(starprof_flush(reports));
    STRICTLY(starprof_reset());
    STRICTLY(starprof_group("work", "all"));
    for (unsigned long step = 0; step < 3; step++) {
        STRICTLY(starprof_iteration_push(step));
        STRICTLY(starprof_phase("stepping"));
        STRICTLY(starprof_begin("work"));
        STRICTLY(starprof_end_work("work", 0.1, "bytes"));
        STRICTLY(starprof_resume_handle(starprof_handle("work")));
        STRICTLY(starprof_end_work_handle(starprof_handle("work"), NAN, "bytes"));
        STRICTLY(starprof_count_decision(STARPROF_DECISION_PRUNED));
        STRICTLY(starprof_iteration_pop());
    }
    STRICTLY(starprof_end("never begun"));
    run_threads(2, leave_region_open, NULL);
    STRICTLY(starprof_stop());
    STRICTLY(starprof_start());
    STRICTLY(starprof_report(reports));
    STRICTLY(RUNTIME_profiling_display_efficiency());
    STRICTLY(RUNTIME_kernelprofile_display());
    fclose(reports);
}

static void look_at_start(void)
{
    CHECK(fetestexcept(FE_ALL_EXCEPT) == 0);
    for (int descriptor = 0; descriptor < LOW_DESCRIPTORS; descriptor++)
        was_open[descriptor] = is_open(descriptor);
    put_state("start");
    feenableexcept(USUAL_TRAPS);
}

static void without_starpu(void)
{
    look_at_start();
    make_every_call();
    put_state("end");
    be_strict();
}

static void run_tasks(void)
{
    static struct starpu_codelet codelet = CODELET("work", spinning_kernel);
    start_starpu();
    submit(&codelet, 50, 100);
    CHECK(starpu_task_wait_for_all() == 0);
}

static void with_calls(void)
{
    look_at_start();
    run_tasks();
    put_state("running");
    make_every_call();
    put_state("called");
    stop_starpu();
    put_state("end");
}

/* It gets its report at shutdown. The pause lets starprof's own threads work. */
static void without_calls(void)
{
    look_at_start();
    run_tasks();
    put_state("running");
    nap(1e-3 * (double)scenario_size(0));
    stop_starpu();
    put_state("end");
    be_strict();
}

static void leave(int signal)
{
    (void)signal;
    exit(3); // NOLINT(bugprone-signal-handler): as users' programs do
}

/* The signal comes while the thread is, most likely, inside a call of starprof's. */
static void exit_among_regions(void)
{
    run_tasks();
    starprof_begin("spinning");
    starprof_end("spinning");
    signal(SIGALRM, leave);
    ualarm(5000, 0);
    for (;;) {
        starprof_begin("spinning");
        starprof_end("spinning");
    }
}

SCENARIOS(SCENARIO(without_starpu), SCENARIO(with_calls), SCENARIO(without_calls),
          SCENARIO(exit_among_regions))

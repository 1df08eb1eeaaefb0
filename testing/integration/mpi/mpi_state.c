/*
 * A ring that traps every floating-point exception but FE_INEXACT, and checks after each step that its
 * floating-point state, errno and signal mask are still its own. It passes without starprof too.
 */
#include "words.h"

#include <errno.h>
#include <fenv.h>
#include <signal.h>
#include <starprof/mpi.h>

static const int traps = FE_ALL_EXCEPT & ~FE_INEXACT;
static int enabled_traps; /* some processors have none */

static void set_state(void)
{
    feclearexcept(FE_ALL_EXCEPT);
    fesetround(FE_UPWARD);
    feenableexcept(traps);
    enabled_traps = fegetexcept();
    errno = EDOM;
}

/* MPI and StarPU may themselves round, and set errno. */
static void check_state(void)
{
    EXPECT(fegetround() == FE_UPWARD && fegetexcept() == enabled_traps && !fetestexcept(traps));
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    EXPECT(!sigismember(&blocked, SIGPIPE) && !sigismember(&blocked, SIGXFSZ));
}

static void check_untouched(void)
{
    EXPECT(errno == EDOM && !fetestexcept(FE_ALL_EXCEPT));
    check_state();
}

static void do_nothing(void *buffers[], void *unused)
{
    (void)buffers, (void)unused;
}

static void pass_on(int size)
{
    static struct starpu_codelet codelet = {
        .cpu_funcs = {do_nothing}, .nbuffers = 2, .modes = {STARPU_RW, STARPU_R}, .name = "pass"};
    static int values[2];
    starpu_data_handle_t parts[2];
    for (int i = 0; i < 2; i++) {
        starpu_variable_data_register(&parts[i], STARPU_MAIN_RAM, (uintptr_t)&values[i], sizeof *values);
        starpu_mpi_data_register(parts[i], i, i % size);
    }
    for (int i = 0; i < 4; i++)
        starpu_mpi_task_insert(MPI_COMM_WORLD, &codelet, STARPU_RW, parts[i % 2], STARPU_R, parts[!(i % 2)],
                               0);
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
    for (int i = 0; i < 2; i++)
        starpu_data_unregister(parts[i]);
}

int main(int count, char **arguments)
{
    words = arguments;
    int level;
    int size;
    MPI_Init_thread(&count, &arguments, MPI_THREAD_SERIALIZED, &level);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    EXPECT(starpu_mpi_init_conf(&count, &arguments, 0, MPI_COMM_WORLD, NULL) == 0);
    set_state();
    EXPECT(starprof_mpi_start(MPI_COMM_WORLD) == 0);
    check_untouched();
    pass_on(size);
    check_state();
    set_state();
    EXPECT(!asked("report") || starprof_mpi_report(MPI_COMM_WORLD, stdout) == 0);
    check_untouched();
    starpu_mpi_shutdown();
    MPI_Finalize();
    check_state();
    set_state();
    EXPECT(!asked("report") || starprof_mpi_report(MPI_COMM_WORLD, stdout) == 0);
    check_untouched();
    return 0;
}

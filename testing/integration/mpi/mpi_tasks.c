/*
 * A ring on StarPU-MPI. Rank r owns 100 (r + 1) doubles, and in each of five steps updates them from those of
 * the rank before it. Every rank inserts every task.
 */
#include "words.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <starprof/mpi.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    STEPS = 5,
    MOST_RANKS = 8
};

static int rank, size;
static MPI_Comm comm;
static _Atomic bool only_starpu_may_call_mpi;

/* Each collective call of starprof's begins with this. */
int PMPI_Comm_dup(MPI_Comm from, MPI_Comm *copy)
{
    EXPECT(!only_starpu_may_call_mpi || syscall(SYS_gettid) != getpid());
    return ((__typeof__(&PMPI_Comm_dup))dlsym(RTLD_NEXT, "PMPI_Comm_dup"))(from, copy);
}

static void update(void *buffers[], void *unused)
{
    (void)unused;
    double *own = (double *)STARPU_VECTOR_GET_PTR(buffers[0]);     // NOLINT(performance-no-int-to-ptr)
    own[0] = ((double *)STARPU_VECTOR_GET_PTR(buffers[1]))[0] + 1; // NOLINT(performance-no-int-to-ptr)
    usleep(2000);
    if (asked("in-task"))
        EXPECT(starprof_mpi_report(comm, stdout) == -EDEADLK);
}

static void do_nothing(void *buffers[], void *unused)
{
    (void)buffers, (void)unused;
}

static struct starpu_codelet codelets[] = {
    {.cpu_funcs = {update}, .nbuffers = 2, .modes = {STARPU_RW, STARPU_R}, .name = "even"},
    {.cpu_funcs = {update}, .nbuffers = 2, .modes = {STARPU_RW, STARPU_R}, .name = "odd"},
    {.cpu_funcs = {do_nothing}, .name = "local"},
};

static void ring(void)
{
    static double values[100 * MOST_RANKS];
    starpu_data_handle_t parts[MOST_RANKS];
    values[0] = 0;
    for (int owner = 0; owner < size; owner++) {
        starpu_vector_data_register(&parts[owner], owner == rank ? STARPU_MAIN_RAM : -1,
                                    owner == rank ? (uintptr_t)values : 0, 100 * (owner + 1), sizeof *values);
        starpu_mpi_data_register_comm(parts[owner], owner, owner, comm);
    }
    for (int step = 0; step < STEPS; step++)
        for (int owner = 0; owner < size; owner++)
            EXPECT(starpu_mpi_task_insert(comm, &codelets[owner % 2], STARPU_RW, parts[owner], STARPU_R,
                                          parts[(owner + size - 1) % size], 0) == 0);
    /* The report has to bear tasks and messages that are still under way. */
    if (asked("midway"))
        EXPECT(starprof_mpi_report(comm, stdout) == 0);
    starpu_mpi_wait_for_all(comm);
    for (int owner = 0; owner < size; owner++)
        starpu_data_unregister(parts[owner]);
    EXPECT(values[0] == (STEPS - 1) * size + rank + 1);
}

static void start(bool has_mpi)
{
    EXPECT(starpu_init(NULL) == 0);
    EXPECT(starpu_mpi_init_comm(NULL, NULL, !has_mpi, comm) == 0);
    only_starpu_may_call_mpi = !asked("multiple");
    starpu_mpi_comm_rank(comm, &rank);
    starpu_mpi_comm_size(comm, &size);
    EXPECT(size <= MOST_RANKS);
}

static void work(void)
{
    if (asked("window")) {
        ring();
        EXPECT(starprof_mpi_start(comm) == 0);
    }
    ring();
    if (asked("killed") && rank == size - 1)
        raise(SIGKILL);
    if (asked("quits") && rank == size - 1)
        exit(5);
    if (asked("window")) {
        starprof_stop();
        ring();
    }
    if (asked("report"))
        EXPECT(starprof_mpi_report(comm, stdout) == 0);
    only_starpu_may_call_mpi = false;
    starpu_mpi_shutdown();
}

int main(int count, char **arguments)
{
    words = arguments;
    comm = MPI_COMM_WORLD;
    bool has_mpi = asked("serialized") || asked("multiple");
    int level, world_rank = 0;
    if (has_mpi) {
        MPI_Init_thread(&count, &arguments, asked("multiple") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED,
                        &level);
        MPI_Comm_rank(MPI_COMM_WORLD, &world_rank);
    }
    if (asked("reversed"))
        MPI_Comm_split(MPI_COMM_WORLD, 0, -world_rank, &comm);
    if (asked("first-has-no-starpu"))
        MPI_Comm_split(MPI_COMM_WORLD, world_rank > 0, world_rank, &comm);

    for (int round = 0; round <= asked("restart") && (world_rank || !asked("first-has-no-starpu")); round++) {
        start(has_mpi);
        work();
        if (!asked("mpi-ends-first"))
            starpu_shutdown();
    }
    /* The shutdown of 1.3 has a barrier over all ranks, whatever its communicator. */
    if (STARPU_MINOR_VERSION == 3 && asked("first-has-no-starpu") && !world_rank)
        MPI_Barrier(MPI_COMM_WORLD);
    if (asked("linger"))
        usleep(400000);
    if (has_mpi)
        MPI_Finalize();
    if (asked("mpi-ends-first")) {
        EXPECT(starpu_task_insert(&codelets[2], 0) == 0);
        starpu_shutdown();
    }
    if (asked("late"))
        EXPECT(starprof_mpi_report(comm, stdout) == 0);
    return 0;
}

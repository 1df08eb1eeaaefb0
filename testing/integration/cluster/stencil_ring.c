/*
 * stencil_ring STEPS KILOBYTES [FAULT RANK]: in each step every rank updates its block from its two
 * neighbours', so it sends one block to each. Kernels sleep, and so does all that would spin: many ranks fit
 * few cores.
 *
 * That rank's kernels are `slow`; or it has `more` of them; or its last one dies of the signal `segv` or
 * `kill`, or calls `exit`; or it is `stuck` for ever after five steps; or its program is `late` by two
 * seconds.
 */
#include <signal.h>
#include <starpu_mpi.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_RANKS = 16,
    TASK_US = 20000,
    PAUSE_US = 200,
    SLOWDOWN = 8,
    STEPS_UNTIL_STUCK = 5,
    LATE_S = 2
};

static const char *fault = "";
static int faulty_rank = -1;

static int has_fault(int rank, const char *name)
{
    return rank == faulty_rank && strcmp(fault, name) == 0;
}

/* Open MPI calls this while it waits, under mpi_yield_when_idle. */
int sched_yield(void)
{
    return usleep(PAUSE_US);
}

static unsigned pause_when_idle(void *unused)
{
    (void)unused;
    usleep(PAUSE_US);
    return 1;
}

static void update(void *buffers[], void *unused)
{
    (void)buffers, (void)unused;
    usleep(has_fault(starpu_mpi_world_rank(), "slow") ? SLOWDOWN * TASK_US : TASK_US);
}

static void die(void *buffers[], void *unused)
{
    (void)buffers, (void)unused;
    while (strcmp(fault, "stuck") == 0)
        pause();
    if (strcmp(fault, "exit") == 0)
        exit(3);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0});
    signal(SIGSEGV, SIG_DFL);
    raise(strcmp(fault, "segv") == 0 ? SIGSEGV : SIGKILL);
}

static struct starpu_codelet updating = {
    .cpu_funcs = {update}, .nbuffers = 3, .modes = {STARPU_RW, STARPU_R, STARPU_R}, .name = "update"};
static struct starpu_codelet dying = {
    .cpu_funcs = {die}, .nbuffers = 1, .modes = {STARPU_RW}, .name = "doomed"};

static void insert_step(starpu_data_handle_t *next, starpu_data_handle_t *last, int ranks)
{
    for (int owner = 0; owner < ranks; owner++)
        for (int turn = has_fault(owner, "more") ? SLOWDOWN : 1; turn > 0; turn--)
            starpu_mpi_task_insert(MPI_COMM_WORLD, &updating, STARPU_RW, next[owner], STARPU_R,
                                   last[(owner + 1) % ranks], STARPU_R, last[(owner + ranks - 1) % ranks], 0);
}

int main(int count, char **words)
{
    if (count < 3 || starpu_mpi_init_conf(&count, &words, 1, MPI_COMM_WORLD, NULL))
        return 99;
    long steps = strtol(words[1], NULL, 10);
    uint32_t bytes = 1000 * (uint32_t)strtol(words[2], NULL, 10);
    if (count > 4) {
        fault = words[3];
        faulty_rank = (int)strtol(words[4], NULL, 10);
    }
    int rank = starpu_mpi_world_rank();
    int ranks = starpu_mpi_world_size();
    if (ranks > MOST_RANKS)
        return 99;
    starpu_progression_hook_register(pause_when_idle, NULL);

    char *memory = calloc(2, bytes);
    starpu_data_handle_t blocks[2][MOST_RANKS];
    for (size_t copy = 0; copy < 2; copy++) {
        for (int owner = 0; owner < ranks; owner++) {
            starpu_vector_data_register(&blocks[copy][owner], owner == rank ? STARPU_MAIN_RAM : -1,
                                        owner == rank ? (uintptr_t)(memory + copy * bytes) : 0, bytes, 1);
            starpu_mpi_data_register(blocks[copy][owner], 2L * owner + (long)copy, owner);
        }
    }
    starpu_mpi_barrier(MPI_COMM_WORLD);
    if (has_fault(rank, "late"))
        sleep(LATE_S);
    for (long step = 0; step < steps; step++) {
        if (step == STEPS_UNTIL_STUCK && has_fault(rank, "stuck"))
            starpu_task_insert(&dying, STARPU_RW, blocks[1 - step % 2][rank], 0);
        insert_step(blocks[step % 2], blocks[1 - step % 2], ranks);
    }
    if (has_fault(rank, "segv") || has_fault(rank, "kill") || has_fault(rank, "exit"))
        starpu_task_insert(&dying, STARPU_RW, blocks[1 - steps % 2][rank], 0);
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
    starpu_mpi_barrier(MPI_COMM_WORLD);
    for (int owner = 0; owner < ranks; owner++) {
        starpu_data_unregister(blocks[0][owner]);
        starpu_data_unregister(blocks[1][owner]);
    }
    starpu_mpi_shutdown();
    free(memory);
    return 0;
}

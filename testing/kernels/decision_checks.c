/* starprof_mpi_decide as another solver would use it, on three ranks. Rank r owns the number r. */
#include "unit.h"

#include <errno.h>
#include <starprof/mpi.h>

static int rank, own;
static starpu_data_handle_t numbers[3];

static void add(void *buffers[], void *unused)
{
    (void)unused;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): StarPU keeps the addresses as numbers
    *(int *)STARPU_VARIABLE_GET_PTR(buffers[0]) += *(int *)STARPU_VARIABLE_GET_PTR(buffers[1]);
}

static struct starpu_codelet codelet = {
    .name = "add", .cpu_funcs = {add}, .nbuffers = 2, .modes = {STARPU_RW, STARPU_R}};

/* `wanted` has a letter for each rank: E exec, C comm, X changed or P pruned. */
static void decides(const struct starpu_data_descr *accesses, int count, int placed, const char *wanted)
{
    int decision = starprof_mpi_decide(MPI_COMM_WORLD, accesses, count, placed);
    CU_ASSERT(decision >= 0 && "ECXP"[decision] == wanted[rank]);
}

static void add_to(int to, int from, int placed, const char *wanted)
{
    struct starpu_data_descr accesses[] = {{numbers[to], STARPU_RW}, {numbers[from], STARPU_R}};
    decides(accesses, 2, placed, wanted);
    if (wanted[rank] != 'P')
        CU_ASSERT(starpu_mpi_task_insert(MPI_COMM_WORLD, &codelet, STARPU_EXECUTE_ON_NODE, placed,
                                         STARPU_DATA_MODE_ARRAY, accesses, 2, 0) == 0);
}

static void pruned_submissions_give_the_right_sums(void)
{
    add_to(0, 1, STARPROF_MPI_NOT_PLACED, "ECP");
    /* Rank 0 has number 1 in its cache, and must learn that it changes, once. */
    add_to(1, 2, STARPROF_MPI_NOT_PLACED, "CEC");
    add_to(1, 2, STARPROF_MPI_NOT_PLACED, "PEC");
    add_to(0, 1, STARPROF_MPI_NOT_PLACED, "ECP");
    /* To read what is cached here concerns this rank no more than to read what is not. */
    add_to(2, 1, STARPROF_MPI_NOT_PLACED, "PCE");
    add_to(2, 1, 1, "XEC");
    add_to(2, 1, 0, "ECC");
    starpu_mpi_wait_for_all(MPI_COMM_WORLD);
    starpu_data_acquire(numbers[rank], STARPU_R);
    static const int sums[] = {1 + 10 + 210, 10 + 2 * 100, 100 + 3 * 210};
    CU_ASSERT(own == sums[rank]);
    starpu_data_release(numbers[rank]);
    starpu_mpi_cache_flush_all_data(MPI_COMM_WORLD);
}

static void unusual_accesses_are_classed(void)
{
    int value = 0;
    starpu_data_handle_t scratch;
    starpu_variable_data_register(&scratch, STARPU_MAIN_RAM, (uintptr_t)&value, sizeof value);
    struct starpu_data_descr two_owners[] = {
        {scratch, STARPU_SCRATCH}, {numbers[1], STARPU_W}, {numbers[0], STARPU_RW}};
    decides(two_owners, 3, STARPROF_MPI_NOT_PLACED, "CEP");
    decides(&(struct starpu_data_descr){rank ? NULL : numbers[0], STARPU_W}, 1, STARPROF_MPI_NOT_PLACED,
            "EPP");
    decides(&(struct starpu_data_descr){numbers[2], STARPU_REDUX}, 1, STARPROF_MPI_NOT_PLACED, "CCE");
    decides(NULL, 0, 1, "XEX");
    starpu_data_unregister(scratch);
}

static void what_cannot_be_decided_is_refused(void)
{
    struct starpu_data_descr reading = {numbers[0], STARPU_R};
    CU_ASSERT(starprof_mpi_decide(MPI_COMM_WORLD, &reading, 1, STARPROF_MPI_NOT_PLACED) == -EINVAL);
    CU_ASSERT(starprof_mpi_decide(MPI_COMM_WORLD, &reading, 1, 3) == -EINVAL);
    CU_ASSERT(starprof_mpi_decide(MPI_COMM_WORLD, NULL, 1, 0) == -EINVAL);
}

int main(int argc, char **argv)
{
    if (starpu_mpi_init_conf(&argc, &argv, 1, MPI_COMM_WORLD, NULL) || starpu_mpi_world_size() != 3)
        return EXIT_FAILURE;
    rank = starpu_mpi_world_rank();
    own = (int[]){1, 10, 100}[rank];
    for (int i = 0; i < 3; i++) {
        starpu_variable_data_register(&numbers[i], i == rank ? STARPU_MAIN_RAM : -1,
                                      i == rank ? (uintptr_t)&own : 0, sizeof own);
        starpu_mpi_data_register(numbers[i], i, i);
    }
    int status =
        unit_run(__FILE__, (CU_TestInfo[]){UNIT(pruned_submissions_give_the_right_sums),
                                           UNIT(unusual_accesses_are_classed),
                                           UNIT(what_cannot_be_decided_is_refused), CU_TEST_INFO_NULL});
    for (int i = 0; i < 3; i++)
        starpu_data_unregister(numbers[i]);
    starpu_mpi_shutdown();
    return status;
}

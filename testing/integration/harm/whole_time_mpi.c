/* Spends time of its own before and after StarPU, beside the start and the end of MPI. Prints both sums. */
#include "../core/support.h"

#include <mpi.h>
#include <stdio.h>

/* MPI_Finalize calls this, and so takes long enough to be told from a busy machine's delays. */
static int dawdle(MPI_Comm comm, int key, void *value, void *state)
{
    (void)comm, (void)key, (void)value, (void)state;
    nap(0.3);
    return MPI_SUCCESS;
}

int main(int argc, char **argv)
{
    double began = now();
    int key;
    int rank;
    CHECK(MPI_Init(&argc, &argv) == MPI_SUCCESS);
    CHECK(MPI_Comm_rank(MPI_COMM_WORLD, &rank) == MPI_SUCCESS);
    CHECK(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, dawdle, &key, NULL) == MPI_SUCCESS);
    CHECK(MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL) == MPI_SUCCESS);
    nap(0.05);
    double before = now() - began;
    start_starpu();
    stop_starpu();
    began = now();
    nap(0.05);
    CHECK(MPI_Finalize() == MPI_SUCCESS);
    if (rank == 0)
        printf("%f %f\n", before, now() - began);
    return 0;
}

/* The rudiments of an MPI whose handles are not those of any that starprof is built for. */
#include <stdint.h>
#include <stdlib.h>

int MPI_Init(int *argc, char ***argv)
{
    (void)argv;
    return *argc;
}

int MPI_Barrier(uint64_t comm)
{
    return comm == UINT64_C(0x1234567844000000) ? 0 : 1;
}

int PMPI_Send(void)
{
    abort();
}

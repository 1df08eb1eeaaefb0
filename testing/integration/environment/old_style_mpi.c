#include <stdio.h>

int PMPI_Get_library_version(char *text, int *length);

int PMPI_Get_library_version(char *text, int *length)
{
    *length = sprintf(
        text, "MPI VERSION    : CRAY MPICH version 8.1.25.17 (ANL base 3.4a2)\nMPI BUILD INFO : 1.0\n");
    return 0;
}

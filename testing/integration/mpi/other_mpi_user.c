#include <stdint.h>

int MPI_Init(int *argc, char ***argv);
int MPI_Barrier(uint64_t comm);

int main(void)
{
    return MPI_Init(&(int){0}, 0) || MPI_Barrier(UINT64_C(0x1234567844000000));
}

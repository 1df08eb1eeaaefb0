/* Preloaded, it ends the process with status 9 at any call by which starprof would meet other ranks. */
#include <unistd.h>

#define FORBID(name)                                                                                         \
    void name(void);                                                                                         \
    void name(void)                                                                                          \
    {                                                                                                        \
        _exit(9);                                                                                            \
    }

FORBID(PMPI_Comm_dup)
FORBID(PMPI_Comm_split)
FORBID(PMPI_Comm_create_group)
FORBID(PMPI_Allreduce)
FORBID(PMPI_Bcast)
FORBID(PMPI_Barrier)

/* The driver's processes: this one alone, or the ranks that a launcher started. All calls are collective. */
#ifndef SP_DRIVER_WORLD_H
#define SP_DRIVER_WORLD_H

#include <stdlib.h>

#define EXIT_USAGE 2

extern struct world {
    int rank, size;
    double memory;  /* free bytes of a machine: the least of any */
    int neighbours; /* ranks on a machine: the most on any */
} world;

void world_enter(int *argc, char ***argv);
void world_leave(void);

/* With 0 `workers` StarPU chooses. Gives 0 or a negative errno. */
int world_start_starpu(int workers, int gpus);

/* The GPUs that StarPU drives: the fewest on any rank. */
int world_gpus(void);
void world_stop_starpu(void);

void world_open_window(void);
void world_print_profile(void);

/* Rank 0 prints it as one line on stderr. */
void world_complain(const char *text);

/* Not collective: zeroed memory, or the end of all ranks. */
void *world_allocate(size_t count, size_t size);

#endif

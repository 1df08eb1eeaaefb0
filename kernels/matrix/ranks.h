/* All that the library asks of StarPU-MPI. Without MPI these are neither called nor defined. */
#ifndef SP_KERNELS_MATRIX_RANKS_H
#define SP_KERNELS_MATRIX_RANKS_H

#include <starpu.h>
#include <stdbool.h>
#include <stdint.h>

/*
 * starpu_mpi_wait_for_all of 1.3 can stop the progress thread in a barrier before a receive has ended. The
 * sender of a large tile then waits for ever. So a rank first waits for the tiles that it is to get.
 */
#define SP_WAIT_STALLS_RECEIVES (STARPU_MAJOR_VERSION == 1 && STARPU_MINOR_VERSION < 4)

/* The size of MPI_COMM_WORLD and this rank in it, or 0 where MPI is not running. */
int sp_ranks_count(int *rank);

/* Collective. The first waits for all tasks and messages; the second waits for neither. */
void sp_ranks_wait(void);
uint64_t sp_ranks_minimum(uint64_t value);

/* The first of `count` unused tags: the same on ranks that have asked alike. */
int64_t sp_ranks_reserve_tags(int64_t count);
void sp_ranks_register(starpu_data_handle_t handle, int64_t tag, int owner);

/* These return at once, and take their place among the tasks on the handle. */
void sp_ranks_send(starpu_data_handle_t handle, int destination);
void sp_ranks_receive(starpu_data_handle_t handle, int source);
void sp_ranks_forget_copies(starpu_data_handle_t handle);

/* Counts this rank's decision on a task, which is `placed` on that rank or -1. NULL handles are remote. */
bool sp_ranks_prunes(const struct starpu_data_descr *accesses, int count, int placed);

/* Submits the task for `rank` to run, or this rank's share of its messages. */
int sp_ranks_insert(struct starpu_codelet *codelet, int rank, struct starpu_data_descr *accesses, int count,
                    void *payload, size_t size, int priority, double flops);

#endif

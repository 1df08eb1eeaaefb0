/*
 * Whether every rank of the job has this library, as a job may profile one rank alone, or couple two
 * programs. MPI cannot tell: a message to a rank without it would hang, or be taken for one of the program's.
 */
#ifndef SP_PROBE_MPI_ROLL_H
#define SP_PROBE_MPI_ROLL_H

enum sp_roll {
    SP_ROLL_UNKNOWN,
    SP_ROLL_SOME,
    SP_ROLL_ALL
};

/* Before and after MPI_Init. Either every rank gets SP_ROLL_ALL, or none does. */
void sp_roll_answer(void);
enum sp_roll sp_roll_result(int world_size);

/* On one rank, once all have had SP_ROLL_ALL. */
void sp_roll_clear(void);

#endif

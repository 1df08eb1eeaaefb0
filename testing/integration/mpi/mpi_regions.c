/* An MPI program with regions, and no StarPU. */
#include "words.h"

#include <errno.h>
#include <starprof/mpi.h>
#include <unistd.h>

static int rank, size;

/* Prints how long the region took at least and at most, by the program's own clock. */
static void nap(const char *name, int milliseconds)
{
    double before = starprof_time();
    starprof_begin(name);
    double begun = starprof_time();
    usleep(1000 * (unsigned)milliseconds);
    double ending = starprof_time();
    starprof_end(name);
    if (asked("times"))
        printf("{\"name\": \"%s\", \"rank\": %d, \"least\": %.9f, \"most\": %.9f}\n", name, rank,
               ending - begun, starprof_time() - before);
}

static void run_regions(void)
{
    starprof_begin("solve");
    nap(rank % 2 ? "first" : "second", 1);
    nap(rank % 2 ? "second" : "first", 1);
    if (rank % 2)
        nap("odd ranks", 20 * rank);
    starprof_end("solve");
    if (rank == size - 1)
        nap("first", 1);
    starprof_begin("write");
    if (rank)
        starprof_end_work("write", 1000.0 * rank, "cells");
    else
        starprof_end("write");
}

static void report_halves(void)
{
    MPI_Comm half;
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    FILE *file = rank < 2 ? fopen(rank ? "odd" : "even", "w") : NULL;
    EXPECT(starprof_mpi_report(half, file) == 0);
    if (file)
        fclose(file);
    MPI_Comm_free(&half);
}

static void misuse(void)
{
    MPI_Comm half, all, between;
    MPI_Comm_dup(MPI_COMM_WORLD, &all);
    MPI_Comm_split(MPI_COMM_WORLD, rank % 2, rank, &half);
    MPI_Intercomm_create(half, 0, all, !(rank % 2), 0, &between);
    EXPECT(starprof_mpi_start(MPI_COMM_NULL) == -EINVAL);
    EXPECT(starprof_mpi_report(between, stdout) == -EINVAL);
    FILE *full = rank ? NULL : fopen("/dev/full", "w");
    EXPECT(starprof_mpi_report(MPI_COMM_WORLD, full) == -ENOSPC);
    if (full)
        fclose(full);
}

int main(int count, char **arguments)
{
    words = arguments;
    if (asked("early")) {
        EXPECT(starprof_mpi_start(MPI_COMM_WORLD) == 0);
        nap("before MPI", 1);
    }
    (asked("as-fortran") ? PMPI_Init : MPI_Init)(&count, &arguments);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);

    /* This would catch any message of starprof's on the program's communicator. */
    int received = -1, sum = 0;
    static MPI_Request request;
    MPI_Irecv(&received, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &request);

    if (asked("start")) {
        nap("discarded", rank == size - 1 ? 200 : 0);
        printf("{\"arrived\": %.9f}\n", starprof_time());
        EXPECT(starprof_mpi_start(MPI_COMM_WORLD) == 0);
        printf("{\"started\": %.9f}\n", starprof_time());
    }
    if (!asked("idle") && !(asked("first-is-idle") && !rank))
        run_regions();
    if (asked("stop"))
        starprof_stop();
    for (int i = 0; i < asked("report") + 2 * asked("twice"); i++)
        EXPECT(starprof_mpi_report(MPI_COMM_WORLD, stdout) == 0);
    if (asked("halves"))
        report_halves();
    if (asked("misuse"))
        misuse();

    MPI_Send(&rank, 1, MPI_INT, (rank + 1) % size, 0, MPI_COMM_WORLD);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    MPI_Allreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    EXPECT(received == (rank + size - 1) % size && sum == size * (size - 1) / 2);
    MPI_Finalize();
    if (asked("late"))
        EXPECT(starprof_mpi_report(MPI_COMM_WORLD, stdout) == 0);
    return asked("fail") && rank == size - 1 ? 7 : 0;
}

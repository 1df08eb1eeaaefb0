/* The programs of the benchmark `verdicts`, as shell commands in which `traced` stands for starprof run. */
#ifndef CASES_H
#define CASES_H

enum part {
    NOTHING,
    BLAS,
    MPI,
    EXAMPLES /* Debian's starpu-examples, in $examples, and a build on the StarPU that they are linked to */
};

/* A program with one fault, and the same after following the advice. $merge is the number of
 * tasks that the advice says to make into one. */
struct pair {
    const char *name;
    enum part needs;
    const char *kind; /* of the finding that names the fault */
    const char *faulty, *cured;
};

/* A run, and the same on the number of workers that it is predicted for. */
struct forecast {
    const char *name;
    enum part needs;
    int workers;
    const char *recorded, *real;
};

/* Each ends with a NULL name. */
extern const struct pair pairs[];
extern const struct forecast forecasts[];

#endif

/* The programs of the benchmark `verdicts`, as shell commands in which `profiled` stands for starprof run. */
#ifndef CASES_H
#define CASES_H

/* What a case needs, and what sets it apart. */
enum trait {
    BLAS = 1 << 0,
    REFERENCE_BLAS = 1 << 1, /* Debian's, in $reference */
    X86 = 1 << 2,
    MPI = 1 << 3,
    OPENCL = 1 << 4,
    EXAMPLES = 1 << 5,  /* Debian's starpu-examples, in $examples, and a build on their StarPU */
    CHAMELEON = 1 << 6, /* $BENCH_CHAMELEON is a chameleon_dtesting, on this build's StarPU */
    TRACE = 1 << 7,     /* only a trace shows the fault */
    SLEEPS = 1 << 8,    /* its kernels sleep in place of work, so `blocked` is right, and is passed over */
    SETS_UP = 1 << 9,   /* it also has a long set-up, so the same holds for `serial` */
    FOREIGN = EXAMPLES | CHAMELEON
};

/*
 * A program with one fault, and the same after following the advice. Where the finding has variables to
 * `try`, the faulty command with those takes the place of `cured`. $merge is the number of tasks that the
 * advice says to make into one.
 */
struct pair {
    const char *name;
    unsigned traits;
    const char *kind; /* of the finding that names the fault */
    const char *faulty, *cured;
};

/* A run, and the same on the number of workers that it is predicted for. */
struct forecast {
    const char *name;
    unsigned traits;
    int workers;
    const char *recorded, *real;
};

/* Each ends with a NULL name. */
extern const struct pair pairs[];
extern const struct forecast forecasts[];

#endif

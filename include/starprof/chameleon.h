/*
 * Chameleon's profiling interface, over starprof. Link with `pkg-config --libs starprof-chameleon`.
 *
 * Everything is printed on stderr, in Chameleon's formats. A display changes no figure, may be called from
 * any thread and after starpu_shutdown, and takes the place of starprof's own report at shutdown.
 */
#ifndef STARPROF_CHAMELEON_H
#define STARPROF_CHAMELEON_H

#include <starpu_config.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Not used: it may be NULL. */
typedef struct chameleon_context_s CHAM_context_t;

/* Sums of GFlop/s and of their squares, over n tasks. */
typedef struct measure_s {
    double sum;
    double sum2;
    long n;
} measure_t;

/* The pruning counters. starprof_count_decision adds to them inside a window, and a solver may also do so
 * itself. */
extern unsigned long RUNTIME_total_tasks;
extern unsigned long RUNTIME_exec_tasks;
extern unsigned long RUNTIME_comm_tasks;
extern unsigned long RUNTIME_changed_tasks;

/* StarPU's clock, in seconds. */
double RUNTIME_get_time(void);

/* starprof_iteration_push and starprof_iteration_pop. */
void RUNTIME_iteration_push(CHAM_context_t *context, unsigned long iteration);
void RUNTIME_iteration_pop(CHAM_context_t *context);

/* starprof_start and starprof_stop. */
void RUNTIME_start_profiling(void);
void RUNTIME_stop_profiling(void);

/* The first zeroes the pruning counters; the second prints them, and leaves them as they are. */
void RUNTIME_start_stats(void);
void RUNTIME_stop_stats(void);

/* The caller's own sums, with a row for each worker whose n is above 0. Prints nothing if none is. */
void RUNTIME_profiling_display_info(const char *kernel, measure_t perf[STARPU_NMAXWORKERS]);

/* Each worker's total and executing time inside the windows. */
void RUNTIME_profiling_display_efficiency(void);

/* An empty line, the efficiency table, and with STARPU_BUS_STATS=1 StarPU's summary of the buses. */
void RUNTIME_schedprofile_display(void);

/* Every kernel that ran: those whose names begin with z, c, d and s in that order, then the rest. */
void RUNTIME_kernelprofile_display(void);

/* The kernels whose names begin with that letter. */
void RUNTIME_sdisplay_allprofile(void);
void RUNTIME_ddisplay_allprofile(void);
void RUNTIME_cdisplay_allprofile(void);
void RUNTIME_zdisplay_allprofile(void);

#ifdef __cplusplus
}
#endif

#endif

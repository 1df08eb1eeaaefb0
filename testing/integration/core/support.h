/* What the test programs share. They check their own results, with starprof on or off. */
#ifndef CORE_SUPPORT_H
#define CORE_SUPPORT_H

#include <pthread.h>
#include <stdbool.h>

#define CHECK(condition) ((condition) ? (void)0 : check_failed(__FILE__, __LINE__, #condition))
_Noreturn void check_failed(const char *file, int line, const char *condition);

struct scenario {
    const char *name;
    void (*run)(void);
};

/* Ends a program: SCENARIOS(SCENARIO(first), SCENARIO(second)) */
#define SCENARIO(function)                                                                                   \
    {                                                                                                        \
        .name = #function, .run = (function)                                                                 \
    }
#define SCENARIOS(...)                                                                                       \
    int main(int argc, char **argv)                                                                          \
    {                                                                                                        \
        return run_scenario(argc, argv, (struct scenario[]){__VA_ARGS__, {NULL, NULL}});                     \
    }
int run_scenario(int argc, char **argv, const struct scenario *scenarios);

/* The number after the scenario's name, or `usual`. */
long scenario_size(long usual);

double now(void);

/* Each returns the seconds that it really took. */
double spin(double seconds);
double nap(double seconds);

/* Starts the threads, each with its index as a pointer to int, runs `meanwhile` if given, and joins them. */
void run_threads(int count, void *(*work)(void *), void (*meanwhile)(void));

/* Kernels: the first spins for the microseconds that its cl_arg pointer stands for. */
void spinning_kernel(void **buffers, void *argument);
void empty_kernel(void **buffers, void *argument);

struct starpu_codelet;
struct starpu_task;

/* A task that spins, or does what the codelet does. */
struct starpu_task *task_of(struct starpu_codelet *codelet, long microseconds);
void submit(struct starpu_codelet *codelet, int count, long microseconds);

/* starpu_init; starpu_task_wait_for_all and starpu_shutdown. */
void start_starpu(void);
void stop_starpu(void);

#define CODELET(text, function)                                                                              \
    {                                                                                                        \
        .name = (text), .cpu_funcs = {(function) }                                                           \
    }

#endif

/* Loads the libraries that the variable LIBRARIES lists, privately as a plugin would, at various moments. */
#include "../core/support.h"

#include <dlfcn.h>
#include <starpu.h>
#include <string.h>

static struct starpu_codelet plain = CODELET("plain", spinning_kernel);

/* Gives the last one. */
static void *load(void)
{
    char list[4096];
    snprintf(list, sizeof list, "%s", getenv("LIBRARIES") ? getenv("LIBRARIES") : "");
    void *library = NULL;
    for (char *path = strtok(list, " "); path; path = strtok(NULL, " "))
        CHECK(library = dlopen(path, RTLD_NOW | RTLD_LOCAL));
    return library;
}

static void work(void)
{
    submit(&plain, 100, 1000);
    starpu_task_wait_for_all();
}

static void early(void)
{
    load();
    start_starpu();
    work();
    stop_starpu();
}

static void late(void)
{
    start_starpu();
    work();
    load();
    work();
    stop_starpu();
}

static void unloaded(void)
{
    start_starpu();
    void *library = load();
    work();
    CHECK(dlclose(library) == 0);
    work();
    stop_starpu();
}

/* As MPI_Init does with the plugins that it has no use for. */
static void tried(void)
{
    start_starpu();
    CHECK(dlclose(load()) == 0);
    work();
    stop_starpu();
}

/* As solvers do that share a BLAS with their caller. */
static void one_thread_for_tasks(void)
{
    void (*set_threads)(int) = (void (*)(int))dlsym(load(), "openblas_set_num_threads");
    CHECK(set_threads);
    start_starpu();
    set_threads(1);
    work();
    set_threads(2);
    stop_starpu();
}

static void fail_to_load(void **buffers, void *argument)
{
    (void)buffers;
    (void)argument;
    static _Thread_local bool has_failed;
    CHECK(!has_failed || dlerror());
    has_failed = !dlopen("libnone.so.0", RTLD_NOW);
    spin(0.002);
}

static void unread_errors(void)
{
    static struct starpu_codelet failing = CODELET("failing", fail_to_load);
    start_starpu();
    load();
    submit(&failing, 50, 0);
    stop_starpu();
}

static void hundred_megabytes(void)
{
    enum {
        SIZE = 100 << 20
    };
    start_starpu();
    volatile char *memory = malloc(SIZE);
    CHECK(memory);
    for (size_t i = 0; i < SIZE; i += 4096)
        memory[i] = 1;
    free((void *)memory);
    stop_starpu();
}

static void reserving(void)
{
    struct starpu_conf configuration;
    starpu_conf_init(&configuration);
    configuration.reserve_ncpus = 1;
    CHECK(starpu_init(&configuration) == 0);
    stop_starpu();
}

SCENARIOS(SCENARIO(early), SCENARIO(late), SCENARIO(unloaded), SCENARIO(tried),
          SCENARIO(one_thread_for_tasks), SCENARIO(unread_errors), SCENARIO(hundred_megabytes),
          SCENARIO(reserving))

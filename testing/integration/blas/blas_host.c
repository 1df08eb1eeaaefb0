/*
 * A program with no BLAS of its own: blas_host [lazy|now|deep|global|display|PLUGIN]...
 *
 * Loads each plugin in the way last named, runs each of its cases as a task, and unloads it unless it is
 * global. Prints each task's kernel, the flops that it should have, and a digest of what it computed.
 */
#include "../core/support.h"

#include <dlfcn.h>
#include <starprof/chameleon.h>
#include <starpu.h>
#include <stdio.h>
#include <string.h>

void dgemm_(void) __attribute__((weak));

/* Gives the case's name, or NULL after the last. Runs it only if `digest` is given. */
typedef const char *plugin_case(int index, double *flops, unsigned long *digest);

static plugin_case *run_case;
static unsigned long digest;

static void kernel(void **buffers, void *index)
{
    double flops;
    (void)buffers;
    run_case(*(int *)index, &flops, &digest);
}

static void run_plugin(const char *path, int flags, int number)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {kernel}};
    void *plugin = dlopen(path, flags);
    if (!plugin)
        fprintf(stderr, "%s\n", dlerror());
    CHECK(plugin && (run_case = (plugin_case *)dlsym(plugin, "run_case")));
    const char *label;
    double flops;
    for (int index = 0; (label = run_case(index, &flops, NULL)); index++) {
        char name[64];
        snprintf(name, sizeof name, "%s %d", label, number);
        struct starpu_task *task = starpu_task_create();
        task->cl = &codelet;
        task->cl_arg = &index;
        task->name = name;
        task->flops = strstr(label, "own flops") ? flops : 0;
        CHECK(!starpu_task_submit(task) && !starpu_task_wait_for_all());
        printf("{\"name\": \"%s\", \"flops\": %.0f, \"digest\": \"%lx\"}\n", name, flops, digest);
    }
    if (!(flags & RTLD_GLOBAL))
        dlclose(plugin);
}

int main(int argc, char **argv)
{
    start_starpu();
    if (argc == 1)
        CHECK(!dgemm_ && !dlsym(RTLD_DEFAULT, "dgemm_") && !dlsym(RTLD_DEFAULT, "cblas_dgemm"));
    int flags = RTLD_LAZY;
    int plugins = 0;
    for (int i = 1; i < argc; i++) {
        if (strcmp(argv[i], "lazy") == 0)
            flags = RTLD_LAZY;
        else if (strcmp(argv[i], "now") == 0)
            flags = RTLD_NOW;
        else if (strcmp(argv[i], "deep") == 0)
            flags = RTLD_LAZY | RTLD_DEEPBIND;
        else if (strcmp(argv[i], "global") == 0)
            flags = RTLD_LAZY | RTLD_GLOBAL;
        else if (strcmp(argv[i], "display") == 0)
            RUNTIME_ddisplay_allprofile();
        else
            run_plugin(argv[i], flags, ++plugins);
    }
    stop_starpu();
    return 0;
}

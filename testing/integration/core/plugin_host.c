/* Opens a solver with dlopen, as Python does: plugin_host LIBRARY SCENARIO */
#include <dlfcn.h>
#include <stddef.h>

int main(int argc, char **argv)
{
    void *library = argc > 1 ? dlopen(argv[1], RTLD_NOW | RTLD_LOCAL) : NULL;
    int (*solver_main)(int, char **) = library ? dlsym(library, "solver_main") : NULL;
    return solver_main ? solver_main(argc - 1, argv + 1) : 1;
}

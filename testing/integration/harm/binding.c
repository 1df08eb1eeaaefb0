/* binding LIBRARY local|global: uses StarPU as another language does, through dlopen and dlsym alone. Twice.
 */
#include <dlfcn.h>
#include <starpu.h>
#include <string.h>

#undef starpu_task_submit
#define CALL(name, ...) ((__typeof__(&name))dlsym(library, #name))(__VA_ARGS__)

static void nothing(void **buffers, void *argument)
{
    (void)buffers;
    (void)argument;
}

int main(int argc, char **argv)
{
    static struct starpu_codelet codelet = {.name = "bound", .cpu_funcs = {nothing}};
    void *library =
        argc == 3 ? dlopen(argv[1], RTLD_NOW | (strcmp(argv[2], "global") ? RTLD_LOCAL : RTLD_GLOBAL)) : NULL;
    for (int round = 0; round < 2; round++) {
        if (!library || CALL(starpu_init, NULL))
            return 1;
        for (int i = 0; i < 25; i++) {
            struct starpu_task *task = CALL(starpu_task_create, );
            task->cl = &codelet;
            if (CALL(starpu_task_submit, task))
                return 1;
        }
        CALL(starpu_task_wait_for_all, );
        CALL(starpu_shutdown, );
    }
    return 0;
}

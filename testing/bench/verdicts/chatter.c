/* Tasks that enter so many regions that writing their trace takes a part of a core. */
#include <starprof.h>
#include <starpu.h>

enum {
    TASKS = 200,
    REGIONS = 20000
};

static void enter_regions(void **buffers, void *argument)
{
    (void)buffers;
    (void)argument;
    for (int i = 0; i < REGIONS; i++) {
        starprof_begin("step");
        starprof_end("step");
    }
}

int main(void)
{
    static struct starpu_codelet chatter = {.cpu_funcs = {enter_regions}, .name = "chatter"};
    int status = starpu_init(NULL);
    if (status)
        return 1;
    for (int i = 0; !status && i < TASKS; i++)
        status = starpu_task_insert(&chatter, 0);
    starpu_task_wait_for_all();
    starpu_shutdown();
    return status != 0;
}

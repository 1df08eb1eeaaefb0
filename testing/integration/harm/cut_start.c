/*
 * A window that opens after StarPU has passed over FxT's event of a task's name, and before that of its
 * start. No hook lies between the two, so the kernel opens the window and records the start as StarPU 1.4
 * would.
 */
#include "../core/support.h"

#include <dlfcn.h>
#include <starprof.h>
#include <starpu.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    START_CODELET_BODY = 0x5102,
    WORDS = 6 /* master has the last two */
};

static void opening_kernel(void **buffers, void *argument)
{
    empty_kernel(buffers, argument);
    unsigned long *(*reserve)(unsigned long, int) = dlsym(RTLD_DEFAULT, "fut_getstampedbuffer");
    void (*commit)(int) = dlsym(RTLD_DEFAULT, "fut_commitstampedbuffer");
    unsigned long words[WORDS] = {starpu_task_get_job_id(starpu_task_get_current()), 0,
                                  starpu_worker_get_id(), STARPU_MAIN_RAM, syscall(SYS_gettid)};
    int size = sizeof(uint64_t) + 2 * sizeof(long) + sizeof words;
    CHECK(reserve && commit && starprof_start() == 0);
    memcpy(reserve(START_CODELET_BODY << 8 | (WORDS + 1), size), words, sizeof words);
    commit(size);
}

int main(void)
{
    static struct starpu_codelet opening = CODELET("opening", opening_kernel);
    start_starpu();
    submit(&opening, 1, 0);
    stop_starpu();
    return 0;
}

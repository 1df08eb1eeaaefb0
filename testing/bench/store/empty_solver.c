/* Starts and ends StarPU. With an argument another thread exists by then, as in a program with OpenBLAS. */
#include <pthread.h>
#include <starpu.h>
#include <unistd.h>

static void *idle(void *unused)
{
    pause();
    return unused;
}

int main(int argc, char **argv)
{
    (void)argv;
    pthread_t thread;
    if ((argc > 1 && pthread_create(&thread, NULL, idle, NULL)) || starpu_init(NULL))
        return 2;
    starpu_shutdown();
    return 0;
}

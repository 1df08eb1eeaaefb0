/*
 * A program for other profilers to measure.
 *
 *   bridged samples        burns time before, inside, between and after two windows
 *   bridged regions NAME...  regions outside a window, and these nested inside one
 *   bridged iterations     iterations that cross the edges of a window and of a region
 *   bridged fork           a child opens a window
 */
#include <starprof.h>

#include <errno.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

/* Processor time, so that a loaded machine gives as many samples as an idle one. */
#define BURNER(name)                                                                                         \
    __attribute__((noinline)) static void name(void)                                                         \
    {                                                                                                        \
        static volatile unsigned long sum;                                                                   \
        for (clock_t end = clock() + CLOCKS_PER_SEC / 6; clock() < end;)                                     \
            for (unsigned long i = 0; i < 1000000; i++)                                                      \
                sum += i;                                                                                    \
    }
BURNER(only_outside)
BURNER(in_first_window)
BURNER(in_second_window)

static void samples(void)
{
    only_outside();
    starprof_start();
    in_first_window();
    starprof_stop();
    only_outside();
    starprof_start();
    in_second_window();
    starprof_stop();
    only_outside();
}

static int regions(int count, char **names)
{
    starprof_begin("before");
    starprof_end("before");
    starprof_start();
    errno = EDOM;
    for (int i = 0; i < count; i++)
        starprof_begin(names[i]);
    while (count--)
        starprof_end(names[count]);
    int changed = errno != EDOM;
    starprof_stop();
    starprof_begin("after");
    starprof_end("after");
    return changed;
}

static void iterations(void)
{
    starprof_iteration_push(1);
    starprof_start();
    starprof_begin("a");
    starprof_iteration_push(2);
    starprof_end("a");
    starprof_iteration_push(3);
    starprof_iteration_pop();
    starprof_stop();
    starprof_iteration_pop();
    starprof_iteration_pop();
}

static int in_child(void)
{
    starprof_enabled();
    pid_t child = fork();
    if (child == 0)
        return regions(1, (char *[]){"child"});
    int status = 1;
    waitpid(child, &status, 0);
    return status != 0;
}

int main(int count, char **words)
{
    if (count > 1 && strcmp(words[1], "regions") == 0)
        return regions(count - 2, words + 2);
    if (count > 1 && strcmp(words[1], "fork") == 0)
        return in_child();
    if (count > 1 && strcmp(words[1], "iterations") == 0)
        iterations();
    else
        samples();
    return 0;
}

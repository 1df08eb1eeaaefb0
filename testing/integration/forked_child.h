/* For a test program whose forked child calls exit(). Include it in one file. */
#ifndef FORKED_CHILD_H
#define FORKED_CHILD_H

#include <unistd.h>

static pid_t parent;

static __attribute__((constructor)) void note_parent(void)
{
    parent = getpid();
}

/* The leak checker asks this. A child has no workers, so the tasks that they held would show as leaks. */
int __lsan_is_turned_off(void)
{
    return getpid() != parent;
}

#endif

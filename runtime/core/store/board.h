/*
 * Memory that `starprof run` shares with the measured process, in which each worker shows the task that it
 * runs. It outlasts the process, so the command learns what was running at a crash, with no signal handler.
 * The stored profile cannot tell, as it is up to two seconds old.
 */
#ifndef SP_CORE_STORE_BOARD_H
#define SP_CORE_STORE_BOARD_H

#include "core/base/machine.h"
#include "core/store/folder.h"

#include <limits.h>
#include <stdalign.h>

/* The board's key, and then its path. */
#define SP_BOARD_VARIABLE "SP_RUN_BOARD"

enum {
    SP_BOARD_WORKERS = 1024,
    SP_BOARD_NAMES = 4096
};

enum sp_board_list {
    SP_BOARD_KERNELS,
    SP_BOARD_TASKS,
    SP_BOARD_LISTS
};

struct sp_board_task {
    alignas(SP_CACHE_LINE) int64_t start; /* on the monotonic clock; 0 between tasks */
    uint32_t names[SP_BOARD_LISTS];       /* its place in each list */
};

struct sp_board {
    struct sp_job key;
    int parent, rank;
    char folder[PATH_MAX]; /* of the process's run; empty until it has one */
    struct sp_board_task workers[SP_BOARD_WORKERS];
    char names[SP_BOARD_LISTS][SP_BOARD_NAMES][128];
};

/* In the measured process. NULL without `starprof run`, or if another process under it has the board. */
extern struct sp_board *sp_board;

/* Takes the board if it is free, and says on it where this process stores. */
void sp_board_take(const char *folder, int rank);

void sp_board_name(enum sp_board_list list, uint32_t number, const char *text);

static inline void sp_board_show(int worker, int64_t start, uint32_t kernel, uint32_t name)
{
    if (!sp_board || (unsigned)worker >= SP_BOARD_WORKERS)
        return;
    /* The process may die between any two of these. */
    volatile struct sp_board_task *task = &sp_board->workers[worker];
    task->names[SP_BOARD_KERNELS] = kernel;
    task->names[SP_BOARD_TASKS] = name;
    task->start = start;
}

static inline void sp_board_clear(int worker)
{
    if (sp_board && (unsigned)worker < SP_BOARD_WORKERS)
        sp_board->workers[worker].start = 0;
}

#endif

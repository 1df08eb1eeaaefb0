/*
 * Keeps an FxT trace convertible where recording starts in the middle of a task. starpu_fxt_tool crashes on a
 * task that starts without a name, and on a worker whose first event is an end. Waiting for idle workers
 * could hang the program, so these events are held back until they are filled in, and what they lack is
 * recorded before them.
 */
#include "core/base/threads.h"
#include "probe/starpu/fxt.h"
#include "probe/starpu/real.h"

#include <limits.h>
#include <string.h>
#include <unistd.h>

enum {
    HEAD_SIZE = sizeof(uint64_t) + 2 * sizeof(long), /* of an event: its time, thread and code */
    MOST_WORDS = 16,
    CODE_SHIFT = 8, /* below its code, an event has the number of its words plus one */
    JOB_WORD = 0,
    STARTING_WORKER_WORD = 2,
    ENDING_WORKER_WORD = 3
};

static bool is_watching;
static bool has_started_task[STARPU_NMAXWORKERS]; /* each is used by its worker's thread */

static SP_THREAD_LOCAL struct {
    unsigned long code, words[MOST_WORDS]; /* of the event that is held back; the code is 0 if none is */
    unsigned long named_job;
} own;

void sp_fxt_watch_events(bool watches)
{
    is_watching = watches && sp_next_symbol("fut_commitstampedbuffer");
    memset(has_started_task, 0, sizeof has_started_task);
}

SP_STAND_IN_UNCHECKED(unsigned long *, fut_getstampedbuffer, unsigned long code, int size)
{
    unsigned long kind = code >> CODE_SHIFT;
    bool is_of_task =
        kind == SP_FXT_TASK_NAME || kind == SP_FXT_START_CODELET_BODY || kind == SP_FXT_END_CODELET_BODY;
    if (!is_of_task || !is_watching || (size_t)size > HEAD_SIZE + sizeof own.words)
        return SP_NEXT(fut_getstampedbuffer)(code, size);
    own.code = code;
    return own.words;
}

static void record(unsigned long code, const unsigned long *words, int size);

static void add_event(unsigned long kind, const unsigned long *words, size_t count)
{
    record(kind << CODE_SHIFT | (count + 1), words, (int)(HEAD_SIZE + count * sizeof *words));
}

#define ADD_EVENT(kind, ...)                                                                                 \
    add_event((kind), (unsigned long[]){__VA_ARGS__}, sizeof((unsigned long[]){__VA_ARGS__}) / sizeof(long))

/* 1.3 has the name in the event of the start. */
static void add_name(unsigned long job, const char *name)
{
    unsigned long words[8] = {job, (unsigned long)sp_thread_id()};
    size_t length = strnlen(name, sizeof words - 2 * sizeof *words - 1);
    memcpy(&words[2], name, length);
    if (SP_STARPU_1_4)
        add_event(SP_FXT_TASK_NAME, words, 3 + length / sizeof *words);
}

static const char *name_of(unsigned long job)
{
    struct starpu_task *task = sp_real.task_get_current();
    const char *name = task && sp_real.task_get_job_id(task) == job ? sp_real.task_get_name(task) : NULL;
    return name ? name : "unknown";
}

/* The tool lists this task nowhere. */
static void add_empty_task(unsigned long worker)
{
    const unsigned long job = ULONG_MAX - 1;
    unsigned long thread = (unsigned long)sp_thread_id();
    unsigned long node = sp_real.worker_get_memory_node((unsigned)worker);
    unsigned long name = 0;
    memcpy(&name, "-", 2);
    ADD_EVENT(SP_FXT_TASK_EXCLUDE_FROM_DAG, job, 1);
    add_name(job, "-");
    if (SP_STARPU_MASTER) {
        ADD_EVENT(SP_FXT_START_CODELET_BODY, job, 0, worker, node, thread, 0);
        ADD_EVENT(SP_FXT_END_CODELET_BODY, job, 0, 0, worker, thread, 0, name);
    } else {
        ADD_EVENT(SP_FXT_START_CODELET_BODY, job, 0, worker, node, 1, name);
        ADD_EVENT(SP_FXT_END_CODELET_BODY, job, 0, 0, worker, thread, name);
    }
}

/* False if the worker has had a task in the trace before, or is none. */
static bool is_first_task_of(unsigned long worker)
{
    bool is_first = worker < STARPU_NMAXWORKERS && !has_started_task[worker];
    if (is_first)
        has_started_task[worker] = true;
    return is_first;
}

static void add_what_is_lacking(unsigned long kind, const unsigned long *words)
{
    unsigned long job = words[JOB_WORD];
    if (kind == SP_FXT_TASK_NAME) {
        own.named_job = job;
    } else if (kind == SP_FXT_START_CODELET_BODY) {
        is_first_task_of(words[STARTING_WORKER_WORD]);
        if (SP_STARPU_1_4 && own.named_job != job)
            add_name(job, name_of(job));
    } else if (is_first_task_of(words[ENDING_WORKER_WORD])) {
        add_empty_task(words[ENDING_WORKER_WORD]);
    }
}

SP_STAND_IN_UNCHECKED(void, fut_commitstampedbuffer, int size)
{
    unsigned long code = own.code;
    if (!code) {
        SP_NEXT(fut_commitstampedbuffer)(size);
        return;
    }
    own.code = 0;
    add_what_is_lacking(code >> CODE_SHIFT, own.words);
    record(code, own.words, size);
}

static void record(unsigned long code, const unsigned long *words, int size)
{
    memcpy(SP_NEXT(fut_getstampedbuffer)(code, size), words, (size_t)size - HEAD_SIZE);
    SP_NEXT(fut_commitstampedbuffer)(size);
}

/*
 * Exports a made-up trace on stdout, in the environment's locale. FORMAT is paje, perfetto, csv or dot.
 *
 *   export_sample FORMAT ranks          two ranks with a little of everything
 *   export_sample FORMAT names NAME...  a kernel, a region and a phase of each name
 *   export_sample FORMAT graph WIDTH    tasks with dependencies, of which WIDTH stand before a barrier
 *   export_sample FORMAT random SEED    500 tasks, 500 regions and 100 messages that overlap
 */
#include "tool/report/export/export.h"

#include <locale.h>
#include <string.h>

#define ADD(array, ...)                                                                                      \
    do {                                                                                                     \
        if (!sp_array_push(&(array)))                                                                        \
            abort();                                                                                         \
        (array).items[(array).count - 1] = (__typeof__(*(array).items)){__VA_ARGS__};                        \
    } while (0)

static const int64_t ms = 1000000;
static struct sp_profile profile;
static struct sp_trace trace = {.complete = true};

static struct sp_task *add_task(const char *kernel, uint32_t worker, int64_t start, int64_t end)
{
    ADD(trace.tasks, .ready = start / 2, .start = start, .end = end, .worker = worker,
        .kernel = sp_profile_kernel(&profile, kernel, 0), .region = SP_NONE, .iteration = SP_NONE,
        .submitter = SP_NONE, .first_edge = (uint32_t)trace.edges.count);
    return &trace.tasks.items[trace.tasks.count - 1];
}

static void add_control(int64_t instant)
{
    struct sp_task *task = add_task("potrf", SP_NONE, instant, instant);
    task->kind = SP_TASK_CONTROL;
    task->kernel = SP_NONE;
}

static uint32_t add_span(enum sp_timer_kind kind, uint32_t parent, const char *name, int64_t begin,
                         int64_t end)
{
    uint32_t timer = sp_profile_timer(&profile, kind, parent, name);
    ADD(trace.spans, .begin = begin, .end = end, .kind = kind, .timer = timer);
    return timer;
}

static void add_ranks(void)
{
    sp_profile_kernel(&profile, "potrf", 0xff0000);
    uint32_t solve = add_span(SP_REGION, SP_NONE, "solve", 0, 9 * ms);
    uint32_t panel = add_span(SP_REGION, solve, "panel", 0, 2 * ms);
    add_span(SP_PHASE, SP_NONE, "submit", 0, 3 * ms);
    add_span(SP_PHASE, SP_NONE, "drain", 3 * ms, 10 * ms);

    struct sp_task *task = add_task("potrf", 0, 1 * ms, 2 * ms + ms / 2);
    task->flops = 1234.5;
    task->bytes = 4096;
    task->region = panel;
    task->iteration = sp_profile_iteration(&profile, sp_profile_iteration(&profile, SP_NONE, 3), 1);
    add_task("empty", 0, 3 * ms, 3 * ms);
    add_task("trsm", 0, 3 * ms, 5 * ms);
    add_task("gemm", 1, 6 * ms, 8 * ms);
    add_task("gemm", 1, 7 * ms, 9 * ms + 1);
    add_control(0);

    ADD(trace.waits, .begin = 4 * ms, .end = 9 * ms, .kind = SP_WAIT_ALL);
    ADD(trace.deliveries, .sent = 5 * ms, .received = 6 * ms, .destination = 1, .bytes = 800);
    ADD(trace.deliveries, .sent = 9 * ms, .received = 8 * ms, .source = 1, .bytes = 8);
    for (int rank = 0; rank < 2; rank++)
        ADD(trace.windows, .rank = rank, .end = 10 * ms);
}

static void add_names(char **names)
{
    for (int64_t begin = 0; *names; names++, begin += ms) {
        uint32_t region = add_span(SP_REGION, SP_NONE, *names, begin, begin + ms);
        add_span(SP_PHASE, SP_NONE, *names, begin, begin + ms);
        add_task(*names, 0, begin, begin + ms)->region = region;
    }
}

/* The last task of the fan is long, and a parallel task follows the barrier and the first one. */
static void add_graph(uint32_t width)
{
    trace.edges_known = trace.details_known = trace.priorities_known = true;
    sp_profile_worker(&profile, 0, 1)->name = sp_profile_text(&profile, "CPU 1");
    for (uint32_t i = 0; i < width; i++)
        add_task("fan", 0, i * ms, (i + (i + 1 < width ? 1 : 9)) * ms);
    int64_t barrier = (width + 8) * ms;
    add_control(barrier);
    for (uint32_t i = 0; i < width; i++)
        ADD(trace.edges, i);
    struct sp_task *task = add_task("join", 0, barrier + ms, barrier + 2 * ms);
    ADD(trace.edges, width);
    ADD(trace.edges, 0);
    ADD(trace.members, 0);
    ADD(trace.members, 2);
    ADD(trace.teams, .size = 2);
    ADD(trace.names, "root");
    task->team = task->name = 1;
    task->ready = barrier;
    task->priority = -3;
    task->before = 5000;
    task->fetch = 1000;
    task->after = 2000;
}

/* Few distinct instants, so that ties and empty slices are common. */
static void add_random(unsigned seed)
{
    for (int i = 0; i < 500; i++) {
        int64_t begin = rand_r(&seed) % 200 * ms;
        add_task(i % 3 ? "a" : "b", (uint32_t)i % 2, begin, begin + rand_r(&seed) % 5 * ms);
        begin = rand_r(&seed) % 200 * ms;
        add_span(SP_REGION, SP_NONE, i % 3 ? "c" : "d", begin, begin + rand_r(&seed) % 9 * ms);
        if (i % 5 == 0)
            ADD(trace.deliveries, .sent = begin, .received = begin + (rand_r(&seed) % 4 - 1) * ms,
                .source = i % 2, .destination = rand_r(&seed) % 2);
    }
}

int main(int count, char **words)
{
    if (count < 3 || !setlocale(LC_ALL, ""))
        return 2;
    for (int rank = 0; rank < 2; rank++) {
        sp_profile_rank(&profile, rank);
        sp_profile_worker(&profile, rank, 0)->name = sp_profile_text(&profile, rank ? "GPU \"0\"" : "CPU 0");
        ADD(trace.threads, .rank = rank, .worker = SP_NONE);
    }
    if (strcmp(words[2], "ranks") == 0)
        add_ranks();
    else if (strcmp(words[2], "names") == 0)
        add_names(words + 3);
    else if (strcmp(words[2], "graph") == 0)
        add_graph((uint32_t)strtoul(words[count - 1], NULL, 10));
    else
        add_random((unsigned)strtoul(words[count - 1], NULL, 10));

    struct sp_run run = {.profile = profile, .trace = trace};
    struct sp_error error;
    int status = strcmp(words[1], "paje") == 0       ? sp_export_paje(stdout, &run, &error)
                 : strcmp(words[1], "perfetto") == 0 ? sp_export_perfetto(stdout, &run, &error)
                 : strcmp(words[1], "dot") == 0      ? sp_export_dot(stdout, &profile, &trace)
                                                     : sp_export_task_csv(stdout, &run, &error);
    if (status)
        fprintf(stderr, "%s\n", strerror(-status));
    sp_trace_free(&trace);
    sp_profile_free(&profile);
    return status != 0;
}

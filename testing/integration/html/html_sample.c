/*
 * Writes the HTML report of a made-up run on stdout, in the environment's locale.
 *
 *   html_sample fork                       four tasks on two workers, at whole milliseconds
 *   html_sample cholesky TILES WORKERS
 *   html_sample ranks RANKS WORKERS STEPS  each step of a rank needs a message from the rank before it
 *   html_sample random SEED TASKS LENGTH   times of all sizes, and for each task a region with so long a name
 *   html_sample names NAME...              a kernel, a region and a phase of each name
 *   html_sample stages                     a chain of 40 tasks, a pause, and 600 free tasks of three sizes
 *   html_sample chains FIRST SECOND        two stages, each a chain of so many tasks
 *   html_sample kinds                      a kernel that runs on a core and on a GPU
 *   html_sample pinned                     tasks that are all pinned to the second of two workers
 *   html_sample tiny                       tasks of 1 us, with 10 to 30 us of the runtime after each
 *   html_sample flames                     two kernels with samples; one loses its core; a node fills up
 *   html_sample spike                      a chain with one slow task, in a window that opens after 1 s
 *   html_sample device TASKS               a GPU's tasks, each fed by a transfer; the last but one is slow
 *   html_sample fan TASKS                  so many tasks, a join of them all, and as many that need it
 *   html_sample submitter                  small tasks from a program that pauses, with samples around them
 *   html_sample ring RANKS                 each rank sends to the next, and rank 1's messages are slow
 *   html_sample even                       like tasks that keep two workers busy
 *   html_sample instant                    one task that takes no time
 *   html_sample empty
 */
#include "core/base/clock.h"
#include "synthetic.h"
#include "tool/analysis/samples/naming.h"
#include "tool/report/html/html.h"

#include <locale.h>
#include <string.h>

static struct synthetic run;

static uint32_t add_stay(enum sp_timer_kind kind, uint32_t parent, const char *name, int64_t begin,
                         int64_t end)
{
    uint32_t timer = sp_profile_timer(&run.profile, kind, parent, name);
    struct sp_timer_part part = {.figures.calls = 1};
    sp_moments_add(&part.figures.threads, sp_seconds(end - begin));
    sp_profile_add_timer_part(&run.profile, kind, timer, &part, NULL);
    struct sp_span *span = sp_array_push(&run.trace.spans);
    if (!span)
        abort();
    *span = (struct sp_span){.begin = begin, .end = end, .kind = kind, .timer = timer};
    return timer;
}

/* Worker 0 runs split (0 to 2 ms), short (3 to 4) and join (8 to 10); worker 1 runs long (2 to 8). */
static void add_fork(void)
{
    synthetic_begin(&run, 1, 2);
    uint32_t solve = add_stay(SP_REGION, SP_NONE, "solve", 0, 10 * MILLISECOND);
    run.region = add_stay(SP_REGION, solve, "step", 0, 4 * MILLISECOND);
    run.iteration = sp_profile_iteration(&run.profile, SP_NONE, 7);
    uint32_t split = ADD_TASK(&run, .kernel = "split", .time = 2 * MILLISECOND);
    uint32_t longer = ADD_TASK(&run, .kernel = "long", .time = 6 * MILLISECOND, .bytes = 4000, NEEDS(split));
    run.trace.tasks.items[longer].flops = 12e6;
    uint32_t shorter =
        ADD_TASK(&run, .kernel = "short", .time = MILLISECOND, .neglect = MILLISECOND, NEEDS(split));
    run.iteration = sp_profile_iteration(&run.profile, SP_NONE, 8);
    ADD_TASK(&run, .kernel = "join", .time = 2 * MILLISECOND, NEEDS(longer, shorter));
    synthetic_wait(&run, 0, SP_NONE);
}

static uint32_t add_message(int source, int destination, uint32_t needed)
{
    uint32_t send = ADD_TASK(&run, .kind = SP_TASK_SEND, .rank = source, NEEDS(needed));
    uint32_t receive =
        ADD_TASK(&run, .kind = SP_TASK_RECEIVE, .rank = destination, .time = MILLISECOND / 2, NEEDS(send));
    struct sp_delivery *transfer = sp_array_push(&run.trace.deliveries);
    if (!transfer)
        abort();
    *transfer = (struct sp_delivery){run.trace.tasks.items[send].start, run.trace.tasks.items[receive].end,
                                     source, destination, 8000};
    return receive;
}

static void add_ranks(int ranks, int workers, int steps)
{
    synthetic_begin(&run, ranks, workers);
    uint32_t panel = SP_NONE;
    for (int step = 0; step < steps * ranks; step++) {
        int rank = step % ranks;
        uint32_t message = step ? add_message((step - 1) % ranks, rank, panel) : SP_NONE;
        panel = ADD_TASK(&run, .kernel = "panel", .rank = rank, .time = MILLISECOND, NEEDS(message));
        for (int i = 0; i < 2 * workers; i++)
            ADD_TASK(&run, .kernel = "update", .rank = rank, .time = MILLISECOND, NEEDS(panel));
    }
}

static void add_random(unsigned seed, int tasks, int name_length)
{
    synthetic_begin(&run, 1, 1 + rand_r(&seed) % 8);
    for (int i = 0; i < tasks; i++) {
        char kernel[16], region[1024];
        snprintf(kernel, sizeof kernel, "k%d", rand_r(&seed) % 30);
        snprintf(region, sizeof region, "%0*d", name_length, i);
        run.region = sp_profile_timer(&run.profile, SP_REGION, SP_NONE, region);
        int64_t time = rand_r(&seed) % 1000;
        time <<= rand_r(&seed) % 16;
        uint32_t needed = i ? (uint32_t)(i - 1 - rand_r(&seed) % i % 40) : SP_NONE;
        ADD_TASK(&run, .kernel = kernel, .time = time, .neglect = rand_r(&seed) % 9000, .bytes = 1 << 30,
                 NEEDS(needed));
    }
}

static void add_spike(void)
{
    synthetic_begin(&run, 1, 1);
    run.clock[0] = 1000 * MILLISECOND;
    uint32_t last = SP_NONE;
    for (int i = 0; i < 100; i++)
        last = ADD_TASK(&run, .time = (i == 50 ? 30 : 1) * MILLISECOND, NEEDS(last));
    struct sp_window *window = sp_array_push(&run.trace.windows);
    if (!window)
        abort();
    *window = (struct sp_window){0, run.clock[0], 1400 * MILLISECOND};
}

/* Iteration 2 of the first stage leaves a worker idle for longest: its tasks take 3 ms instead of 1. */
static void add_stages(void)
{
    synthetic_begin(&run, 1, 2);
    uint32_t last = SP_NONE;
    run.region = add_stay(SP_REGION, SP_NONE, "set/up", 0, 60 * MILLISECOND);
    for (unsigned i = 0; i < 40; i++) {
        run.iteration = sp_profile_iteration(&run.profile, SP_NONE, i / 10);
        last = ADD_TASK(&run, .kernel = "link", .pinned = true, .time = (i / 10 == 2 ? 3 : 1) * MILLISECOND,
                        .bytes = i / 10 == 2 ? 3000 : 1000, NEEDS(last));
    }
    synthetic_wait(&run, 0, SP_NONE);
    run.clock[0] += 40 * MILLISECOND;
    run.region = add_stay(SP_REGION, SP_NONE, "solve", 100 * MILLISECOND, 101 * MILLISECOND);
    run.iteration = SP_NONE;
    for (int i = 0; i < 600; i++) {
        int64_t time = MILLISECOND / 10 << i % 3;
        ADD_TASK(&run, .kernel = i % 2 ? "wide" : "other", .time = i == 301 || i == 400 ? 8 * time : time,
                 .bytes = 1000U << i % 3);
    }
}

/* The pause between the stages is as long as the first. */
static void add_chains(int first, int second)
{
    synthetic_begin(&run, 1, 2);
    for (int stage = 0; stage < 2; stage++) {
        uint32_t last = SP_NONE;
        for (int i = 0; i < (stage ? second : first); i++)
            last = ADD_TASK(&run, .kernel = stage ? "solve" : "factor", .time = MILLISECOND, NEEDS(last));
        synthetic_wait(&run, 0, SP_NONE);
        run.clock[0] += stage ? 0 : first * MILLISECOND;
    }
}

/* The core runs 4 tasks of 10 ms. The GPU runs 12 of 1 ms, in two iterations. */
static void add_kinds(void)
{
    synthetic_begin(&run, 1, 2);
    run.profile.workers.items[1].kind = sp_profile_text(&run.profile, "CUDA");
    for (unsigned i = 0; i < 16; i++) {
        run.iteration = sp_profile_iteration(&run.profile, SP_NONE, i / 8);
        ADD_TASK(&run, .pinned = true, .worker = i >= 4, .time = (i >= 4 ? 1 : 10) * MILLISECOND);
    }
}

static void add_pinned(void)
{
    synthetic_begin(&run, 1, 2);
    for (int i = 0; i < 40; i++)
        ADD_TASK(&run, .pinned = true, .worker = 1, .time = MILLISECOND, .neglect = MICROSECOND);
}

static void add_tiny(void)
{
    synthetic_begin(&run, 1, 2);
    for (uint32_t i = 0; i <= 2000; i++)
        ADD_TASK(&run, .time = MICROSECOND, .after = 10000 + 10 * (7 * i % 2001));
}

#define ADD(list, ...)                                                                                       \
    do {                                                                                                     \
        if (sp_array_extend(&(list), (list).count + 1))                                                      \
            abort();                                                                                         \
        (list).items[(list).count - 1] = (__typeof__(*(list).items)){__VA_ARGS__};                           \
    } while (0)

/* Of outer's samples, 75% are in `multiply` and 25% in `pack<T>`, both called by `body`. */
static void add_flames(void)
{
    synthetic_begin(&run, 1, 2);
    ADD_TASK(&run, .kernel = "outer", .time = 100 * MILLISECOND);
    ADD_TASK(&run, .kernel = "inner", .time = 10 * MILLISECOND);
    struct sp_trace *trace = &run.trace;
    trace->tasks.items[0].off_core = 20 * MILLISECOND;
    ADD(trace->off_core, .begin = 40 * MILLISECOND, .end = 80 * MILLISECOND, .time = 20 * MILLISECOND);
    ADD(trace->names, "solver.c:12");
    trace->tasks.items[0].source = 1;
    trace->tasks.items[0].device = 70 * MILLISECOND;

    static const char *const names[] = {"body", "multiply", "pack<T>"};
    for (uint32_t i = 0; i < SP_LENGTH(names); i++) {
        ADD(trace->samples.functions, .name = names[i], .library = "libblas.so");
        ADD(trace->samples.stacks, i ? 0 : SP_NONE, i);
    }
    for (uint32_t i = 0; i < 110; i++)
        ADD(trace->samples.list, .instant = i % 100 * MILLISECOND, .weight = 0.001F, .stack = i < 75 ? 1 : 2,
            .source = SP_NONE, .kernel = i / 100, .task = i / 100, .region = SP_NONE, .period = 1);

    ADD(run.profile.memory_nodes, .id = 0, .name = "NUMA 0", .limit = -1);
    ADD(run.profile.memory_nodes, .id = 1, .name = "CUDA 0", .peak = 3000000, .limit = 4000000);
    ADD(trace->movement.uses, 0, 1000000, 1);
    ADD(trace->movement.uses, 50 * MILLISECOND, 3000000, 1);
    ADD(trace->movement.data, .label = "A(1,2)");
    for (int64_t i = 0; i < 2; i++) {
        struct sp_transfer transfer = {(1 + i) * 10 * MILLISECOND, (3 + i) * 10 * MILLISECOND, 2000000,
                                       .flags = i ? SP_TRANSFER_REFETCHED : 0};
        if (sp_movement_add(&trace->movement, 0, 1, transfer))
            abort();
    }
    if (sp_movement_settle(&trace->movement))
        abort();
}

/* Tile i arrives from 2i to 2i + 1 ms, and task i runs for the next 1 ms. The last task has 14 buffers. */
static void add_device(uint32_t tasks)
{
    synthetic_begin(&run, 1, 1);
    struct sp_trace *trace = &run.trace;
    run.profile.workers.items[0].memory_node = 1;
    if (!sp_profile_memory_node(&run.profile, 0, 0) || !sp_profile_memory_node(&run.profile, 0, 1))
        abort();
    run.profile.memory_nodes.items[0].name = "NUMA 0";
    run.profile.memory_nodes.items[1].name = "CUDA 0";
    ADD(trace->movement.data, .label = "<sum>");
    int status = 0;
    for (uint32_t i = 0; i < tasks; i++) {
        char label[32];
        snprintf(label, sizeof label, "A(%u)", i);
        ADD(trace->movement.data, .label = sp_profile_text(&run.profile, label));
        int64_t begin = run.last_end[0];
        struct sp_transfer transfer = {begin, begin + MILLISECOND, 8000, .data = i + 1};
        ADD_TASK(&run, .time = (i + 2 == tasks ? 9 : 1) * MILLISECOND, .before = MILLISECOND,
                 .fetch = MILLISECOND, NEEDS(i ? i - 1 : SP_NONE));
        struct sp_task *task = &trace->tasks.items[i];
        status |= sp_movement_add(&trace->movement, 0, 1, transfer) ||
                  sp_trace_add_access(trace, task, (struct sp_data_access){.data = i + 1, .mode = SP_READ}) ||
                  (i < 2 && sp_trace_set_tag(trace, task, i ? UINT64_MAX : 0));
        for (int more = i + 1 == tasks ? 13 : 1; more > 0; more--)
            status |= sp_trace_add_access(trace, task, (struct sp_data_access){.mode = SP_UPDATED});
    }
    if (status || sp_movement_settle(&trace->movement))
        abort();
}

static void add_fan(uint32_t tasks)
{
    synthetic_begin(&run, 1, 2);
    SP_ARRAY(uint32_t) firsts = {0};
    for (uint32_t i = 0; i < tasks; i++)
        ADD(firsts, ADD_TASK(&run, .time = MILLISECOND + i));
    uint32_t join = ADD_TASK(&run, .kind = SP_TASK_CONTROL, .needs = firsts.items, .need_count = tasks);
    for (uint32_t i = 0; i < tasks; i++)
        ADD_TASK(&run, .time = MILLISECOND, NEEDS(join));
    sp_array_free(&firsts);
}

/* A submission takes 5 us, and the program pauses once for 30 ms. `push` has 80% of the runtime's time. */
static void add_submitter(void)
{
    synthetic_begin(&run, 1, 2);
    for (int i = 0; i < 20000; i++) {
        ADD_TASK(&run, .time = MICROSECOND, .after = 19 * MICROSECOND);
        run.clock[0] += 5 * MICROSECOND + (i == 10000 ? 30 * MILLISECOND : 0);
    }
    struct sp_samples *samples = &run.trace.samples;
    samples->counters = 1U << SP_COUNTER_TIME;
    samples->stage_count = 1;
    static const char *const names[] = {"worker", "push", "pop"};
    for (uint32_t i = 0; i < SP_LENGTH(names); i++) {
        ADD(samples->functions, .name = names[i], .library = "libstarpu.so");
        ADD(samples->stacks, i ? 0 : SP_NONE, i);
    }
    for (uint32_t i = 0; i < 380; i++)
        ADD(samples->list, .instant = i * MILLISECOND / 2, .weight = 0.001F, .stack = i % 5 ? 1 : 2,
            .source = SP_NONE, .region = SP_NONE, .owner = SP_OWNER_RUNTIME, .period = 1);
}

/* Rank r sends 10 messages of r + 1 kB. They take 1 ms each, but those of rank 1 take 50. */
static void add_ring(int ranks)
{
    synthetic_begin(&run, 1, 1);
    run.profile.world_size = ranks;
    for (int rank = 0; rank < ranks; rank++) {
        int next = (rank + 1) % ranks;
        sp_profile_add_traffic(&run.profile,
                               &(struct sp_traffic){rank, next, 10, INT64_C(10000) * (rank + 1)});
        sp_profile_add_arrivals(
            &run.profile, &(struct sp_arrivals){
                              .rank = next, .source = rank, .messages = 10, .time = rank == 1 ? 0.5 : 0.01});
    }
}

static void add_even(void)
{
    synthetic_begin(&run, 1, 2);
    for (int i = 0; i < 200; i++)
        ADD_TASK(&run, .time = 10 * MILLISECOND, .after = MICROSECOND);
}

static void add_names(char **names)
{
    synthetic_begin(&run, 1, 2);
    run.profile.ranks.items[0].command = run.profile.workers.items[0].name =
        sp_profile_text(&run.profile, names[0]);
    sp_profile_add_note(&run.profile, "%s", names[0]);
    uint32_t last = SP_NONE;
    for (int64_t begin = 0; *names; names++, begin += MILLISECOND) {
        run.region = add_stay(SP_REGION, SP_NONE, *names, begin, begin + MILLISECOND);
        add_stay(SP_PHASE, SP_NONE, *names, begin, begin + MILLISECOND);
        last = ADD_TASK(&run, .kernel = *names, .pinned = true, .time = MILLISECOND, NEEDS(last));
    }
}

int main(int count, char **words)
{
    if (count < 2 || !setlocale(LC_ALL, ""))
        return 2;
    int numbers[3] = {0};
    for (int i = 0; i < 3 && i + 2 < count; i++)
        numbers[i] = (int)strtol(words[i + 2], NULL, 10);

    static const struct {
        const char *name;
        void (*add)(void);
    } fixed[] = {{"fork", add_fork},     {"stages", add_stages}, {"kinds", add_kinds},
                 {"pinned", add_pinned}, {"tiny", add_tiny},     {"flames", add_flames},
                 {"spike", add_spike},   {"even", add_even},     {"submitter", add_submitter}};
    size_t place = 0;
    while (place < SP_LENGTH(fixed) && strcmp(words[1], fixed[place].name) != 0)
        place++;
    if (place < SP_LENGTH(fixed)) {
        fixed[place].add();
    } else if (strcmp(words[1], "cholesky") == 0) {
        synthetic_begin(&run, 1, numbers[1]);
        synthetic_cholesky(&run, (size_t)numbers[0], MILLISECOND);
    } else if (strcmp(words[1], "ranks") == 0) {
        add_ranks(numbers[0], numbers[1], numbers[2]);
    } else if (strcmp(words[1], "random") == 0) {
        add_random((unsigned)numbers[0], numbers[1], numbers[2]);
    } else if (strcmp(words[1], "chains") == 0) {
        add_chains(numbers[0], numbers[1]);
    } else if (strcmp(words[1], "device") == 0) {
        add_device((uint32_t)numbers[0]);
    } else if (strcmp(words[1], "ring") == 0) {
        add_ring(numbers[0]);
    } else if (strcmp(words[1], "fan") == 0) {
        add_fan((uint32_t)numbers[0]);
    } else if (strcmp(words[1], "names") == 0) {
        add_names(words + 2);
    } else {
        synthetic_begin(&run, 1, 2);
        if (strcmp(words[1], "instant") == 0)
            ADD_TASK(&run, .release = MILLISECOND);
    }

    synthetic_end(&run);
    struct sp_report report = {
        .profile = &run.profile, .analysis = &run.analysis, .sections = SP_SECTIONS_OF_PAGE};
    int status = sp_analyse_with_samples(&run.analysis, &run.profile, &run.trace);
    status = status ? status : sp_report_html(stdout, &report, &run.trace);
    if (status)
        fprintf(stderr, "%s\n", strerror(-status));
    synthetic_free(&run);
    return status != 0;
}

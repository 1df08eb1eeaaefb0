/*
 * trace_random SEED STEPS FEATURE...: a random StarPU program. It prints the dependencies that follow from
 * the definition of sequential consistency and from its declarations, as lines "A B". With the features
 * `plans`, `threads` and `nested` it cannot know them all; FxT can.
 */
#include <pthread.h>
#include <starpu.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <unistd.h>

#define HANDLES 6
#define PARTS 3
#define MOST_NODES 8192
#define CHECK(call) ((call) ? (fprintf(stderr, "failed: %s\n", #call), abort()) : (void)0)

/* A task or an acquisition. */
struct node {
    char name[16];
    struct starpu_task *kept; /* if later tasks may depend on it */
    bool tagged;
};

struct datum {
    starpu_data_handle_t handle;
    int values[PARTS];
    int count;
    struct {
        int node, mode;
    } history[MOST_NODES];
};

static struct node nodes[MOST_NODES];
static atomic_int node_count;
static struct datum data[HANDLES], parts[PARTS];
static struct datum planned;
static starpu_data_handle_t planned_parts[PARTS];
static bool unordered, declared, tags, acquires, reuse, partitions, plans, threads, nested;
static atomic_int workers_held;
static struct starpu_data_filter blocks = {.filter_func = starpu_vector_filter_block, .nchildren = PARTS};

static int pick(unsigned *seed, int bound)
{
    return rand_r(seed) % bound;
}

static void work(void *buffers[], void *argument)
{
    (void)buffers;
    for (double end = starpu_timing_now() + (double)((uintptr_t)argument % 40); starpu_timing_now() < end;)
        continue;
}

static struct starpu_codelet any = {.cpu_funcs = {work}, .nbuffers = STARPU_VARIABLE_NBUFFERS};
static struct starpu_codelet zero = {.cpu_funcs = {work}, .nbuffers = 1, .modes = {STARPU_W}, .name = "zero"};
/* 1.3 refuses a reduction that commutes, and 1.4 warns of one that does not. */
static struct starpu_codelet add = {
    .cpu_funcs = {work},
    .nbuffers = 2,
    .modes = {STARPU_RW | (STARPU_MINOR_VERSION > 3 ? STARPU_COMMUTE : 0), STARPU_R},
    .name = "add"};

static int new_node(char letter)
{
    int node = node_count++;
    CHECK(node >= MOST_NODES);
    snprintf(nodes[node].name, sizeof nodes[node].name, "%c%d", letter, node);
    return node;
}

/* An access follows every earlier one, but for its neighbours of the same shared mode. */
static void note_access(struct datum *datum, int node, int mode)
{
    if (threads || nested || mode == STARPU_SCRATCH)
        return;
    int first = datum->count;
    while (mode != STARPU_W && mode != STARPU_RW && first && datum->history[first - 1].mode == mode)
        first--;
    for (int i = 0; i < first; i++)
        printf("%s %s\n", nodes[datum->history[i].node].name, nodes[node].name);
    datum->history[datum->count].node = node;
    datum->history[datum->count++].mode = mode;
}

static void register_datum(struct datum *datum)
{
    starpu_vector_data_register(&datum->handle, STARPU_MAIN_RAM, (uintptr_t)datum->values, PARTS,
                                sizeof(int));
    starpu_data_set_reduction_methods(datum->handle, &add, &zero);
    datum->count = 0;
}

static void declare(struct starpu_task *task, int node, unsigned *seed)
{
    if (tags && !pick(seed, 3)) {
        task->use_tag = nodes[node].tagged = true;
        task->tag_id = (starpu_tag_t)node;
    }
    for (int tries = 0; tries < 4 && node; tries++) {
        int other = node - 1 - pick(seed, node < 20 ? node : 20);
        /* StarPU counts a dependency twice if it is declared just as the other task ends. */
        if (nodes[other].kept && (workers_held || starpu_task_finished(nodes[other].kept)))
            starpu_task_declare_deps(task, 1, nodes[other].kept);
        else if (nodes[other].tagged && task->use_tag)
            starpu_tag_declare_deps(task->tag_id, 1, (starpu_tag_t)other);
        else
            continue;
        printf("%s %s\n", nodes[other].name, nodes[node].name);
    }
    if (declared && !pick(seed, 6)) {
        task->destroy = task->detach = 0;
        nodes[node].kept = task;
    }
}

static void submit(struct datum *pool, int size, unsigned *seed);

static void submit_child(void *argument)
{
    submit(data, HANDLES, &(unsigned){(unsigned)(uintptr_t)argument});
}

static void submit(struct datum *pool, int size, unsigned *seed)
{
    static const int modes[] = {STARPU_R,      STARPU_RW | STARPU_COMMUTE, STARPU_REDUX, STARPU_W, STARPU_RW,
                                STARPU_SCRATCH};
    int node = new_node('T');
    struct starpu_task *task = starpu_task_create();
    task->cl = &any;
    task->name = nodes[node].name;
    task->cl_arg = (void *)(uintptr_t)pick(seed, 1000); // NOLINT(performance-no-int-to-ptr)
    /* StarPU cannot switch plans, or end a reduction, for a task that it does not order. */
    task->sequential_consistency = !unordered || pick(seed, 10);
    task->nbuffers = task->sequential_consistency ? pick(seed, 4) : 1;
    for (int i = 0, first = pick(seed, size); i < task->nbuffers; i++) {
        int index = (first + i) % size;
        /* Each handle has a favourite mode for a while, so that large groups follow each other. */
        int mode = modes[pick(seed, 5) ? (node / 40 + index) % 3 : pick(seed, 6)];
        if (mode == STARPU_REDUX && (pool != data || index == 0 || threads || nested))
            mode = STARPU_R;
        /* Scratch use of a handle would end its reduction at a random moment. */
        if (mode == STARPU_SCRATCH && pool == data && index != 0)
            mode = STARPU_RW;
        if (!task->sequential_consistency)
            index = 0;
        task->handles[i] = pool[index].handle;
        task->modes[i] = task->sequential_consistency ? mode : STARPU_RW;
        if (task->sequential_consistency)
            note_access(&pool[index], node, mode);
    }
    /* Two submissions that race on several handles could order them differently, and wait for each other. */
    if ((threads || nested) && task->nbuffers > 1)
        task->nbuffers = 1;
    if (declared || tags)
        declare(task, node, seed);
    if (nested && !pick(seed, 4)) {
        task->callback_func = submit_child;
        task->callback_arg = (void *)(uintptr_t)rand_r(seed); // NOLINT(performance-no-int-to-ptr)
    }
    CHECK(starpu_task_submit(task));
}

static void release(void *handle)
{
    starpu_data_release(handle);
}

static void acquire(struct datum *datum, unsigned *seed)
{
    int mode = pick(seed, 2) ? STARPU_R : STARPU_RW;
    note_access(datum, new_node('a'), mode);
    if (pick(seed, 2)) {
        CHECK(starpu_data_acquire_cb(datum->handle, mode, release, datum->handle));
    } else {
        CHECK(starpu_data_acquire(datum->handle, mode));
        starpu_data_release(datum->handle);
    }
}

static void note_all_parts(struct datum *whole)
{
    int node = new_node('a');
    note_access(whole, node, STARPU_RW);
    for (int i = 0; i < PARTS; i++)
        note_access(&parts[i], node, STARPU_RW);
}

/* The parts are new handles. Their tasks follow those on the whole, and come before its later ones. */
static void partition(struct datum *datum, unsigned *seed)
{
    starpu_data_partition(datum->handle, &blocks);
    for (int i = 0; i < PARTS; i++) {
        parts[i].handle = starpu_data_get_child(datum->handle, (unsigned)i);
        parts[i].count = 0;
    }
    note_all_parts(datum);
    for (int left = pick(seed, 8); left--;)
        submit(parts, PARTS, seed);
    /* Gathering locks the parts one by one, and can deadlock with a task that still uses several. */
    CHECK(starpu_task_wait_for_all());
    starpu_data_unpartition(datum->handle, STARPU_MAIN_RAM);
    note_all_parts(datum);
}

static void use_plan(unsigned *seed)
{
    int part = pick(seed, PARTS + 1);
    CHECK(starpu_task_insert(&any, pick(seed, 2) ? STARPU_R : STARPU_RW,
                             part < PARTS ? planned_parts[part] : planned.handle, STARPU_R, data[0].handle,
                             STARPU_NAME, nodes[new_node('T')].name, 0));
}

static int steps;

static void *run(void *argument)
{
    unsigned seed = *(unsigned *)argument;
    for (int step = 0; step < steps; step++) {
        struct datum *datum = &data[pick(&seed, HANDLES)];
        int choice = pick(&seed, 60);
        if (choice < 3 && acquires) {
            acquire(datum, &seed);
        } else if (choice == 3 && reuse && datum != data) {
            starpu_data_unregister(datum->handle);
            register_datum(datum);
        } else if (choice == 4 && partitions && datum != data) {
            partition(datum, &seed);
        } else if (choice > 45 && plans) {
            use_plan(&seed);
        } else {
            submit(data, HANDLES, &seed);
        }
    }
    return NULL;
}

static void hold_worker(void *buffers[], void *argument)
{
    (void)buffers;
    (void)argument;
    for (workers_held++; workers_held;)
        usleep(100);
}

static void hold_workers(void)
{
    static struct starpu_codelet hold = {.cpu_funcs = {hold_worker}, .name = "hold"};
    int count = (int)starpu_worker_get_count();
    for (int worker = 0; worker < count; worker++)
        CHECK(starpu_task_insert(&hold, STARPU_EXECUTE_ON_WORKER, worker, 0));
    while (workers_held < count)
        usleep(100);
}

static bool listed(char **words, const char *feature)
{
    return *words && (!strcmp(*words, feature) || listed(words + 1, feature));
}

int main(int argc, char **argv)
{
    CHECK(argc < 3);
    unsigned seed = (unsigned)atoi(argv[1]), seeds[] = {seed, seed + 1000, seed + 2000};
    steps = atoi(argv[2]);
    unordered = listed(argv, "unordered");
    declared = listed(argv, "declared");
    tags = listed(argv, "tags");
    acquires = listed(argv, "acquires");
    reuse = listed(argv, "reuse");
    partitions = listed(argv, "partitions");
    plans = listed(argv, "plans");
    threads = listed(argv, "threads");
    nested = listed(argv, "nested");

    CHECK(starpu_init(NULL));
    for (int i = 0; i < HANDLES; i++)
        register_datum(&data[i]);
    register_datum(&planned);
    starpu_data_partition_plan(planned.handle, &blocks, planned_parts);
    if (listed(argv, "held"))
        hold_workers();
    pthread_t others[2];
    for (int i = 0; threads && i < 2; i++)
        CHECK(pthread_create(&others[i], NULL, run, &seeds[i + 1]));
    run(seeds);
    workers_held = 0;
    for (int i = 0; threads && i < 2; i++)
        CHECK(pthread_join(others[i], NULL));
    CHECK(starpu_task_wait_for_all());

    starpu_data_partition_clean(planned.handle, PARTS, planned_parts);
    starpu_data_unregister(planned.handle);
    for (int i = 0; i < HANDLES; i++)
        starpu_data_unregister(data[i].handle);
    CHECK(starpu_task_wait_for_all());
    for (int i = 0; i < node_count; i++)
        if (nodes[i].kept)
            starpu_task_destroy(nodes[i].kept);
    starpu_shutdown();
    return 0;
}

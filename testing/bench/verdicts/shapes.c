/*
 * shapes dense|sparse|iterative|batch [OPTION...]: the task graphs of four kinds of solver. They know nothing
 * of starprof, and without options they have no fault. Each shape's function lists its options; times are
 * microseconds. With `setup`, any of them runs its own code for so long before its first task.
 */
#include "load.h"

#include <stdbool.h>
#include <stdio.h>

static int priority, pinned_to = -1;

/* The arguments after the time are {handle, mode}. */
#define SUBMIT(kernel, time, ...)                                                                            \
    submit((kernel), (time), (struct starpu_data_descr[]){__VA_ARGS__},                                      \
           sizeof((struct starpu_data_descr[]){__VA_ARGS__}) / sizeof(struct starpu_data_descr))

static void submit(struct starpu_codelet *kernel, long microseconds, struct starpu_data_descr *data,
                   int count)
{
    check(starpu_task_insert(kernel, STARPU_VALUE, &microseconds, sizeof microseconds, STARPU_DATA_MODE_ARRAY,
                             data, count, STARPU_PRIORITY, priority, STARPU_EXECUTE_ON_WORKER, pinned_to, 0));
}

/* The option `waits` makes any shape a fork-join program. */
static void end_step(void)
{
    if (option("waits", 0))
        check(starpu_task_wait_for_all());
}

/* In `split` tasks that can run at once. The task with no kernel makes the tile's readers wait for them all.
 */
static void factorise_diagonal(starpu_data_handle_t tile, long time, long split)
{
    static struct starpu_codelet potrf = KERNEL("potrf");
    static struct starpu_codelet join = {.where = STARPU_NOWHERE, .nbuffers = 1, .modes = {STARPU_RW}};
    for (long piece = 0; piece < split; piece++)
        SUBMIT(&potrf, time / split, {tile, split > 1 ? STARPU_R : STARPU_RW});
    if (split > 1)
        check(starpu_task_insert(&join, STARPU_RW, tile, 0));
}

/* A tiled Cholesky factorisation. `potrf` is the time of that kernel, and `split` the tasks that share it. */
static void dense(void)
{
    enum {
        TILES = 10
    };
    static struct starpu_codelet trsm = KERNEL("trsm"), syrk = KERNEL("syrk"), gemm = KERNEL("gemm");
    long unit = option("unit", 800);
    starpu_data_handle_t a[TILES][TILES];
    for (int m = 0; m < TILES; m++)
        for (int n = 0; n <= m; n++)
            a[m][n] = new_handle();
    for (int k = 0; k < TILES; k++) {
        priority = 2 * TILES - 2 * k;
        factorise_diagonal(a[k][k], option("potrf", 3 * unit), option("split", 1));
        end_step();
        for (int m = k + 1; m < TILES; m++)
            SUBMIT(&trsm, 4 * unit, {a[k][k], STARPU_R}, {a[m][k], STARPU_RW});
        end_step();
        for (int n = k + 1; n < TILES; n++) {
            priority = 2 * TILES - k - n;
            SUBMIT(&syrk, 4 * unit, {a[n][k], STARPU_R}, {a[n][n], STARPU_RW});
            for (int m = n + 1; m < TILES; m++)
                SUBMIT(&gemm, 6 * unit, {a[m][k], STARPU_R}, {a[n][k], STARPU_R}, {a[m][n], STARPU_RW});
        }
        end_step();
    }
}

enum {
    TREE_LEVELS = 6,
    FRONT_BLOCKS = 4
};

/* A supernode, whose children's updates reach its blocks in any order. Nodes are numbered as in a heap. */
static void eliminate(int node, int level, long size, const starpu_data_handle_t *parent)
{
    static struct starpu_codelet factor = KERNEL("factor"), update = KERNEL("update"),
                                 leaf_update = KERNEL("leaf_update");
    starpu_data_handle_t pivots = new_handle(), blocks[FRONT_BLOCKS];
    for (int block = 0; block < FRONT_BLOCKS; block++)
        blocks[block] = new_handle();
    bool is_leaf = level + 1 == TREE_LEVELS;
    for (int child = 0; !is_leaf && child < 2; child++)
        eliminate(2 * node + child, level + 1, size * 3 / 4, blocks);

    spend(option("analysis", 0));
    /* Only the last quarter of the tree goes to the second worker. */
    pinned_to = option("mapped", 0) ? level >= 2 && node >> (level - 2) == 7 : -1;
    SUBMIT(&factor, uneven(size / 2), {pivots, STARPU_RW}, {blocks[0], STARPU_R}, {blocks[1], STARPU_R},
           {blocks[2], STARPU_R}, {blocks[3], STARPU_R});
    long pieces = is_leaf ? option("pieces", 1) : 1;
    for (int block = 0; parent && block < FRONT_BLOCKS; block++) {
        long time = uneven(size);
        for (long piece = 0; piece < pieces; piece++)
            SUBMIT(is_leaf ? &leaf_update : &update, time * (piece + 1) / pieces - time * piece / pieces,
                   {pivots, STARPU_R}, {parent[block], STARPU_RW | STARPU_COMMUTE});
    }
}

/*
 * An elimination tree, whose tasks differ in size and set no flops.
 *
 *   analysis  the program's own time before each supernode
 *   mapped    subtrees are pinned to two workers, unevenly
 *   pieces    each update of a leaf is this many tasks, with the same work in all
 *   band      a second tree, submitted last, which is one chain of this many tasks
 *   urgent    that chain has a higher priority
 */
static void sparse(void)
{
    static struct starpu_codelet banded = KERNEL("banded");
    long size = option("size", 5000);
    eliminate(1, 0, size, NULL);
    starpu_data_handle_t band = new_handle();
    priority = (int)option("urgent", 0);
    for (long link = option("band", 0); link > 0; link--)
        SUBMIT(&banded, size, {band, STARPU_RW});
}

/* Each series of StarPU insists on its own. */
#define COMBINING_MODE (STARPU_MINOR_VERSION < 4 ? STARPU_RW : STARPU_RW | STARPU_COMMUTE)

static void do_nothing(void **buffers, void *argument)
{
    (void)buffers;
    (void)argument;
}

/* Jacobi's iteration on blocks of uneven cost, with the residual's norm as a reduction. */
static void iterative(void)
{
    enum {
        BLOCKS = 10
    };
    static struct starpu_codelet product = KERNEL("spmv"), dot = KERNEL("dot"), axpy = KERNEL("axpy");
    static struct starpu_codelet zero = {
        .cpu_funcs = {do_nothing}, .nbuffers = 1, .modes = {STARPU_W}, .name = "zero"};
    static struct starpu_codelet add = {
        .cpu_funcs = {do_nothing}, .nbuffers = 2, .modes = {COMBINING_MODE, STARPU_R}, .name = "add"};
    long unit = option("unit", 1000);
    starpu_data_handle_t x[BLOCKS], y[BLOCKS];
    for (int block = 0; block < BLOCKS; block++) {
        x[block] = new_handle();
        y[block] = new_handle();
    }
    for (long step = option("steps", 12); step > 0; step--) {
        starpu_data_handle_t norm = new_handle();
        starpu_data_set_reduction_methods(norm, &add, &zero);
        for (int block = 0; block < BLOCKS; block++)
            SUBMIT(&product, uneven(4 * unit), {x[(block + BLOCKS - 1) % BLOCKS], STARPU_R},
                   {x[block], STARPU_R}, {x[(block + 1) % BLOCKS], STARPU_R}, {y[block], STARPU_W});
        end_step();
        for (int block = 0; block < BLOCKS; block++)
            SUBMIT(&dot, uneven(unit), {y[block], STARPU_R}, {norm, STARPU_REDUX});
        end_step();
        for (int block = 0; block < BLOCKS; block++)
            SUBMIT(&axpy, uneven(2 * unit), {y[block], STARPU_R}, {x[block], STARPU_RW});
        static struct starpu_codelet monitor = KERNEL("monitor");
        SUBMIT(&monitor, unit / 4, {norm, STARPU_R});
        end_step();
    }
}

/*
 * Independent tasks, which any worker can run.
 *
 *   spikes     a few of them take this many times as long
 *   last       the time of one more task, and `split` the tasks that share it
 *   alternate  they are pinned to the first two workers in turn
 */
static void batch(void)
{
    static struct starpu_codelet sample = KERNEL("sample"), summary = KERNEL("summary");
    sample.opencl_funcs[0] = take_device_time;
    long unit = option("unit", 3000);
    for (long i = 0; i < option("tasks", 100); i++) {
        pinned_to = option("alternate", 0) ? (int)i % 2 : -1;
        submit(&sample, i % 25 == 12 ? unit * option("spikes", 1) : unit, NULL, 0);
    }
    for (long piece = 0; option("last", 0) && piece < option("split", 1); piece++)
        submit(&summary, option("last", 0) / option("split", 1), NULL, 0);
}

static const struct shape {
    const char *name;
    void (*submit)(void);
} shapes[] = {{"dense", dense}, {"sparse", sparse}, {"iterative", iterative}, {"batch", batch}, {NULL, NULL}};

int main(int count, char **arguments)
{
    (void)count;
    read_options(arguments + 1);
    const struct shape *shape = shapes;
    while (shape->name && !option(shape->name, 0))
        shape++;
    if (!shape->name) {
        fputs("Usage: shapes dense|sparse|iterative|batch [OPTION...]\n", stderr);
        return 2;
    }
    check(starpu_init(NULL));
    make_idle_workers_yield();
    spend(option("setup", 0));
    shape->submit();
    check(starpu_task_wait_for_all());
    release_handles();
    starpu_shutdown();
    return 0;
}

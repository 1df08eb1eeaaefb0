/* Kernels and programs whose time in each function is known. */
#include "../core/support.h"
#include "burn.h"

#include <dlfcn.h>
#include <starprof.h>
#include <starpu.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

BURNER(heavy)
BURNER(light)
BURNER(read_mesh)
BURNER(prepare)
BURNER(helping)
BURNER(standing_by)
BURNER(in_callback)
BURNER(calibrating)
void refine(long steps) __asm__("__mesh_MOD_refine");
BURNER(refine)

static long steps_a_millisecond;

static double thread_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + (double)used.tv_nsec / 1e9;
}

static void start(void)
{
    double began = thread_seconds();
    calibrating(20000000);
    steps_a_millisecond = (long)(20000 / (thread_seconds() - began));
    start_starpu();
}

static long ms(long milliseconds)
{
    return milliseconds * steps_a_millisecond;
}

/* The empty statement keeps the last call from becoming a jump. */
#define KERNEL(name, body)                                                                                   \
    static void name(void **buffers, void *argument)                                                         \
    {                                                                                                        \
        (void)buffers, (void)argument;                                                                       \
        body;                                                                                                \
        __asm__ volatile("");                                                                                \
    }

KERNEL(split_kernel, (heavy(ms(9)), light(ms(scenario_size(3)))))
KERNEL(plain_kernel, light(ms(6)))
static struct starpu_codelet split = CODELET("split", split_kernel), plain = CODELET("plain", plain_kernel);
static struct starpu_codelet brief = CODELET("brief", empty_kernel);

/* Two stages: 1.2 s of split, of which 0.3 s in light, and 0.6 s of plain. */
static void shares(void)
{
    start();
    submit(&split, 100, 0);
    starpu_task_wait_for_all();
    submit(&plain, 100, 0);
    printf("%d\n", __LINE__ + 1);
    CHECK(starpu_task_insert(&brief, 0) == 0);
    stop_starpu();
}

static void few_tasks(void)
{
    start();
    submit(&plain, 30, 0);
    stop_starpu();
}

static void (*plugin_entry)(long);
static void assemble(void **buffers, void *argument) __asm__("_ZN6solver8assembleIdEEvPPvS1_");
KERNEL(assemble, (plugin_entry(ms(6)), refine(ms(4))))

static void libraries(void)
{
    static struct starpu_codelet unnamed = CODELET(NULL, assemble);
    start();
    void *plugin = dlopen(getenv("PLUGIN"), RTLD_NOW);
    CHECK(plugin && (plugin_entry = (void (*)(long))dlsym(plugin, "plugin_entry")));
    submit(&unnamed, 25, 0);
    starpu_task_wait_for_all();
    CHECK(dlclose(plugin) == 0 && !dlopen("libdw.so.1", RTLD_NOW | RTLD_NOLOAD) &&
          !dlopen("libelf.so.1", RTLD_NOW | RTLD_NOLOAD));
    stop_starpu();
}

static void slow_program(void)
{
    start();
    starprof_begin("input");
    read_mesh(ms(200));
    starprof_end("input");
    for (int i = 0; i < 40; i++) {
        submit(&brief, 1, 0);
        prepare(ms(10));
    }
    submit(&brief, 1, 0);
    stop_starpu();
}

static void *help(void *unused)
{
    helping(ms(10));
    return unused;
}

static void *stand_by(void *unused)
{
    standing_by(ms(150));
    return unused;
}

static void call_back(void *unused)
{
    (void)unused;
    in_callback(ms(5));
}

KERNEL(threaded_kernel, run_threads(2, help, NULL))

static void threads(void)
{
    static struct starpu_codelet threaded = {
        .name = "threaded", .cpu_funcs = {threaded_kernel}, .callback_func = call_back};
    start();
    submit(&threaded, 20, 0);
    run_threads(1, stand_by, NULL);
    stop_starpu();
}

#ifdef _OPENMP
static void in_parallel(void (*burn)(long))
{
#pragma omp parallel num_threads(2)
    burn(ms(5));
}

KERNEL(first_loop, in_parallel(heavy))
KERNEL(second_loop, in_parallel(light))

static void openmp(void)
{
    static struct starpu_codelet first = CODELET("first", first_loop),
                                 second = CODELET("second", second_loop);
    start();
    for (int i = 0; i < 30; i++) {
        submit(&first, 1, 0);
        submit(&second, 1, 0);
    }
    stop_starpu();
}
#else
static void openmp(void)
{
    exit(77);
}
#endif

static atomic_long faults, switches;

static void touch_pages(void)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE), size = 500 * page;
    volatile char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    madvise((void *)memory, size, MADV_NOHUGEPAGE);
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    for (size_t at = 0; at < size; at += page)
        memory[at] = 1;
    getrusage(RUSAGE_THREAD, &after);
    faults += after.ru_minflt - before.ru_minflt;
    munmap((void *)memory, size);
}

static void take_naps(void)
{
    struct rusage before, after;
    getrusage(RUSAGE_THREAD, &before);
    for (int i = 0; i < 10; i++)
        nap(0.001);
    getrusage(RUSAGE_THREAD, &after);
    switches += after.ru_nvcsw + after.ru_nivcsw - before.ru_nvcsw - before.ru_nivcsw;
}

KERNEL(faulting_kernel, touch_pages())
KERNEL(napping_kernel, take_naps())

/* Prints the page faults of the one kernel and the switches of the other, as getrusage has them. */
static void counters(void)
{
    static struct starpu_codelet faulting = CODELET("faulting", faulting_kernel),
                                 napping = CODELET("napping", napping_kernel);
    start();
    for (int i = 0; i < 20; i++) {
        submit(&faulting, 1, 0);
        submit(&napping, 1, 0);
    }
    stop_starpu();
    printf("%ld %ld\n", faults, switches);
}

KERNEL(endless_kernel, heavy(ms(60000)))

static void stuck(void)
{
    static struct starpu_codelet endless = CODELET("endless", endless_kernel);
    start();
    submit(&plain, 30, 0);
    starpu_task_wait_for_all();
    submit(&endless, 1, 0);
    stop_starpu();
}

static void windows(void)
{
    start();
    read_mesh(ms(100));
    starprof_start();
    prepare(ms(100));
    starprof_stop();
    read_mesh(ms(100));
    stop_starpu();
}

SCENARIOS(SCENARIO(shares), SCENARIO(few_tasks), SCENARIO(libraries), SCENARIO(slow_program),
          SCENARIO(threads), SCENARIO(openmp), SCENARIO(counters), SCENARIO(stuck), SCENARIO(windows))

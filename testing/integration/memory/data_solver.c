/* Data that moves between the main memory and a disk. Each scenario prints StarPU's bus counters as JSON. */
#include "../core/support.h"
#include "timed_disk.h"

#include <starprof.h>
#include <starpu.h>
#include <string.h>
#include <sys/mman.h>

enum {
    MEBIBYTE = 1 << 20,
    SMALL = 4096,
    BLOCKS = 24,
    SWEEPS = 4
};

static unsigned char *bytes_of(void *vector)
{
    return (unsigned char *)STARPU_VECTOR_GET_PTR(vector); // NOLINT(performance-no-int-to-ptr)
}

static void fill(void **buffers, void *argument)
{
    (void)argument;
    memset(bytes_of(*buffers), 0, STARPU_VECTOR_GET_NX(*buffers));
}

static void add_one(void **buffers, void *argument)
{
    (void)argument;
    bytes_of(*buffers)[STARPU_VECTOR_GET_NX(*buffers) - 1]++;
}

static void check(void **buffers, void *argument)
{
    (void)argument;
    CHECK(bytes_of(*buffers)[MEBIBYTE - 1] == SWEEPS);
}

static struct starpu_codelet
    filling = {.name = "fill", .cpu_funcs = {fill}, .nbuffers = 1, .modes = {STARPU_W}},
    updating = {.name = "update", .cpu_funcs = {add_one}, .nbuffers = 1, .modes = {STARPU_RW}},
    reading = {.name = "read", .cpu_funcs = {spinning_kernel}, .nbuffers = 1, .modes = {STARPU_R}},
    /* As a device's kernel would, it has its data elsewhere than in the main memory. */
    afar = {.name = "afar",
            .cpu_funcs = {empty_kernel},
            .nbuffers = 1,
            .modes = {STARPU_RW},
            .specific_nodes = 1};

static void run_on(struct starpu_codelet *codelet, starpu_data_handle_t handle, long microseconds)
{
    struct starpu_task *task = task_of(codelet, microseconds);
    task->handles[0] = handle;
    CHECK(starpu_task_submit(task) == 0);
}

static void hold(starpu_data_handle_t handle, unsigned node, enum starpu_data_access_mode mode)
{
    CHECK(starpu_data_acquire_on_node(handle, (int)node, mode) == 0);
    starpu_data_release_on_node(handle, (int)node);
}

static void finish(void)
{
    printf("[");
    for (int bus = 0, printed = 0; bus < starpu_bus_get_count(); bus++) {
        struct starpu_profiling_bus_info info;
        char source[64];
        CHECK(starpu_bus_get_profiling_info(bus, &info) == 0);
        starpu_memory_node_get_name((unsigned)starpu_bus_get_src(bus), source, sizeof source);
        if (info.transfer_count)
            printf("%s[\"%s\", %d, %lld]", printed++ ? ", " : "", source, info.transfer_count,
                   (long long)info.transferred_bytes);
    }
    printf("]\n");
    stop_starpu();
}

/* Run it with too little memory, and a disk to swap to. */
static void spill(void)
{
    start_starpu();
    starpu_data_handle_t blocks[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        starpu_vector_data_register(&blocks[i], -1, 0, MEBIBYTE, 1);
        starpu_data_set_name(blocks[i], "block \"B\"");
        starpu_data_set_coordinates(blocks[i], 2, i, -1);
        run_on(&filling, blocks[i], 0);
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        CHECK(starpu_task_wait_for_all() == 0);
        for (int i = 0; i < BLOCKS; i++)
            run_on(&updating, blocks[i], 0);
    }
    struct starpu_codelet checking = {
        .name = "check", .cpu_funcs = {check}, .nbuffers = 1, .modes = {STARPU_R}};
    for (int i = 0; i < BLOCKS; i++)
        run_on(&checking, blocks[i], 0);
    CHECK(starpu_task_wait_for_all() == 0);
    for (int i = 0; i < BLOCKS; i++)
        starpu_data_unregister(blocks[i]);
    finish();
}

static starpu_data_handle_t small_vector(struct starpu_data_interface_ops *interface, const char *name)
{
    static unsigned char room[64][SMALL];
    static int used;
    uintptr_t bytes = (uintptr_t)room[used++ % 64];
    starpu_data_handle_t handle;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, bytes, SMALL, 1);
    if (interface) {
        struct starpu_vector_interface vector =
            *(struct starpu_vector_interface *)starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM);
        starpu_data_unregister(handle);
        starpu_data_register(&handle, STARPU_MAIN_RAM, &vector, interface);
        CHECK(starpu_data_get_interface_ops(handle) == interface);
    }
    starpu_data_set_name(handle, name);
    return handle;
}

static int own_copies;

static size_t own_size(starpu_data_handle_t handle)
{
    return starpu_interface_vector_ops.get_size(handle);
}

static int own_copy(void *source, unsigned from, void *destination, unsigned to, void *channel)
{
    own_copies++;
    return starpu_interface_vector_ops.copy_methods->any_to_any(source, from, destination, to, channel);
}

static void three_round_trips(starpu_data_handle_t handle, unsigned disk)
{
    for (int trip = 0; trip < 3; trip++) {
        run_on(&updating, handle, 0);
        hold(handle, disk, STARPU_RW);
    }
    hold(handle, STARPU_MAIN_RAM, STARPU_R);
    CHECK(bytes_of(starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM))[SMALL - 1] == 3);
    starpu_data_unregister(handle);
}

/* One calls the vector's own functions, one can only be packed, and with an argument one is read-only. */
static void own_interfaces(void)
{
    static const struct starpu_data_copy_methods by_vector = {.any_to_any = own_copy}, none = {0};
    static struct starpu_data_interface_ops calling, packed;
    start_starpu();
    calling = packed = starpu_interface_vector_ops;
    calling.interfaceid = starpu_data_interface_get_next_id();
    packed.interfaceid = starpu_data_interface_get_next_id();
    calling.get_size = own_size;
    calling.copy_methods = &by_vector;
    packed.copy_methods = &none;
    struct starpu_data_interface_ops *first = &calling;
    if (scenario_size(0)) {
        first = mmap(NULL, sizeof *first, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        CHECK(first != MAP_FAILED);
        *first = calling;
        CHECK(mprotect(first, sizeof *first, PROT_READ) == 0);
    }
    starpu_data_handle_t one = small_vector(first, "calling"), other = small_vector(&packed, "packed");
    int disk = starpu_disk_register(&starpu_disk_unistd_ops, (void *)".", 100 * MEBIBYTE);
    CHECK(disk > 0);
    three_round_trips(one, (unsigned)disk);
    three_round_trips(other, (unsigned)disk);
    CHECK(own_copies == 6);
    finish();
}

/* The program changes its table of methods after the registration. */
static void changed_method(void)
{
    static struct starpu_data_copy_methods methods;
    static struct starpu_data_interface_ops interface;
    start_starpu();
    interface = starpu_interface_vector_ops;
    interface.interfaceid = starpu_data_interface_get_next_id();
    methods = *interface.copy_methods;
    interface.copy_methods = &methods;
    starpu_data_handle_t handle = small_vector(&interface, "changed");
    methods.any_to_any = own_copy;
    three_round_trips(handle, timed_disk_register(0));
    CHECK(own_copies == 6);
    finish();
}

static void release(void *handle)
{
    starpu_data_release(handle);
}

/* The same data goes to the disk after each way of writing it. */
static void writes(void)
{
    start_starpu();
    unsigned disk = timed_disk_register(0);
    starpu_data_handle_t handle = small_vector(NULL, "written");
    hold(handle, disk, STARPU_R);
    run_on(&updating, handle, 0);
    hold(handle, disk, STARPU_R);
    hold(handle, STARPU_MAIN_RAM, STARPU_W);
    hold(handle, disk, STARPU_R);
    CHECK(starpu_data_acquire_cb(handle, STARPU_RW, release, handle) == 0);
    hold(handle, disk, STARPU_R);

    /* StarPU switches between partitions with such a task, which reaches no hook when it writes. */
    struct starpu_codelet nowhere = {.where = STARPU_NOWHERE,
                                     .nbuffers = 1,
                                     .modes = {STARPU_RW},
                                     .specific_nodes = 1,
                                     .nodes = {STARPU_MAIN_RAM}};
    run_on(&nowhere, handle, 0);
    hold(handle, disk, STARPU_R);
    run_on(&reading, handle, 0);
    hold(handle, disk, STARPU_R);
    starpu_data_unregister(handle);

    /* Another handle, most likely at the same address. */
    handle = small_vector(NULL, "next");
    hold(handle, disk, STARPU_R);
    starpu_data_unregister(handle);
    finish();
}

/* Ten copies of 20 ms each, of which the first two come before a reset and the last two outside the window.
 */
static void windows(void)
{
    start_starpu();
    unsigned disk = timed_disk_register(0.02);
    starpu_data_handle_t handle = small_vector(NULL, "timed");
    for (int trip = 0; trip < 5; trip++) {
        if (trip == 1)
            starprof_reset();
        if (trip == 4)
            starprof_stop();
        hold(handle, disk, STARPU_RW);
        run_on(&updating, handle, 0);
        CHECK(starpu_task_wait_for_all() == 0);
    }
    starpu_data_unregister(handle);
    finish();
}

static void bouncing(void)
{
    start_starpu();
    afar.nodes[0] = (int)timed_disk_register(0.01);
    starpu_data_handle_t handle = small_vector(NULL, "ball");
    for (int trip = 0; trip < 15; trip++) {
        run_on(&afar, handle, 0);
        run_on(&updating, handle, 0);
    }
    starpu_data_unregister(handle);
    finish();
}

/* Tasks of the given microseconds each read data of their own, which takes 10 ms to come. */
static void streaming(void)
{
    start_starpu();
    unsigned disk = timed_disk_register(0.01);
    starpu_data_handle_t handles[BLOCKS];
    for (int i = 0; i < BLOCKS; i++) {
        starpu_vector_data_register(&handles[i], -1, 0, SMALL, 1);
        hold(handles[i], disk, STARPU_W);
    }
    for (int i = 0; i < BLOCKS; i++)
        run_on(&reading, handles[i], scenario_size(0));
    for (int i = 0; i < BLOCKS; i++)
        starpu_data_unregister(handles[i]);
    finish();
}

/* A device is sent pinned data, and does nothing with it. */
static void device_stream(void)
{
    enum {
        SIZE = 8 * MEBIBYTE
    };
    struct starpu_codelet device = {
        .name = "device", .opencl_funcs = {empty_kernel}, .nbuffers = 1, .modes = {STARPU_R}};
    start_starpu();
    void *pinned;
    CHECK(starpu_malloc(&pinned, SIZE) == 0);
    memset(pinned, 1, SIZE);
    starpu_data_handle_t handles[BLOCKS];
    for (int i = 0; i < BLOCKS; i++)
        starpu_vector_data_register(&handles[i], STARPU_MAIN_RAM, (uintptr_t)pinned, SIZE, 1);
    for (int i = 0; i < BLOCKS; i++)
        run_on(&device, handles[i], 0);
    for (int i = 0; i < BLOCKS; i++)
        starpu_data_unregister(handles[i]);
    CHECK(starpu_free_flags(pinned, SIZE, STARPU_MALLOC_PINNED) == 0);
    finish();
}

SCENARIOS(SCENARIO(spill), SCENARIO(own_interfaces), SCENARIO(changed_method), SCENARIO(writes),
          SCENARIO(windows), SCENARIO(bouncing), SCENARIO(streaming), SCENARIO(device_stream))

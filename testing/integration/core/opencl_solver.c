/* A vector goes back and forth between a CPU worker and an asynchronous OpenCL codelet. */
#include "support.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <starprof.h>
#include <starpu.h>

enum {
    LENGTH = 4096,
    ROUNDS = 5
};

static struct starpu_opencl_program program;

static void add_on_device(void **buffers, void *argument)
{
    (void)argument;
    cl_mem vector = (cl_mem)STARPU_VECTOR_GET_DEV_HANDLE(buffers[0]); // NOLINT(performance-no-int-to-ptr)
    cl_kernel kernel;
    cl_command_queue queue;
    size_t items = LENGTH;
    int device = starpu_worker_get_devid(starpu_worker_get_id());
    CHECK(starpu_opencl_load_kernel(&kernel, &queue, &program, "add", device) == CL_SUCCESS);
    CHECK(clSetKernelArg(kernel, 0, sizeof vector, &vector) == CL_SUCCESS);
    CHECK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &items, NULL, 0, NULL, NULL) == CL_SUCCESS);
    starpu_opencl_release_kernel(kernel);
}

static void add_on_host(void **buffers, void *argument)
{
    (void)argument;
    int *vector = (int *)STARPU_VECTOR_GET_PTR(buffers[0]); // NOLINT(performance-no-int-to-ptr)
    for (int i = 0; i < LENGTH; i++)
        vector[i] += 10;
}

static void ping_pong(void)
{
    static struct starpu_codelet device = {.name = "device",
                                           .opencl_funcs = {add_on_device},
                                           .opencl_flags = {STARPU_OPENCL_ASYNC},
                                           .nbuffers = 1,
                                           .modes = {STARPU_RW}};
    static struct starpu_codelet host = {
        .name = "host", .cpu_funcs = {add_on_host}, .nbuffers = 1, .modes = {STARPU_RW}};
    static int vector[LENGTH];
    start_starpu();
    if (!starpu_opencl_worker_get_count())
        exit(77);
    CHECK(starpu_opencl_load_opencl_from_string(
              "kernel void add(global int *v) { v[get_global_id(0)] += 1; }", &program, NULL) == 0);
    starpu_data_handle_t handle;
    starpu_vector_data_register(&handle, STARPU_MAIN_RAM, (uintptr_t)vector, LENGTH, sizeof *vector);
    starpu_profiling_status_set(STARPU_PROFILING_ENABLE);
    for (int round = 0; round < ROUNDS; round++) {
        starprof_start();
        CHECK(starpu_task_insert(&device, STARPU_RW, handle, 0) == 0);
        CHECK(starpu_task_insert(&host, STARPU_RW, handle, 0) == 0);
        CHECK(starpu_task_wait_for_all() == 0);
        starprof_stop();
    }
    starpu_data_unregister(handle);
    CHECK(vector[0] == 11 * ROUNDS && vector[LENGTH - 1] == 11 * ROUNDS);

    /* The windows have read these counters ten times. */
    CHECK(starpu_bus_get_count() == 2);
    for (int bus = 0; bus < 2; bus++) {
        struct starpu_profiling_bus_info info;
        CHECK(starpu_bus_get_profiling_info(bus, &info) == 0);
        CHECK(info.transfer_count == ROUNDS && info.transferred_bytes == ROUNDS * sizeof vector);
        CHECK(starpu_bus_get_profiling_info(bus, &info) == 0 && info.transfer_count == 0);
    }
    starpu_opencl_unload_opencl(&program);
    stop_starpu();
}

SCENARIOS(SCENARIO(ping_pong))

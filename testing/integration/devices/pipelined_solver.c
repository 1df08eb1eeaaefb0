/*
 * Tasks on an asynchronous OpenCL device whose kernels are functions of the host, and so can time themselves.
 * Each scenario prints the seconds that they really took, as JSON.
 */
#include "support.h"

#define CL_TARGET_OPENCL_VERSION 120
#include <starpu.h>

enum {
    TASKS = 20
};

static double kernel_time, callback_time;
static _Atomic double busy; /* one thread at a time adds to it */

static void CL_CALLBACK nap_on_device(void *unused)
{
    (void)unused;
    busy = busy + nap(kernel_time);
}

static void enqueue(void **buffers, void *argument)
{
    (void)buffers, (void)argument;
    cl_command_queue queue;
    starpu_opencl_get_current_queue(&queue);
    CHECK(clEnqueueNativeKernel(queue, nap_on_device, NULL, 0, 0, NULL, NULL, 0, NULL, NULL) == CL_SUCCESS);
}

static void enqueue_and_wait(void **buffers, void *argument)
{
    cl_command_queue queue;
    starpu_opencl_get_current_queue(&queue);
    enqueue(buffers, argument);
    CHECK(clFinish(queue) == CL_SUCCESS);
}

static void nap_on_core(void **buffers, void *argument)
{
    (void)buffers, (void)argument;
    nap(10 * kernel_time);
}

static void call_back(void *unused)
{
    (void)unused;
    nap(callback_time);
}

static struct starpu_codelet on_device = {
    .name = "work", .opencl_funcs = {enqueue}, .opencl_flags = {STARPU_OPENCL_ASYNC}};

/* The tasks go to each kind of worker in turn if `alternate` is set. */
static void run(struct starpu_codelet *codelet, double kernel, double callback, bool alternate)
{
    kernel_time = kernel;
    callback_time = callback;
    start_starpu();
    if (!starpu_opencl_worker_get_count())
        exit(77);
    for (int i = 0; i < TASKS; i++) {
        struct starpu_task *task = task_of(codelet, 0);
        task->callback_func = callback > 0 ? call_back : NULL;
        task->execute_on_a_specific_worker = alternate;
        task->workerid =
            (unsigned)starpu_worker_get_by_type(i % 2 ? STARPU_CPU_WORKER : STARPU_OPENCL_WORKER, 0);
        CHECK(starpu_task_submit(task) == 0);
    }
    stop_starpu();
    printf("%f\n", busy);
}

/* In each scenario, the times differ by far more than a busy machine makes a thread wait for a core. */
static void queued(void)
{
    run(&on_device, 0.15, 0.09, false);
}

static void outlasted(void)
{
    run(&on_device, 0.001, 0.06, false);
}

static void synchronous(void)
{
    run(&(struct starpu_codelet){.name = "work", .opencl_funcs = {enqueue_and_wait}}, 0.04, 0.04, false);
}

static void split_evenly(void)
{
    on_device.cpu_funcs[0] = nap_on_core;
    run(&on_device, 0.015, 0, true);
}

SCENARIOS(SCENARIO(queued), SCENARIO(outlasted), SCENARIO(synchronous), SCENARIO(split_evenly))

/* The ledger of a GPU's activity, and the records of it in a trace, on activity that is made up here. */
#include "core/model/totals.h"
#include "core/store/profile_json.h"
#include "core/trace/sink.h"
#include "probe/cuda/ledger.h"
#include "tool/graph/trace_file.h"
#include "unit.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define NEAR(seconds, ns) (fabs((seconds)*1e9 - (ns)) < 1e-3)

static uint32_t same_index(struct sp_profile *profile, uint32_t kernel)
{
    (void)profile;
    return kernel;
}

/* Two streams of one GPU, each of which has spent a microsecond in a task of the kernel "work". */
static struct sp_profile profile_of(struct sp_ledger *ledger)
{
    struct sp_profile profile = {.world_size = 1};
    sp_profile_rank(&profile, 0)->complete = true;
    uint32_t kernel = sp_profile_kernel(&profile, "work", 0);
    for (int id = 0; id < 2; id++) {
        struct sp_worker *worker = sp_profile_worker(&profile, 0, id);
        worker->kind = sp_profile_text(&profile, "CUDA");
        worker->time[SP_WORKER_EXECUTING] = 1e-6;
        sp_profile_add_task(&profile, &(struct sp_task_place){0, id, kernel, SP_NONE, SP_NONE, NULL},
                            &(struct sp_task_sample){.time = 1e-6});
    }
    sp_ledger_describe(ledger, &profile, 0, same_index);
    sp_ledger_free(ledger);
    REQUIRE(!profile.failed);
    return profile;
}

static void call(struct sp_ledger *ledger, uint32_t correlation, int worker, int64_t instant)
{
    sp_ledger_add_call(
        ledger, &(struct sp_cuda_call){.correlation = correlation, .worker = worker, .instant = instant});
}

static const struct sp_cuda_call *ran(struct sp_ledger *ledger, uint32_t correlation, int64_t start,
                                      int64_t end)
{
    return sp_ledger_add(ledger, &(struct sp_activity){correlation, start, end, .function = "_Z4stepPdi"});
}

static void busy_time_equals_a_count_of_the_covered_instants(void)
{
    enum {
        LENGTH = 40 * SP_BUSY_INTERVALS
    };
    static bool covered[LENGTH + 3000];
    uint64_t seed = 5;
    struct sp_busy busy = {0};
    int64_t wanted = 0;
    for (int64_t at = 0; at < LENGTH; at += 10) {
        int64_t start = at + (int64_t)unit_random(&seed, 2000), end = start + (int64_t)unit_random(&seed, 12);
        REQUIRE(!sp_busy_add(&busy, start, end));
        for (int64_t instant = start; instant < end; covered[instant++] = true)
            wanted += !covered[instant];
    }
    CU_ASSERT(busy.earlier > 0 && busy.recent.capacity <= 2 * SP_BUSY_INTERVALS);
    CU_ASSERT(sp_busy_time(&busy) == wanted);
    sp_array_free(&busy.recent);
}

static void overlapping_functions_count_once(void)
{
    struct sp_ledger ledger = {0};
    sp_ledger_set_window(&ledger, 1, 0);
    for (uint32_t correlation = 1; correlation <= 3; correlation++)
        call(&ledger, correlation, correlation == 3, 10);
    ran(&ledger, 3, 250, 500);
    ran(&ledger, 1, 100, 200);
    ran(&ledger, 2, 150, 300);
    struct sp_profile profile = profile_of(&ledger);
    CU_ASSERT(NEAR(profile.workers.items[0].device, 200) && NEAR(profile.workers.items[0].launch, 800));
    CU_ASSERT(NEAR(profile.kernels.items[0].parts.items[1].figures.device, 250));
    REQUIRE(profile.device_routes.count == 1 && profile.device_functions.count == 1);
    CU_ASSERT(NEAR(profile.device_routes.items[0].busy, 400) &&
              NEAR(profile.device_functions.items[0].time, 500));
    CU_ASSERT_STRING_EQUAL(profile.device_functions.items[0].name, "step");
    sp_profile_free(&profile);
}

static void the_call_decides_the_window(void)
{
    struct sp_ledger ledger = {0};
    sp_ledger_set_window(&ledger, 10, 20);
    call(&ledger, 1, 0, 15);
    sp_ledger_forget(&ledger);
    sp_ledger_set_window(&ledger, 100, 0);
    sp_ledger_set_window(&ledger, 100, 200);
    sp_ledger_set_window(&ledger, 300, 0);
    static const int64_t instants[] = {99, 100, 199, 250, 300};
    for (uint32_t i = 0; i < SP_LENGTH(instants); i++) {
        call(&ledger, 2 + i, 0, instants[i]);
        ran(&ledger, 2 + i, 1000 + 100 * i, 1000 + 100 * i + (1 << i));
    }
    CU_ASSERT(ran(&ledger, 1, 110, 190) != NULL);
    call(&ledger, 7, 0, 210);
    CU_ASSERT(!ran(&ledger, 7, 220, 290));
    struct sp_profile profile = profile_of(&ledger);
    CU_ASSERT(NEAR(profile.workers.items[0].device, 2 + 4 + 16) && !profile.notes.count);
    /* The first two ran after their window had closed. */
    CU_ASSERT(NEAR(profile.device_routes.items[0].busy, 16));
    sp_profile_free(&profile);
}

static void old_calls_go_unless_they_wait(void)
{
    struct sp_ledger ledger = {0};
    sp_ledger_set_window(&ledger, 1, 0);
    call(&ledger, 1, 1, 1);
    size_t most = 0, untied = 0;
    for (uint32_t correlation = 2; correlation < 10 * SP_RECENT_CALLS; correlation++) {
        call(&ledger, correlation, 0, 1);
        untied += !ran(&ledger, correlation, 1, 2);
        most = ledger.calls.count > most ? ledger.calls.count : most;
    }
    CU_ASSERT(!untied && most < 4 * SP_RECENT_CALLS);
    const struct sp_cuda_call *late = ran(&ledger, 1, 1, 2);
    CU_ASSERT(late && late->worker == 1);
    CU_ASSERT(ran(&ledger, 9 * SP_RECENT_CALLS, 1, 2) && !ran(&ledger, 2, 1, 2));
    sp_ledger_free(&ledger);
}

static void more_than_a_hundredth_lost_leaves_the_tasks_untimed(void)
{
    for (uint32_t lost = 2; lost <= 3; lost++) {
        struct sp_ledger ledger = {0};
        sp_ledger_set_window(&ledger, 1, 0);
        for (uint32_t i = 1; i <= 200 + lost; i++) {
            call(&ledger, i, 0, 1);
            ran(&ledger, i, i <= 200 ? i : 0, i <= 200 ? i + 1 : 0);
        }
        struct sp_profile profile = profile_of(&ledger);
        const struct sp_worker *worker = profile.workers.items;
        CU_ASSERT(lost == 2 ? NEAR(worker->device, 200) : isnan(worker->device) && isnan(worker->launch));
        CU_ASSERT(profile.notes.count == 1 && strstr(profile.notes.items[0], "did not time"));
        sp_profile_free(&profile);
    }
}

static void a_record_is_checked_against_its_call(void)
{
    const int64_t second = 1000000000;
    const struct sp_arrival arrival = {
        .listening_since = second, .now = 20 * second, .wall_ahead = 1000 * second};
    const struct {
        int64_t start, dated; /* in seconds; 0 if it is left out */
    } records[] = {{11, 11}, {1011, 11}, {9, 0}, {21, 0}, {1009, 0}, {5000, 0}};
    struct sp_ledger ledger = {0};
    sp_ledger_set_window(&ledger, 1, 0);
    call(&ledger, 1, 0, 10 * second);
    for (size_t i = 0; i < SP_LENGTH(records); i++) {
        struct sp_activity activity = {
            .correlation = 1, .start = records[i].start * second, .end = records[i].start * second + 7};
        REQUIRE(sp_ledger_date(&ledger, &activity, &arrival) == (records[i].dated > 0));
        if (records[i].dated)
            CU_ASSERT(activity.start == records[i].dated * second && activity.end == activity.start + 7);
    }
    CU_ASSERT_EQUAL(ledger.misdated, 4);
    sp_ledger_free(&ledger);
}

static void work_from_outside_the_tasks_is_not_called_their_overhead(void)
{
    for (int64_t outside = 20; outside <= 30; outside += 10) {
        struct sp_ledger ledger = {0};
        sp_ledger_set_window(&ledger, 1, 0);
        call(&ledger, 1, 0, 1);
        call(&ledger, 2, -1, 1);
        ran(&ledger, 1, 100, 200);
        ran(&ledger, 2, 200, 200 + outside);
        struct sp_profile profile = profile_of(&ledger);
        const struct sp_worker *worker = profile.workers.items;
        CU_ASSERT(NEAR(worker->device, 100) && profile.notes.count == (outside == 30));
        CU_ASSERT(outside == 30 ? isnan(worker->launch) : NEAR(worker->launch, 900));
        sp_profile_free(&profile);
    }
}

static void stored_ranks_keep_and_sum_their_functions(void)
{
    struct sp_profile profile = {.world_size = 2}, read = {0}, merged = {0};
    for (int rank = 0; rank < 2; rank++) {
        sp_profile_rank(&profile, rank);
        sp_profile_add_device_function(&profile, &(struct sp_device_function){rank, "b", "small", 1, 1});
        sp_profile_add_device_function(&profile, &(struct sp_device_function){rank, NULL, "small", 2, 2});
        sp_profile_add_device_function(
            &profile, &(struct sp_device_function){rank, rank ? "b" : "a", "\"large\"", 3, 5});
        sp_profile_add_device_route(&profile, &(struct sp_device_route){rank, SP_HOST, 3, 7, 8, 9});
    }
    size_t length, count;
    struct sp_error error;
    char *text = sp_profile_to_text(&profile, &length);
    REQUIRE(text && !sp_profile_from_text(text, length, "text", &read, &error) &&
            !sp_profile_merge(&merged, &read) && merged.device_routes.count == 2);
    const struct sp_device_route *route = &merged.device_routes.items[1];
    CU_ASSERT(route->source == SP_HOST && route->destination == 3 && route->bytes == 8 && route->busy == 9);

    sp_device_functions sums;
    REQUIRE(!sp_device_functions_sum(&sums, &merged));
    const struct sp_device_function *rows = sp_device_functions_of(&sums, "b", &count);
    CU_ASSERT(count == 2 && !strcmp(rows[0].name, "\"large\"") && rows[1].launches == 2 && rows[1].time == 2);
    rows = sp_device_functions_of(&sums, NULL, &count);
    CU_ASSERT(count == 1 && rows->launches == 4);
    CU_ASSERT(!sp_device_functions_of(&sums, "ab", &count) && !count);
    sp_array_free(&sums);
    free(text);
    sp_profile_free(&profile);
    sp_profile_free(&read);
    sp_profile_free(&merged);
}

#define PUT(kind, ...) sp_sink_put(&sink, &(struct sp_record){.type = SP_RECORD_##kind, __VA_ARGS__})

static void a_trace_gives_runs_and_transfers_their_own_times(void)
{
    struct sp_sink sink;
    int file = memfd_create("trace", 0);
    REQUIRE(!sp_sink_open(&sink, file, (struct sp_frame_fields){0}, NULL));
    sp_sink_put_text(&sink, (struct sp_record){.type = SP_RECORD_KERNEL}, "work");
    sp_sink_put_worker(&sink, (struct sp_record){.type = SP_RECORD_WORKER}, "CUDA 3.0", "CUDA");
    sp_sink_put_text(&sink, (struct sp_record){.type = SP_RECORD_NODE}, "NUMA 0");
    sp_sink_put_text(&sink, (struct sp_record){.type = SP_RECORD_NODE, .node = {1, 0, 1}}, "CUDA 3");
    PUT(WINDOW, .window = {1, 5000});
    /* One task runs twice. Its first run has two functions that overlap, and a third. */
    PUT(DEVICE_WORK, .device_work = {1500, 7, 9, 1100});
    /* Records on other clocks cost only themselves. */
    PUT(DEVICE_WORK, .device_work = {INT64_MAX / 2, 7, 9, 1100});
    PUT(DEVICE_COPY, .device_copy = {INT64_MAX / 2, 100, 3515, SP_HOST, 3, 32});
    PUT(DEVICE_COPY, .device_copy = {100000000000000, 100, 3516, SP_HOST, 3, 32});
    PUT(DEVICE_COPY, .device_copy = {-100000000000000, 100, 3517, SP_HOST, 3, 32});
    for (int64_t submit = 100; submit <= 1100; submit += 1000)
        PUT(TASK, .task = {.end = submit + 900,
                           .duration = 800,
                           .ready = submit,
                           .submit = submit,
                           .identity = 9,
                           .iteration = -1,
                           .region = -1});
    PUT(DEVICE_WORK, .device_work = {600, 20, 9, 100});
    PUT(DEVICE_WORK, .device_work = {400, 100, 9, 100});
    PUT(DEVICE_WORK, .device_work = {450, 100, 9, 100});

    /* A transfer in two copies, then the program's own copy, then a transfer that CUPTI has only half of. */
    PUT(TRANSFER, .transfer = {3000, 1000, 64, 1, 0, 1});
    PUT(TRANSFER, .transfer = {4000, 500, 64, 2, 0, 1});
    PUT(DEVICE_COPY, .device_copy = {2900, 10, 2030, SP_HOST, 3, 4});
    PUT(DEVICE_COPY, .device_copy = {2600, 100, 2010, SP_HOST, 3, 32});
    PUT(DEVICE_COPY, .device_copy = {2750, 100, 2020, SP_HOST, 3, 32});
    PUT(DEVICE_COPY, .device_copy = {3700, 100, 3510, SP_HOST, 3, 32});
    PUT(DEVICE_COPY, .device_copy = {3800, 100, 3520, 3, SP_HOST, 32});
    PUT(END, .instant = 5000);
    REQUIRE(!sp_sink_flush(&sink));
    sp_sink_free(&sink);

    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct sp_profile profile = profile_of(&(struct sp_ledger){0});
    profile.workers.items[0].device = 0;
    struct sp_trace trace;
    struct sp_error error;
    REQUIRE(!sp_trace_load(&trace, &profile, &(struct sp_trace_file){0, path}, 1, &error));
    REQUIRE(trace.complete && trace.tasks.count == 2 && trace.movement.transfers.count == 2);
    CU_ASSERT(trace.tasks.items[0].device == 170 && trace.tasks.items[1].device == 7);
    const struct sp_transfer *transfers = trace.movement.transfers.items;
    CU_ASSERT(transfers[0].start == 2500 && transfers[0].end == 2750 &&
              transfers[0].flags == SP_TRANSFER_EXACT);
    CU_ASSERT(transfers[1].start == 3500 && transfers[1].end == 4000 && !transfers[1].flags);
    sp_trace_free(&trace);
    sp_profile_free(&profile);
    close(file);
}

UNIT_MAIN(UNIT(busy_time_equals_a_count_of_the_covered_instants), UNIT(overlapping_functions_count_once),
          UNIT(the_call_decides_the_window), UNIT(old_calls_go_unless_they_wait),
          UNIT(more_than_a_hundredth_lost_leaves_the_tasks_untimed),
          UNIT(a_record_is_checked_against_its_call),
          UNIT(work_from_outside_the_tasks_is_not_called_their_overhead),
          UNIT(stored_ranks_keep_and_sum_their_functions),
          UNIT(a_trace_gives_runs_and_transfers_their_own_times))

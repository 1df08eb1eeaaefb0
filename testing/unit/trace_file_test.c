/* Trace files as bytes: what is written comes back, and what is damaged is saved or refused. */
#include "core/trace/sink.h"
#include "tool/graph/trace_file.h"
#include "unit.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static char path[] = "/tmp/starprof-trace-XXXXXX";

struct run {
    struct sp_profile profile;
    struct sp_trace trace;
    struct sp_error error;
};

static void free_run(struct run *run)
{
    sp_trace_free(&run->trace);
    sp_profile_free(&run->profile);
}

static void add_random_task(struct sp_trace *trace, uint64_t *seed)
{
    uint32_t index = (uint32_t)trace->tasks.count;
    struct sp_task *task = sp_array_push(&trace->tasks);
    REQUIRE(task);
    task->submit = (int64_t)unit_random(seed, INT64_C(1) << 40);
    task->ready = task->submit + (int64_t)unit_random(seed, 1000);
    task->start = task->ready + (int64_t)unit_random(seed, 1000);
    task->end = task->start + (int64_t)unit_random(seed, 3);
    task->flops = unit_uniform(seed) * 1e12;
    task->bytes = UINT64_MAX - unit_random(seed, 5);
    task->fetch = (uint32_t)unit_random(seed, 100);
    task->before = task->fetch + 5;
    task->after = INT64_C(9000000000);
    task->off_core = task->end - task->start;
    task->priority = (int32_t)unit_random(seed, 9) - 4;
    task->name = (uint32_t)unit_random(seed, 2);
    task->pinned = unit_random(seed, 2);
    task->added = unit_random(seed, 2);
    task->kind = (uint8_t)unit_random(seed, SP_TASK_RECEIVE + 1);
    task->thread = (uint32_t)unit_random(seed, 2);
    task->kernel = task->kind == SP_TASK_EXECUTED ? (uint32_t)unit_random(seed, 2) : SP_NONE;
    task->worker = task->kind == SP_TASK_EXECUTED ? task->thread : SP_NONE;
    task->team = task->kind == SP_TASK_EXECUTED && unit_random(seed, 2);
    task->region = (uint32_t)unit_random(seed, 3) - 1;
    task->iteration = (uint32_t)unit_random(seed, 3) - 1;
    task->submitter = (uint32_t)unit_random(seed, index + 1) - 1;
    task->first_edge = (uint32_t)trace->edges.count;
    for (uint64_t left = index ? unit_random(seed, 7) : 0; left--;) {
        uint32_t *edge = sp_array_push(&trace->edges);
        REQUIRE(edge);
        *edge = (uint32_t)unit_random(seed, index);
    }
}

#define ADD(array, ...)                                                                                      \
    do {                                                                                                     \
        REQUIRE(sp_array_push(&(array)));                                                                    \
        (array).items[(array).count - 1] = (__typeof__(*(array).items)){__VA_ARGS__};                        \
    } while (0)

/* Makes a run of two ranks, and writes it to `path`. */
static struct run written_run(size_t tasks)
{
    struct run run = {.trace = {.complete = true, .edges_known = true, .ranks_linked = true}};
    sp_profile_kernel(&run.profile, "gemm", 0xff0000);
    sp_profile_kernel(&run.profile, "=1+1,\"\n<é>", 0);
    sp_profile_timer(&run.profile, SP_REGION, sp_profile_timer(&run.profile, SP_REGION, SP_NONE, "solve"),
                     "step");
    sp_profile_timer(&run.profile, SP_PHASE, SP_NONE, "setup");
    sp_profile_iteration(&run.profile, sp_profile_iteration(&run.profile, SP_NONE, UINT64_MAX), 0);
    for (uint32_t rank = 0; rank < 2; rank++) {
        struct sp_worker *worker = sp_profile_worker(&run.profile, (int)rank, 3);
        REQUIRE(worker && sp_profile_rank(&run.profile, (int)rank));
        worker->name = sp_profile_text(&run.profile, "CPU 3");
        worker->kind = sp_profile_text(&run.profile, "CPU");
        ADD(run.trace.threads, (int)rank, 7, rank);
        ADD(run.trace.windows, (int)rank, rank, 100);
    }
    uint64_t seed = tasks;
    while (run.trace.tasks.count < tasks)
        add_random_task(&run.trace, &seed);
    ADD(run.trace.names, "solve");
    ADD(run.trace.teams, 0, 1);
    ADD(run.trace.members, 1);
    ADD(run.trace.roles, 3, 0, SP_ROLE_COMMUTES);
    ADD(run.trace.roles, 3, 1, SP_ROLE_COMBINES);
    run.profile.run = sp_profile_text(&run.profile, "first");
    ADD(run.trace.awaited, 1);
    ADD(run.trace.waits, 5, 9, 1, SP_WAIT_THROTTLE, 0, 1, 40, 1);
    ADD(run.trace.spans, 2, 8, 1, SP_PHASE, 0);
    ADD(run.trace.deliveries, 3, 4, 1, 0, 4096);

    strcpy(strrchr(path, '-'), "-XXXXXX"); // NOLINT(clang-analyzer-security.insecureAPI.strcpy)
    int descriptor = mkstemp(path);
    REQUIRE(descriptor >= 0 && !close(descriptor) && !unlink(path));
    REQUIRE(!sp_trace_write(&run.trace, &run.profile, path, &run.error));
    return run;
}

static int load(struct run *run)
{
    *run = (struct run){0};
    sp_profile_rank(&run->profile, 0);
    return sp_trace_load(&run->trace, &run->profile, &(struct sp_trace_file){0, path}, 1, &run->error);
}

/* The loaded tasks and edges are the first of those written. */
static bool is_prefix(const struct sp_trace *part, const struct sp_trace *whole)
{
    bool same = part->tasks.count <= whole->tasks.count && part->edges.count <= whole->edges.count;
    for (size_t i = 0; same && i < part->tasks.count; i++)
        // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): no padding comes before `added`
        same = !memcmp(&part->tasks.items[i], &whole->tasks.items[i], offsetof(struct sp_task, added) + 1);
    for (size_t i = 0; same && i < part->edges.count; i++)
        same = part->edges.items[i] == whole->edges.items[i];
    return same;
}

static void a_written_trace_comes_back(void)
{
    struct run written = written_run(20000), run;
    REQUIRE(!load(&run));
    const struct sp_trace *trace = &run.trace;
    CU_ASSERT(trace->tasks.count == 20000 && trace->edges.count == written.trace.edges.count);
    CU_ASSERT(is_prefix(trace, &written.trace));
    CU_ASSERT(trace->complete && trace->edges_known && !trace->details_known && trace->ranks_linked);
    REQUIRE(trace->threads.count == 2 && trace->windows.count == 2 && trace->waits.count == 1);
    REQUIRE(trace->awaited.count == 1 && trace->spans.count == 1 && trace->deliveries.count == 1);
    CU_ASSERT(!memcmp(trace->threads.items, written.trace.threads.items, 2 * sizeof *trace->threads.items));
    const struct sp_wait *wait = trace->waits.items;
    CU_ASSERT(wait->begin == 5 && wait->end == 9 && wait->limit == 40 && trace->awaited.items[0] == 1);
    CU_ASSERT_EQUAL(wait->source, 1);
    CU_ASSERT(trace->windows.items[1].rank == 1 && trace->windows.items[1].begin == 1);
    CU_ASSERT(trace->spans.items->kind == SP_PHASE && trace->spans.items->begin == 2);
    CU_ASSERT(trace->deliveries.items->source == 1 && trace->deliveries.items->bytes == 4096);
    REQUIRE(trace->names.count == 1 && trace->members.count == 1 && trace->roles.count == 2);
    CU_ASSERT(!strcmp(trace->names.items[0], "solve") && trace->members.items[0] == 1 &&
              trace->group_count == 2);
    CU_ASSERT(!memcmp(trace->roles.items, written.trace.roles.items, 2 * sizeof *trace->roles.items));
    CU_ASSERT_STRING_EQUAL(run.profile.kernels.items[1].name, "=1+1,\"\n<é>");
    CU_ASSERT_STRING_EQUAL(run.profile.workers.items[1].kind, "CPU");
    CU_ASSERT(run.profile.kernels.items[0].colour == 0xff0000 &&
              run.profile.iterations.items[0].number == UINT64_MAX);
    CU_ASSERT(run.profile.timers[SP_REGION].items[1].parent == 0);

    CU_ASSERT(sp_trace_write(trace, &run.profile, path, &run.error) == -EEXIST);
    CU_ASSERT(!unlink(path));
    free_run(&run);
    free_run(&written);
}

static void overwrite(long offset, int byte)
{
    FILE *file = fopen(path, "r+b");
    REQUIRE(file && !fseek(file, offset, SEEK_SET));
    int old = fgetc(file);
    REQUIRE(!fseek(file, offset, SEEK_SET) && fputc(byte < 0 ? old ^ 0x10 : byte, file) != EOF &&
            !fclose(file));
}

static size_t salvaged_tasks(const struct run *written, const char *cause)
{
    struct run run;
    REQUIRE(!load(&run) && run.profile.notes.count == 1);
    CU_ASSERT(!run.trace.complete && !run.profile.ranks.items[0].complete &&
              is_prefix(&run.trace, &written->trace));
    CU_ASSERT(strstr(run.profile.notes.items[0], path) && strstr(run.profile.notes.items[0], cause));
    size_t count = run.trace.tasks.count;
    free_run(&run);
    return count;
}

static void damage_costs_only_what_follows(void)
{
    struct run written = written_run(20000);
    struct stat file;
    REQUIRE(!stat(path, &file));
    overwrite(file.st_size * 3 / 4, -1);
    size_t count = salvaged_tasks(&written, "corrupt");
    CU_ASSERT(count > 10000 && count < 16000);
    REQUIRE(!truncate(path, file.st_size / 2));
    count = salvaged_tasks(&written, "cut short");
    CU_ASSERT(count > 5000 && count < 11000);
    REQUIRE(!truncate(path, SP_TRACE_HEADER_SIZE + sizeof(struct sp_trace_label)));
    CU_ASSERT(salvaged_tasks(&written, "ends early") == 0);
    CU_ASSERT(!unlink(path));
    free_run(&written);
}

static void expect_refusal(const char *cause)
{
    struct run run;
    CU_ASSERT(load(&run) < 0 && strstr(run.error.text, path) && strstr(run.error.text, cause));
    CU_ASSERT(!run.trace.tasks.items);
    free_run(&run);
}

static void other_files_are_refused_with_the_cause(void)
{
    struct run written = written_run(10);
    overwrite(SP_TRACE_MAGIC_SIZE, SP_TRACE_VERSION + 1);
    expect_refusal("use a newer one");
    REQUIRE(!truncate(path, 9));
    expect_refusal("cut short");
    overwrite(0, '{');
    expect_refusal("not a starprof trace");
    REQUIRE(!truncate(path, 0));
    expect_refusal("is empty");
    REQUIRE(!unlink(path) && !mkdir(path, 0700));
    expect_refusal("directory");
    REQUIRE(!rmdir(path));
    expect_refusal("No such file");
    free_run(&written);
}

static int load_into_run(const char *identity)
{
    struct run run = {.profile.run = identity};
    int status = sp_trace_load(&run.trace, &run.profile, &(struct sp_trace_file){0, path}, 1, &run.error);
    CU_ASSERT(!status || (strstr(run.error.text, path) && strstr(run.error.text, "another run")));
    free_run(&run);
    return status;
}

static void a_trace_belongs_to_the_run_that_it_names(void)
{
    struct run written = written_run(10);
    CU_ASSERT(load_into_run("first") == 0 && load_into_run("second") == -EXDEV);
    /* Damage must not pass for another run. */
    overwrite(SP_TRACE_HEADER_SIZE + offsetof(struct sp_trace_label, run), -1);
    CU_ASSERT(load_into_run("first") == 0);

    struct sp_sink sink;
    int descriptor = open(path, O_WRONLY | O_TRUNC);
    REQUIRE(!sp_sink_open(&sink, descriptor, (struct sp_frame_fields){0}, "first"));
    CU_ASSERT(!sp_sink_set_run(&sink, "second") && load_into_run("second") == 0 &&
              load_into_run("first") == -EXDEV);
    sp_sink_free(&sink);
    CU_ASSERT(!close(descriptor) && !unlink(path));
    free_run(&written);
}

UNIT_MAIN(UNIT(a_trace_belongs_to_the_run_that_it_names), UNIT(a_written_trace_comes_back),
          UNIT(damage_costs_only_what_follows), UNIT(other_files_are_refused_with_the_cause))

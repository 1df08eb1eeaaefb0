#include "tool/import/import.h"
#include "unit.h"

#include <string.h>

enum {
    JOBS = 40
};

struct job {
    bool timed;
    long submit, start, end; /* milliseconds; an untimed job ends when it is ready */
    long ready;
    bool depends_on[JOBS];
};

static void invent(struct job *jobs, uint64_t *seed)
{
    for (int i = 0; i < JOBS; i++) {
        struct job *job = &jobs[i];
        *job = (struct job){.timed = !i || unit_random(seed, 3), .submit = 1 + 3 * i};
        job->ready = job->submit;
        for (int j = 0; j < i; j++)
            if ((job->depends_on[j] = !unit_random(seed, 12)) && jobs[j].end > job->ready)
                job->ready = jobs[j].end;
        job->start = job->ready + (long)unit_random(seed, 3);
        job->end = job->timed ? job->start + (long)unit_random(seed, 9) : job->ready;
    }
}

/* A job's size is its number, by which the test finds it again. */
static void print_job(FILE *file, const struct job *job, int number)
{
    fprintf(file, "Name: k\nJobId: %d\nSubmitTime: %ld\nSizes: %d\nDependsOn:", number, job->submit, number);
    for (int j = 0; j < JOBS; j++)
        if (job->depends_on[j])
            fprintf(file, " %d", j);
    if (job->timed)
        fprintf(file, "\nWorkerId: %d\nStartTime: %ld\nEndTime: %ld", number, job->start, job->end);
    fputs("\n\n", file);
}

static void import(FILE *file, struct sp_profile *profile, struct sp_trace *trace)
{
    struct sp_import graph = {0};
    rewind(file);
    REQUIRE(sp_import_records(&graph, file, "tasks.rec", &(struct sp_error){""}) == 0);
    REQUIRE(sp_import_build(&graph, profile, trace) == 0);
    sp_import_free(&graph);
    fclose(file);
}

static void compare(const struct sp_trace *trace, const struct job *jobs)
{
    REQUIRE(trace->tasks.count == JOBS && trace->edges_known);
    for (size_t i = 0; i < JOBS; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        const struct job *job = &jobs[task->bytes];
        CU_ASSERT(task->submit <= task->ready && task->ready <= task->start && task->start <= task->end);
        CU_ASSERT_EQUAL(task->kind == SP_TASK_EXECUTED, job->timed);
        CU_ASSERT(!job->timed || task->ready == (job->ready - 1) * 1000000);
        bool found[JOBS] = {0};
        size_t count;
        const uint32_t *predecessors = sp_trace_predecessors(trace, i, &count);
        for (size_t j = 0; j < count; j++) {
            REQUIRE(predecessors[j] < i);
            found[trace->tasks.items[predecessors[j]].bytes] = true;
        }
        CU_ASSERT(memcmp(found, job->depends_on, sizeof found) == 0);
    }
}

static void records_in_any_order_give_the_graph_back(void)
{
    uint64_t seed = 11;
    for (int round = 0; round < 200; round++) {
        struct job jobs[JOBS];
        invent(jobs, &seed);
        FILE *file = tmpfile();
        REQUIRE(file);
        /* 7 shares no factor with JOBS, so each job comes once. */
        for (int i = 0, first = (int)unit_random(&seed, JOBS); i < JOBS; i++)
            print_job(file, &jobs[(first + 7 * i) % JOBS], (first + 7 * i) % JOBS);
        struct sp_profile profile = {0};
        struct sp_trace trace = {0};
        import(file, &profile, &trace);
        compare(&trace, jobs);
        sp_trace_free(&trace);
        sp_profile_free(&profile);
    }
}

static void a_long_cycle_loses_one_edge(void)
{
    const int length = 200000;
    FILE *file = tmpfile();
    REQUIRE(file);
    for (int i = length; i-- > 0;)
        fprintf(file, "JobId: %d\nDependsOn: %d\nWorkerId: 0\nStartTime: %d\nEndTime: %d\n\n", i,
                (i + length - 1) % length, i, i + 1);
    struct sp_profile profile = {0};
    struct sp_trace trace = {0};
    import(file, &profile, &trace);
    CU_ASSERT(trace.tasks.count == (size_t)length && trace.edges.count == (size_t)length - 1);
    CU_ASSERT(!trace.edges_known);
    sp_trace_free(&trace);
    sp_profile_free(&profile);
}

UNIT_MAIN(UNIT(records_in_any_order_give_the_graph_back), UNIT(a_long_cycle_loses_one_edge))

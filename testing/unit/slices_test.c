/* Cutting a run into slices or ranks changes no sum. STARPROF_SLICE makes small runs large. */
#include "core/base/clock.h"
#include "stored_job.h"
#include "tool/analysis/slices/replayable.h"
#include "tool/analysis/slices/slices.h"
#include "unit.h"

#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct reading {
    struct sp_run run;
    struct sp_analysis analysis;
};

static const char *file_of(const char *name)
{
    static char path[128];
    snprintf(path, sizeof path, "%s/%s", job_folder, name);
    return path;
}

static void open_run(struct reading *reading, unsigned records, const sp_rank_choice *ranks)
{
    *reading = (struct reading){0};
    open_job(&reading->run, records, ranks);
}

static void analyse(struct reading *reading)
{
    struct sp_error error;
    REQUIRE(!sp_run_analyse(&reading->analysis, &reading->run, &error));
}

static void read_run(struct reading *reading, unsigned records)
{
    struct sp_error error;
    open_run(reading, records, &(sp_rank_choice){0});
    REQUIRE(!sp_run_complete(&reading->run, &error));
    analyse(reading);
}

static void free_reading(struct reading *reading)
{
    sp_analysis_free(&reading->analysis);
    sp_run_free(&reading->run);
}

static bool is_near(const char *what, double value, double wanted, double margin)
{
    if (fabs(value - wanted) <= margin)
        return true;
    fprintf(stderr, "%s: %.9f, not %.9f\n", what, value, wanted);
    return false;
}

/* Seconds. A slice's ends are whole nanoseconds. */
#define EXACT 1e-6

/* `idle_margin` is for the time that may pass between the causes of idleness. */
static void compare_splits(const struct sp_split *split, const struct sp_split *wanted, double idle_margin)
{
    for (int cause = 0; cause < SP_CAUSES; cause++)
        CU_ASSERT(is_near(sp_cause_names[cause], split->time[cause], wanted->time[cause],
                          cause >= SP_DEPENDENCIES ? idle_margin + EXACT : EXACT));
    CU_ASSERT(is_near("total", sp_split_total(split), sp_split_total(wanted), EXACT));
}

static void compare_sums(const struct sp_analysis *sliced, const struct sp_analysis *whole,
                         double idle_margin)
{
    CU_ASSERT_EQUAL(sliced->task_count, whole->task_count);
    CU_ASSERT(is_near("makespan", sliced->makespan, whole->makespan, EXACT));
    CU_ASSERT(is_near("area", sliced->area_bound, whole->area_bound, EXACT));
    compare_splits(&sliced->split, &whole->split, idle_margin);
    REQUIRE(sliced->workers.count == whole->workers.count && sliced->kernels.count == whole->kernels.count);
    for (size_t i = 0; i < whole->workers.count; i++)
        compare_splits(&sliced->workers.items[i].split, &whole->workers.items[i].split, idle_margin);
    for (size_t i = 0; i < whole->kernels.count; i++) {
        const struct sp_kernel_analysis *kernel = &sliced->kernels.items[i],
                                        *wanted = &whole->kernels.items[i];
        CU_ASSERT_EQUAL(kernel->tasks, wanted->tasks);
        CU_ASSERT(is_near("kernel", kernel->time, wanted->time, EXACT));
        CU_ASSERT(is_near("overhead", kernel->overhead, wanted->overhead, EXACT));
    }
}

static void compare_stages(const struct sp_analysis *sliced, const struct sp_analysis *whole,
                           double idle_margin)
{
    REQUIRE(sliced->stages.count == whole->stages.count);
    for (size_t i = 0; i < whole->stages.count; i++) {
        const struct sp_analysis *part = sp_stage_analysis(sliced, i), *wanted = sp_stage_analysis(whole, i);
        CU_ASSERT_EQUAL(sliced->stages.items[i].tasks, whole->stages.items[i].tasks);
        compare_sums(part, wanted, idle_margin);
        for (size_t rank = 0; rank < whole->ranks.count; rank++) {
            const struct sp_rank_analysis *own = &part->ranks.items[rank],
                                          *other = &wanted->ranks.items[rank];
            CU_ASSERT(is_near("starved", own->starved, other->starved, idle_margin + EXACT));
            CU_ASSERT(is_near("blocked", own->blocked, other->blocked, idle_margin + EXACT));
            CU_ASSERT(is_near("draining", own->draining, other->draining, idle_margin + EXACT));
        }
    }
}

static void compare_quantiles(const struct sp_analysis *sliced, const struct sp_analysis *whole)
{
    for (size_t i = 0; i < whole->kernels.count; i++) {
        const struct sp_kernel_analysis *kernel = &sliced->kernels.items[i],
                                        *wanted = &whole->kernels.items[i];
        if (!wanted->tasks)
            continue;
        CU_ASSERT(is_near("median", kernel->median, wanted->median, wanted->median / 100));
        CU_ASSERT(is_near("p99", kernel->p99, wanted->p99, wanted->p99 / 100));
        CU_ASSERT(is_near("longest", kernel->longest, wanted->longest, 0));
    }
}

static void slices_change_no_sum(void)
{
    uint64_t seed = 21;
    for (int round = 0; round < 4 * JOB_SHAPES; round++) {
        struct simulated_job job = random_job(&seed, (enum job_shape)(round % JOB_SHAPES));
        struct job_truth truth = store_job(&job);
        struct reading whole, sliced;
        read_run(&whole, 0);
        read_run(&sliced, 100 + (unsigned)unit_random(&seed, 500));
        const struct sp_analysis *sums = &sliced.analysis;
        CU_ASSERT_EQUAL(sums->task_count, truth.tasks);
        CU_ASSERT(is_near("work", sums->split.time[SP_EXECUTING], sp_seconds(truth.work), EXACT));
        CU_ASSERT(is_near("path", sums->critical_path, sp_seconds(truth.critical_path), EXACT));
        CU_ASSERT_EQUAL(sums->longest_chain, truth.longest_chain);
        /* At a cut, a task's wait for a message is told from its wait for other tasks without its edges. */
        double idle_margin = job.ranks > 1 ? sp_split_total(&sums->split) / 200 : 0;
        compare_sums(sums, &whole.analysis, idle_margin);
        compare_stages(sums, &whole.analysis, idle_margin);
        compare_quantiles(sums, &whole.analysis);
        for (size_t i = 0; i < sums->stages.count; i++)
            CU_ASSERT(is_near("submitting", sp_stage_analysis(sums, i)->submission.time,
                              sp_stage_analysis(&whole.analysis, i)->submission.time, EXACT));
        for (size_t i = 0; i < whole.analysis.regions.count; i++)
            CU_ASSERT(is_near("region", sums->regions.items[i].time[SP_EXECUTING],
                              whole.analysis.regions.items[i].time[SP_EXECUTING], EXACT));
        for (size_t i = 0; i < whole.analysis.iterations.count; i++)
            CU_ASSERT(is_near("iteration", sums->iterations.items[i].time[SP_EXECUTING],
                              whole.analysis.iterations.items[i].time[SP_EXECUTING], EXACT));
        free_reading(&whole);
        free_reading(&sliced);
    }
    remove_job();
}

static int count_tasks(void *count, const struct sp_trace *slice, struct sp_error *error)
{
    (void)error;
    SP_EACH (task, slice->tasks)
        *(uint64_t *)count += task->kind == SP_TASK_EXECUTED;
    return 0;
}

/* Loading moves such an end back to when a successor was ready, and not every slice reads that successor. */
static void a_task_whose_end_was_stamped_late_is_in_one_slice(void)
{
    uint64_t seed = 3;
    for (int round = 0; round < 24; round++) {
        struct simulated_job job = random_job(&seed, JOB_LATE_ENDS);
        struct job_truth truth = store_job(&job);
        struct reading sliced;
        struct sp_error error;
        uint64_t visited = 0;
        read_run(&sliced, 30 + (unsigned)unit_random(&seed, 200));
        CU_ASSERT_EQUAL(sliced.analysis.task_count, truth.tasks);
        REQUIRE(!sp_run_each_slice(&sliced.run, count_tasks, &visited, &error));
        CU_ASSERT_EQUAL(visited, truth.tasks);
        CU_ASSERT(is_near("total", sp_split_total(&sliced.analysis.split),
                          job.workers * sliced.analysis.makespan, EXACT));
        free_reading(&sliced);
    }
    remove_job();
}

/* The index spreads the records of one frame over the stall, in which none ends. */
static void the_parts_that_stand_for_a_stalled_run_have_tasks(void)
{
    store_job(&(struct simulated_job){JOB_STALLED, 1, 1, 3000, 20000, 0, 1});
    struct sp_run run;
    struct sp_error error;
    struct sp_interval interval;
    struct sp_trace part;
    struct sp_replayable replayable;
    open_job(&run, 100, &(sp_rank_choice){0});
    REQUIRE(!sp_run_typical_part(&interval, &run, 50, &error));
    REQUIRE(!sp_run_load_slice(&part, &run.profile, &run, interval, false, &error));
    CU_ASSERT(part.tasks.count > 0);
    REQUIRE(!sp_replayable_build(&replayable, &run, NULL, &error));
    REQUIRE(replayable.planned.slices.count > 0);
    /* More workers do nothing for a chain. */
    struct sp_prediction prediction;
    REQUIRE(!sp_predict_run(&prediction, &replayable.planned, &(struct sp_scenario){.workers = 4}));
    CU_ASSERT(is_near("chain", prediction.makespan, replayable.planned.makespan, prediction.makespan / 20));
    sp_replayable_free(&replayable);
    sp_trace_free(&part);
    sp_run_free(&run);
    remove_job();
}

static void gains_from_slices_are_those_of_the_whole(void)
{
    static const enum job_shape shapes[] = {JOB_CHAIN, JOB_STARVED, JOB_HALO};
    for (size_t i = 0; i < SP_LENGTH(shapes); i++) {
        store_job(
            &(struct simulated_job){shapes[i], shapes[i] == JOB_HALO ? 3 : 1, 4, 20000, 1000000, 4000, i});
        struct reading whole, sliced;
        read_run(&whole, 0);
        read_run(&sliced, 2000);
        REQUIRE(whole.analysis.findings.count && sliced.analysis.findings.count);
        const struct sp_finding *wanted = whole.analysis.findings.items,
                                *finding = sliced.analysis.findings.items;
        CU_ASSERT_EQUAL(finding->kind, wanted->kind);
        CU_ASSERT(is_near("gain", finding->cost, wanted->cost, wanted->cost / 20));
        CU_ASSERT_PTR_NOT_NULL(strstr(finding->sentence, "of the slice from"));
        free_reading(&whole);
        free_reading(&sliced);
    }
    remove_job();
}

static void predict(double *makespans, unsigned records, const size_t *workers, size_t count)
{
    struct sp_run run;
    struct sp_replayable replayable;
    struct sp_error error;
    open_job(&run, records, &(sp_rank_choice){0});
    REQUIRE(!sp_replayable_build(&replayable, &run, NULL, &error));
    CU_ASSERT(records ? replayable.covered < 0.7 : replayable.covered == 1);
    for (size_t i = 0; i < count; i++) {
        struct sp_prediction prediction;
        REQUIRE(
            !sp_predict_run(&prediction, &replayable.planned, &(struct sp_scenario){.workers = workers[i]}));
        makespans[i] = prediction.makespan;
    }
    sp_replayable_free(&replayable);
    sp_run_free(&run);
}

static void predictions_from_slices_are_those_of_the_whole(void)
{
    static const size_t workers[] = {1, 4, 8, 32};
    for (enum job_shape shape = 0; shape < JOB_SHAPES; shape++) {
        int ranks = shape == JOB_HALO ? 3 : 1;
        store_job(&(struct simulated_job){shape, ranks, 4, 150000 / (unsigned)ranks, 20000, 4000, shape});
        double whole[SP_LENGTH(workers)], sliced[SP_LENGTH(workers)];
        predict(whole, 0, workers, SP_LENGTH(workers));
        predict(sliced, 5000, workers, SP_LENGTH(workers));
        for (size_t i = 0; i < SP_LENGTH(workers); i++)
            CU_ASSERT(is_near(job_shape_names[shape], sliced[i], whole[i], whole[i] / 20));
    }
    remove_job();
}

static void compare_parts(const struct sp_trace *part, const struct sp_trace *wanted)
{
    REQUIRE(part->tasks.count == wanted->tasks.count);
    CU_ASSERT_EQUAL(part->waits.count, wanted->waits.count);
    CU_ASSERT_EQUAL(part->spans.count, wanted->spans.count);
    int64_t sums[2][3] = {{0}};
    for (int side = 0; side < 2; side++) {
        const struct sp_trace *trace = side ? wanted : part;
        for (size_t i = 0; i < trace->tasks.count; i++) {
            const struct sp_task *task = &trace->tasks.items[i];
            size_t count;
            const uint32_t *before = sp_trace_predecessors(trace, i, &count);
            sums[side][0] += task->end + task->kind;
            sums[side][1] += (int64_t)(sp_names_hash(sp_task_data_text(trace, task).text) % 1000003);
            for (size_t j = 0; task->kind == SP_TASK_RECEIVE && j < count; j++)
                if (trace->tasks.items[before[j]].kind == SP_TASK_SEND)
                    sums[side][2] += task->end - trace->tasks.items[before[j]].start;
        }
    }
    CU_ASSERT_EQUAL(memcmp(sums[0], sums[1], sizeof sums[0]), 0);
}

/* Narrow intervals are loaded at once, and wide ones stay in slices. */
static void an_interval_has_the_same_tasks_through_the_index(void)
{
    uint64_t seed = 5;
    for (int round = 0; round < 3 * JOB_SHAPES; round++) {
        struct simulated_job job = random_job(&seed, (enum job_shape)(round % JOB_SHAPES));
        store_job(&job);
        struct reading whole, sliced;
        struct sp_error error;
        open_run(&whole, 0, &(sp_rank_choice){0});
        open_run(&sliced, 700, &(sp_rank_choice){0});
        int64_t end = whole.run.trace.windows.items->end,
                from = (int64_t)unit_random(&seed, (uint64_t)end / 4);
        struct sp_interval interval = {from, from + (round < JOB_SHAPES ? end * 3 / 4 : end / 40)};
        REQUIRE(!sp_run_narrow(&whole.run, interval, &error) &&
                !sp_run_narrow(&sliced.run, interval, &error));
        if (!sp_run_is_large(&sliced.run))
            compare_parts(&sliced.run.trace, &whole.run.trace);
        analyse(&whole);
        analyse(&sliced);
        CU_ASSERT_EQUAL(sliced.analysis.task_count, whole.analysis.task_count);
        for (size_t i = 0; i < whole.run.profile.workers.count; i++)
            CU_ASSERT(is_near("rebuilt", sliced.run.profile.workers.items[i].time[SP_WORKER_EXECUTING],
                              whole.run.profile.workers.items[i].time[SP_WORKER_EXECUTING], EXACT));
        free_reading(&whole);
        free_reading(&sliced);
    }
    remove_job();
}

static const struct simulated_job halo = {JOB_HALO, 3, 2, 2000, 200000, 1500, 7};

static void chosen_ranks_add_up_to_the_job(void)
{
    struct job_truth truth = store_job(&halo);
    struct sp_extent choices[] = {{0, 0}, {1, 2}};
    for (unsigned records = 0; records <= 300; records += 300) {
        double work = 0;
        for (size_t i = 0; i < SP_LENGTH(choices); i++) {
            struct reading part;
            open_run(&part, records, &(sp_rank_choice){&choices[i], 1, 1});
            analyse(&part);
            CU_ASSERT(sp_run_is_complete(&part.run) && part.run.trace.complete);
            CU_ASSERT_EQUAL(part.analysis.task_count, truth.tasks / 3 * (i + 1));
            work += part.analysis.split.time[SP_EXECUTING];
            free_reading(&part);
        }
        CU_ASSERT(is_near("work", work, sp_seconds(truth.work), EXACT));
    }
    remove_job();
}

static void spoil(const char *name, long offset)
{
    FILE *file = fopen(file_of(name), "r+b");
    REQUIRE(file && !fseek(file, offset, SEEK_SET));
    fputs("spoilt", file);
    fclose(file);
}

/* Overwrites the middle of the trace, and hides that it has changed. */
static void spoil_unseen(const char *name)
{
    struct stat before;
    REQUIRE(!stat(file_of(name), &before));
    spoil(name, before.st_size / 2);
    REQUIRE(!utimensat(AT_FDCWD, file_of(name), (struct timespec[]){before.st_atim, before.st_mtim}, 0));
}

static void ranks_that_summarised_themselves_are_not_read_again(void)
{
    struct job_truth truth = store_job(&halo);
    setenv("STARPROF_SLICE", "300", 1);
    for (int rank = 0; rank < halo.ranks; rank++)
        sp_summarise_rank(job_folder, rank);
    spoil_unseen("rank-1.trace");
    struct reading merged;
    struct sp_error error;
    open_run(&merged, 300, &(sp_rank_choice){0});
    REQUIRE(!sp_run_measure(&merged.analysis, &merged.run, &error));
    CU_ASSERT_EQUAL(merged.analysis.task_count, truth.tasks);
    free_reading(&merged);
    remove_job();
}

static void a_cache_that_is_damaged_or_stale_is_made_again(void)
{
    store_job(&halo);
    struct reading first, again;
    read_run(&first, 300);
    spoil("rank-0.index", 40);
    spoil("rank-1.summary", 100);
    REQUIRE(!truncate(file_of("rank-2.summary"), 50) && !unlink(file_of("rank-1.index")));
    /* Nothing can be stored under this name. */
    REQUIRE(!unlink(file_of("rank-0.summary")) && !mkdir(file_of("rank-0.summary"), 0700));
    read_run(&again, 300);
    compare_sums(&again.analysis, &first.analysis, 0);
    free_reading(&again);

    struct simulated_job longer = halo;
    longer.tasks += 800;
    struct job_truth truth = simulate_job(job_folder, &longer);
    read_run(&again, 300);
    CU_ASSERT_EQUAL(again.analysis.task_count, truth.tasks);
    free_reading(&again);
    free_reading(&first);
    remove_job();
}

static void a_damaged_run_with_no_figures_keeps_what_can_be_saved(void)
{
    struct job_truth truth = store_job(&(struct simulated_job){JOB_RANDOM, 1, 3, 3000, 100000, 1500, 3});
    spoil("rank-0.trace", 9000);
    REQUIRE(!unlink(file_of("rank-0.json")));
    struct reading whole, sliced;
    read_run(&whole, 0);
    read_run(&sliced, 300);
    CU_ASSERT(whole.analysis.task_count < truth.tasks && !sliced.run.trace.complete);
    CU_ASSERT_EQUAL(sliced.analysis.task_count, whole.analysis.task_count);
    uint64_t counted = 0;
    SP_EACH (kernel, sliced.run.profile.kernels)
        SP_EACH (part, kernel->parts)
            counted += part->figures.time.count;
    CU_ASSERT_EQUAL(counted, whole.analysis.task_count);
    CU_ASSERT_EQUAL(sliced.run.profile.notes.count, whole.run.profile.notes.count);
    free_reading(&whole);
    free_reading(&sliced);
    remove_job();
}

/* As at a time limit: no rank stored its figures, and the files end at 4 s and at 3 s of 8. */
static void a_job_that_was_cut_short_is_diagnosed_as_far_as_it_came(void)
{
    store_job(&(struct simulated_job){JOB_STARVED, 2, 2, 4000, 1000000, 500, 1});
    for (int rank = 0; rank < 2; rank++) {
        struct sp_index index;
        struct sp_error error;
        const char *name = rank ? "rank-1.trace" : "rank-0.trace";
        REQUIRE(!sp_index_build(&index, file_of(name), &error));
        const struct sp_indexed_frame *frame = index.frames.items;
        while (frame->ends.most < index.facts.frame.origin + (4 - rank) * INT64_C(1000000000))
            frame++;
        REQUIRE(!truncate(file_of(name), (off_t)frame->offset));
        REQUIRE(!unlink(file_of(rank ? "rank-1.json" : "rank-0.json")));
        sp_index_free(&index);
    }
    for (unsigned records = 0; records <= 300; records += 300) {
        struct reading cut;
        struct sp_error error;
        open_run(&cut, records, &(sp_rank_choice){0});
        REQUIRE(!sp_run_complete(&cut.run, &error) && !sp_run_keep_covered(&cut.run, &error));
        analyse(&cut);
        CU_ASSERT(cut.analysis.makespan > 2 && cut.analysis.makespan < 2.5);
        REQUIRE(cut.analysis.findings.count);
        CU_ASSERT_EQUAL(cut.analysis.findings.items->kind, SP_FINDING_SUBMITTER);
        free_reading(&cut);
    }
    remove_job();
}

UNIT_MAIN(UNIT(slices_change_no_sum), UNIT(a_task_whose_end_was_stamped_late_is_in_one_slice),
          UNIT(the_parts_that_stand_for_a_stalled_run_have_tasks),
          UNIT(gains_from_slices_are_those_of_the_whole),
          UNIT(predictions_from_slices_are_those_of_the_whole),
          UNIT(an_interval_has_the_same_tasks_through_the_index), UNIT(chosen_ranks_add_up_to_the_job),
          UNIT(ranks_that_summarised_themselves_are_not_read_again),
          UNIT(a_cache_that_is_damaged_or_stale_is_made_again),
          UNIT(a_damaged_run_with_no_figures_keeps_what_can_be_saved),
          UNIT(a_job_that_was_cut_short_is_diagnosed_as_far_as_it_came))

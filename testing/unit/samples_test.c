/* Reading samples, and whose they are; and the names of functions. */
#include "core/base/demangle.h"
#include "core/trace/sink.h"
#include "synthetic.h"
#include "tool/analysis/samples/load.h"
#include "tool/analysis/samples/naming.h"
#include "tool/report/export/export.h"
#include "tool/report/json.h"
#include "unit.h"

#include <math.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    WORKERS = 3,
    MAIN_ID = 500,
    FIRST_WORKER_ID = 600,
    HELPER_ID = 700
};

/* The rank's clock reads this at the start of the run. */
#define ORIGIN (77 * INT64_C(1000000000))

static struct synthetic run;
static struct sp_sink sink;

#define PUT(...) sp_sink_put(&sink, &(struct sp_record){__VA_ARGS__})
#define ADD(list, ...)                                                                                       \
    (REQUIRE(!sp_array_extend(&(list), (list).count + 1)),                                                   \
     (list).items[(list).count - 1] = (__typeof__(*(list).items)){__VA_ARGS__})

/* Ends the run, and begins its file, with the stacks 1 to 3, of one function each. */
static void begin_file(void)
{
    synthetic_end(&run);
    ADD(run.trace.clocks, .origin = ORIGIN);
    ADD(run.trace.system_threads, 0, run.trace.threads.items->number, MAIN_ID);
    for (uint32_t worker = 0; worker < WORKERS; worker++) {
        ADD(run.trace.threads, 0, 10 + worker, worker);
        ADD(run.trace.system_threads, 0, 10 + worker, FIRST_WORKER_ID + worker);
    }
    REQUIRE(!sp_sink_open(&sink, memfd_create("samples", 0), (struct sp_frame_fields){0}, NULL));
    PUT(.type = SP_RECORD_SAMPLING, .sampling = {MAIN_ID, (1 << SP_COUNTERS) - 1});
    static const char *const functions[] = {"solver/first", "libm.so/second", "libgomp.so.1/[libgomp.so.1]"};
    for (int64_t id = 1; id <= 3; id++) {
        sp_sink_put_text(&sink, (struct sp_record){.type = SP_RECORD_FUNCTION, .name = {id}},
                         functions[id - 1]);
        PUT(.type = SP_RECORD_STACK, .stack = {id, 0, id});
    }
}

static void put_sample(int64_t instant, int64_t thread, int64_t stack, enum sp_counter counter,
                       int64_t weight)
{
    PUT(.type = SP_RECORD_SAMPLE, .sample = {ORIGIN + instant, thread, stack, 0, counter, weight});
}

static void load(void)
{
    char path[32];
    PUT(.type = SP_RECORD_END, .instant = 2 * ORIGIN);
    REQUIRE(!sp_sink_flush(&sink));
    snprintf(path, sizeof path, "/proc/self/fd/%d", sink.descriptor);
    REQUIRE(!sp_samples_load(&run.trace, &run.profile, &(struct sp_trace_file){0, path}, 1));
    close(sink.descriptor);
    sp_sink_free(&sink);
}

static void add_random_tasks(uint64_t *seed)
{
    synthetic_begin(&run, 1, WORKERS);
    for (int i = 0; i < 60; i++) {
        ADD_TASK(&run, .kernel = unit_random(seed, 2) ? "a" : "b",
                 .time = 1 + (int64_t)unit_random(seed, 900), .neglect = (int64_t)unit_random(seed, 300),
                 .before = 1 + (uint32_t)unit_random(seed, 100), .after = (uint32_t)unit_random(seed, 100));
        if (!unit_random(seed, 15))
            synthetic_wait(&run, 0, SP_NONE);
    }
}

static void each_sample_belongs_to_what_a_search_of_all_tasks_finds(void)
{
    size_t seen[SP_OWNERS] = {0};
    for (uint64_t seed = 1, round = 0; round < 30; round++) {
        add_random_tasks(&seed);
        begin_file();
        int64_t end = run.trace.windows.items->end, count = 0;
        for (int64_t instant = run.trace.windows.items->begin; instant <= end; instant += 7, count++)
            put_sample(instant, FIRST_WORKER_ID + instant % WORKERS, 1, SP_COUNTER_TIME, 1000);
        put_sample(end + 1, FIRST_WORKER_ID, 1, SP_COUNTER_TIME, 1000);
        put_sample(-1, FIRST_WORKER_ID, 1, SP_COUNTER_TIME, 1000);
        load();
        REQUIRE(run.trace.samples.list.count == (size_t)count);
        SP_EACH (sample, run.trace.samples.list) {
            enum sp_owner owner = SP_OWNER_IDLE;
            SP_EACH (task, run.trace.tasks) {
                if (task->worker != sample->instant % WORKERS || owner == SP_OWNER_KERNEL)
                    continue;
                if (task->start - task->before <= sample->instant &&
                    sample->instant <= task->end + task->after)
                    owner = task->start <= sample->instant && sample->instant <= task->end ? SP_OWNER_KERNEL
                                                                                           : SP_OWNER_RUNTIME;
                if (owner == SP_OWNER_KERNEL)
                    REQUIRE(sample->task == task - run.trace.tasks.items && sample->kernel == task->kernel);
            }
            REQUIRE(sample->owner == owner);
            seen[owner]++;
        }
        synthetic_free(&run);
    }
    CU_ASSERT(seen[SP_OWNER_KERNEL] && seen[SP_OWNER_RUNTIME] && seen[SP_OWNER_IDLE]);
}

static void a_thread_that_may_serve_another_kernel_counts_for_none(void)
{
    synthetic_begin(&run, 1, WORKERS);
    for (int i = 0; i < 3; i++)
        ADD_TASK(&run, .kernel = "a", .pinned = true, .worker = 0, .time = 1000);
    ADD_TASK(&run, .kernel = "b", .pinned = true, .worker = 1, .time = 2000);
    begin_file();
    PUT(.type = SP_RECORD_BIRTH, .birth = {ORIGIN + 100, HELPER_ID - 1, FIRST_WORKER_ID});
    PUT(.type = SP_RECORD_BIRTH, .birth = {ORIGIN + 200, HELPER_ID, HELPER_ID - 1});
    put_sample(500, HELPER_ID, 1, SP_COUNTER_TIME, 1);      /* in the task that started it */
    put_sample(1500, HELPER_ID, 1, SP_COUNTER_TIME, 1);     /* beside b */
    put_sample(1600, HELPER_ID, 3, SP_COUNTER_TIME, 1);     /* beside b, but seen to be OpenMP's */
    put_sample(2500, HELPER_ID - 1, 1, SP_COUNTER_TIME, 1); /* with only a running */
    PUT(.type = SP_RECORD_BIRTH, .birth = {ORIGIN + 2600, HELPER_ID, MAIN_ID});
    put_sample(2700, HELPER_ID, 1, SP_COUNTER_TIME, 1); /* another thread with that number */
    load();
    static const uint32_t tasks[] = {0, SP_NONE, 1, 2, SP_NONE};
    REQUIRE(run.trace.samples.list.count == SP_LENGTH(tasks));
    for (size_t i = 0; i < SP_LENGTH(tasks); i++)
        CU_ASSERT_EQUAL(run.trace.samples.list.items[i].task, tasks[i]);
    synthetic_free(&run);
}

static void hardware_counters_and_thinned_samples_count_by_their_weight(void)
{
    synthetic_begin(&run, 1, WORKERS);
    ADD_TASK(&run, .pinned = true, .time = 1000);
    begin_file();
    for (int i = 1; i <= 100; i++) {
        put_sample(i, FIRST_WORKER_ID, 1, SP_COUNTER_TIME, 1000);
        put_sample(i, FIRST_WORKER_ID, 2, SP_COUNTER_TIME, 4000);
        put_sample(i, FIRST_WORKER_ID, 0, SP_COUNTER_CYCLES, 2000);
        put_sample(i, FIRST_WORKER_ID, 0, SP_COUNTER_INSTRUCTIONS, 5000);
        put_sample(i, FIRST_WORKER_ID, 0, SP_COUNTER_CACHE_MISSES, 7);
    }
    load();
    const struct sp_hotspots *hotspots = &run.profile.hotspots;
    const struct sp_tally *tally = sp_kernel_tally(hotspots, run.trace.tasks.items->kernel);
    REQUIRE(tally && tally->functions.count == 2);
    CU_ASSERT_STRING_EQUAL(tally->functions.items->function.library, "libm.so");
    CU_ASSERT_DOUBLE_EQUAL(tally->functions.items->time / tally->amounts[SP_COUNTER_TIME], 0.8, 1e-6);
    CU_ASSERT_DOUBLE_EQUAL(sp_tally_instructions_per_cycle(hotspots, tally), 2.5, 1e-9);
    CU_ASSERT_EQUAL(sp_tally_amount(hotspots, tally, SP_COUNTER_CACHE_MISSES), 700);
    synthetic_free(&run);
}

/* The sentence of a healthy run of three tasks of a second, whose worker is sampled that often in each
 * function. */
static bool verdict_has(int first, int second, const char *words)
{
    synthetic_begin(&run, 1, WORKERS);
    for (int worker = 0; worker < WORKERS; worker++)
        ADD_TASK(&run, .pinned = true, .worker = worker, .time = 1000 * MILLISECOND);
    begin_file();
    for (int i = 0; i < first + second; i++)
        put_sample(MILLISECOND + i, FIRST_WORKER_ID, i < first ? 1 : 2, SP_COUNTER_TIME, 20 * MILLISECOND);
    load();
    REQUIRE(!sp_analyse_with_samples(&run.analysis, &run.profile, &run.trace) && run.analysis.findings.count);
    bool has = strstr(run.analysis.findings.items->sentence, words);
    synthetic_free(&run);
    return has;
}

static void a_finding_says_mostly_only_of_most_of_the_time(void)
{
    CU_ASSERT(verdict_has(120, 30, "The time of work is mostly in first (80.0% of 150 samples)."));
    CU_ASSERT(verdict_has(60, 0, "Samples cover 40.0% of the time of work, and fall mostly in first"));
    /* Chance alone gives a coin 80 heads in 150 more often than once in five, and 90 once in a hundred. */
    CU_ASSERT(verdict_has(80, 70, "is in several functions, such as first"));
    CU_ASSERT(verdict_has(60, 90, "is mostly in second"));
    CU_ASSERT(!verdict_has(SP_ENOUGH_SAMPLES - 1, 0, "in first"));
    CU_ASSERT(!verdict_has(SP_ENOUGH_SAMPLES - 1, 0, "as first"));
}

/* All samples of the thread are in one function of a library, which "first" calls from two lines. */
static void sample_calls_of(const char *library, int64_t thread)
{
    synthetic_begin(&run, 1, WORKERS);
    run.clock[0] = thread == MAIN_ID ? 1000 * MILLISECOND : 0;
    for (int worker = 0; worker < WORKERS; worker++)
        ADD_TASK(&run, .pinned = true, .worker = worker, .time = 1000 * MILLISECOND);
    begin_file();
    sp_sink_put_text(&sink, (struct sp_record){.type = SP_RECORD_FUNCTION, .name = {4}}, library);
    PUT(.type = SP_RECORD_STACK, .stack = {4, 1, 4});
    sp_sink_put_text(&sink, (struct sp_record){.type = SP_RECORD_NAME, .name = {1}}, "src/solver.c:7");
    sp_sink_put_text(&sink, (struct sp_record){.type = SP_RECORD_NAME, .name = {2}}, "src/solver.c:9");
    PUT(.type = SP_RECORD_UNOPTIMISED, .name = {2});
    for (int i = 0; i < 100; i++)
        PUT(.type = SP_RECORD_SAMPLE,
            .sample = {ORIGIN + MILLISECOND + i, thread, 4, i < 30 ? 1 : 2, SP_COUNTER_TIME,
                       (thread == MAIN_ID ? 10 : 30) * MILLISECOND, 1});
    load();
    REQUIRE(!sp_analyse_with_samples(&run.analysis, &run.profile, &run.trace) && run.analysis.findings.count);
}

static void a_finding_names_the_function_that_calls_a_library(void)
{
    sample_calls_of("libc.so.6/memset", MAIN_ID);
    const struct sp_finding *finding = run.analysis.findings.items;
    CU_ASSERT(finding->kind == SP_FINDING_SERIAL && !strstr(finding->sentence, "--sample"));
    CU_ASSERT(
        !!strstr(finding->sentence, "mostly in first (100.0% of 100 samples). Its main line is solver.c:9."));
    const struct sp_hotspot *hotspot = run.profile.hotspots.owners[SP_OWNER_PROGRAM].functions.items;
    REQUIRE(hotspot && hotspot->caller && hotspot->source);
    CU_ASSERT(!strcmp(hotspot->function.name, "memset") && !hotspot->function.is_unoptimised);
    CU_ASSERT(!strcmp(hotspot->caller, "first") && !strcmp(hotspot->source, "src/solver.c:9"));
    synthetic_free(&run);

    sample_calls_of("libc.so.6/memset", FIRST_WORKER_ID);
    CU_ASSERT(!!strstr(finding->sentence, "The time of work is mostly in first "));
    synthetic_free(&run);

    sample_calls_of("libopenblas.so.0/dgemm_kernel", FIRST_WORKER_ID);
    CU_ASSERT(strstr(finding->sentence, "mostly in dgemm_kernel ") &&
              !strstr(finding->sentence, "main line"));
    synthetic_free(&run);
}

static void put_any_record(uint64_t *seed)
{
    static const int64_t extremes[] = {-1,         INT64_MAX, INT64_MIN,       INT64_C(1) << 58,
                                       UINT32_MAX, MAIN_ID,   FIRST_WORKER_ID, FIRST_WORKER_ID + 1};
    static const char *const texts[] = {"a/b", "/", "", "x;y/\xff\n z", "libomp.so/f"};
    static const uint32_t types[] = {SP_RECORD_SAMPLE,   SP_RECORD_SAMPLE, SP_RECORD_SAMPLE, SP_RECORD_STACK,
                                     SP_RECORD_FUNCTION, SP_RECORD_NAME,   SP_RECORD_BIRTH};
    struct sp_record record = {.type = unit_random(seed, 10)
                                           ? types[unit_random(seed, SP_LENGTH(types))]
                                           : 1 + (uint32_t)unit_random(seed, SP_RECORD_TYPES - 1)};
    for (size_t i = 0; i < SP_LENGTH(record.fields); i++)
        record.fields[i] = unit_random(seed, 3) ? (int64_t)unit_random(seed, 5)
                                                : extremes[unit_random(seed, SP_LENGTH(extremes))];
    if ((record.type == SP_RECORD_SAMPLE || record.type == SP_RECORD_BIRTH) && unit_random(seed, 8))
        record.instant = ORIGIN + (int64_t)unit_random(seed, 15000);
    if (sp_record_layouts[record.type].tail == SP_TAIL_TEXT)
        sp_sink_put_text(&sink, record, texts[unit_random(seed, SP_LENGTH(texts))]);
    else
        sp_sink_put(&sink, &record);
    if (!unit_random(seed, 3))
        sp_sink_flush(&sink);
}

static void any_records_give_a_sound_model(void)
{
    size_t kept = 0;
    FILE *nowhere = fopen("/dev/null", "we");
    REQUIRE(nowhere);
    for (uint64_t seed = 2, round = 0; round < 200; round++) {
        add_random_tasks(&seed);
        begin_file();
        for (int i = 0; i < 200; i++)
            put_any_record(&seed);
        REQUIRE(round % 2 || pwrite(sink.descriptor, &seed, 1, (off_t)unit_random(&seed, sink.written)) == 1);
        load();
        const struct sp_samples *samples = &run.trace.samples;
        SP_EACH (stack, samples->stacks)
            REQUIRE(stack->function < samples->functions.count &&
                    (stack->caller == SP_NONE || stack->caller < stack - samples->stacks.items));
        SP_EACH (sample, samples->list) {
            REQUIRE(sample->weight > 0 && isfinite(sample->weight) &&
                    sample->period <= 2 * samples->stage_count);
            REQUIRE(sample->counter != SP_COUNTER_TIME || sample->stack < samples->stacks.count);
            REQUIRE(sample->source == SP_NONE || sample->source < samples->sources.count);
        }
        kept += samples->list.count;
        struct sp_report report = {.profile = &run.profile,
                                   .analysis = &run.analysis,
                                   .sections = SP_SECTIONS_ALL,
                                   .every_row = round % 3 == 0};
        REQUIRE(!sp_analyse_with_samples(&run.analysis, &run.profile, &run.trace) &&
                !sp_report_print(nowhere, &report) && !sp_report_json(nowhere, &report) &&
                !sp_export_folded(nowhere, &(struct sp_run){.profile = run.profile, .trace = run.trace},
                                  &(struct sp_error){0}));
        synthetic_free(&run);
    }
    fclose(nowhere);
    CU_ASSERT(kept > 1000);
}

static void symbols_read_as_their_source(void)
{
    static const char *const names[][2] = {
        {"dgemm_kernel_ZEN", "dgemm_kernel_ZEN"},
        {"heavy.constprop.0.isra.0", "heavy"},
        {"memcpy@@GLIBC_2.14", "memcpy"},
        {"loop._omp_fn.0", "loop._omp_fn.0"},
        {"__mesh_tools_MOD_refine", "mesh_tools::refine"},
        {"mesh_mp_refine_", "mesh::refine"},
        {"_QMmeshPrefine", "mesh::refine"},
        {"gmp_mp_add", "gmp_mp_add"},
        {"_Z", "_Z"},
        {"", ""},
        {"_ZN6solver8assembleIdEEvPPvS1_", "solver::assemble<double>"},
        {"_ZN12_GLOBAL__N_16kernelEPPvS0_.cold", "(anonymous namespace)::kernel"},
        {"_ZNK4Mesh4sizeEv._omp_fn.1", "Mesh::size._omp_fn.1"},
        {"_ZNK4MeshclEPFviE", "Mesh::operator()"},
        {"_ZZ4mainENKUliE_clEi", "main::{lambda(int)#1}::operator()"},
        {"_Z3getISt4pairIiiEET_v", "get<std::pair<int, int> >"},
        {"_Znwm", "operator new"},
    };
    for (size_t i = 0; i < SP_LENGTH(names); i++) {
        char *name = sp_demangle(names[i][0]);
        REQUIRE(name);
        if (strcmp(name, names[i][1]) != 0)
            printf("%s reads %s\n", names[i][0], name);
        CU_ASSERT_STRING_EQUAL(name, names[i][1]);
        free(name);
    }
}

static void a_long_name_loses_the_innermost_arguments_of_its_templates(void)
{
    static const struct {
        const char *name;
        size_t length;
        const char *abridged;
    } names[] = {
        {"each<Vector<double, 3>, Add<T> >::run", 37, "each<Vector<double, 3>, Add<T> >::run"},
        {"each<Vector<double, 3>, Add<T> >::run", 36, "each<Vector<...>, Add<T> >::run"},
        {"each<Vector<double, 3>, Add<T> >::run", 5, "each<...>::run"},
        {"Set<long>::operator<< <double>", 5, "Set<...>::operator<< <...>"},
        {"Box<long>::operator->", 5, "Box<...>::operator->"},
        {"cut<short, Vector<double>, lo", 5, "cut<short, Vector<...>, lo"},
        {">>a>", 1, ">>a>"},
    };
    for (size_t i = 0; i < SP_LENGTH(names); i++) {
        char name[64];
        snprintf(name, sizeof name, "%s", names[i].name);
        sp_abridge(name, names[i].length);
        CU_ASSERT_STRING_EQUAL(name, names[i].abridged);
    }
}

static void a_worker_is_not_called_idle_where_tasks_were_missed(void)
{
    for (int missed = 0; missed < 2; missed++) {
        synthetic_begin(&run, 1, WORKERS);
        ADD_TASK(&run, .pinned = true, .time = 1000);
        begin_file();
        run.profile.ranks.items->missed_tasks = missed;
        put_sample(500, FIRST_WORKER_ID + 1, 1, SP_COUNTER_TIME, 1);
        load();
        REQUIRE(run.trace.samples.list.count == 1);
        CU_ASSERT_EQUAL(run.trace.samples.list.items->owner, missed ? SP_OWNER_UNKNOWN : SP_OWNER_IDLE);
        synthetic_free(&run);
    }
}

UNIT_MAIN(UNIT(a_long_name_loses_the_innermost_arguments_of_its_templates),
          UNIT(a_worker_is_not_called_idle_where_tasks_were_missed),
          UNIT(each_sample_belongs_to_what_a_search_of_all_tasks_finds),
          UNIT(a_thread_that_may_serve_another_kernel_counts_for_none),
          UNIT(hardware_counters_and_thinned_samples_count_by_their_weight),
          UNIT(a_finding_says_mostly_only_of_most_of_the_time), UNIT(any_records_give_a_sound_model),
          UNIT(symbols_read_as_their_source), UNIT(a_finding_names_the_function_that_calls_a_library))

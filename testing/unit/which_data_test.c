/* The data behind a chain, a repeated message and a transfer. Expected times follow from the graphs. */
#include "synthetic.h"
#include "unit.h"

#include <math.h>
#include <string.h>

#define NEAR(seconds, ms) CU_ASSERT_DOUBLE_EQUAL((seconds)*1e3, (ms), (ms) / 100.0)

enum {
    WORKSPACE,
    OTHER_WORKSPACE,
    SUM,
    RESULTS,
    DATA = RESULTS + 100
};

static void begin(struct synthetic *run, int ranks, int workers)
{
    synthetic_begin(run, ranks, workers);
    REQUIRE(!sp_array_extend(&run->trace.movement.data, DATA));
    run->trace.movement.data.items[WORKSPACE].label = "workspace";
    run->trace.movement.data.items[SUM].label = "sum";
}

/* Gives the latest task one more buffer. */
static void uses(struct synthetic *run, uint32_t data, enum sp_mode_of_access mode)
{
    struct sp_data_access access = {.data = data & (SP_MAX_DATA - 1), .mode = mode & 7U, .is_ordered = true};
    REQUIRE(!sp_trace_add_access(&run->trace, &run->trace.tasks.items[run->trace.tasks.count - 1], access));
}

static const struct sp_finding *first_finding(struct synthetic *run)
{
    REQUIRE(synthetic_analyse(run)->findings.count > 0);
    return run->analysis.findings.items;
}

/* 100 pairs of tasks of 3 ms: one fills a buffer of the pool in that mode, and the other reads it. */
static void add_pairs(struct synthetic *run, uint32_t pool, enum sp_mode_of_access mode)
{
    uint32_t readers[] = {SP_NONE, SP_NONE};
    for (uint32_t i = 0; i < 100; i++) {
        uint32_t buffer = i % pool;
        uint32_t fill = ADD_TASK(run, .kernel = "fill", .time = 3 * MILLISECOND, NEEDS(readers[buffer]));
        uses(run, buffer, mode);
        readers[buffer] = ADD_TASK(run, .kernel = "use", .time = 3 * MILLISECOND, NEEDS(fill));
        uses(run, buffer, SP_READ);
        uses(run, RESULTS + i, SP_OVERWRITTEN);
    }
}

static void a_chain_of_reuse_gets_the_gain_of_separate_buffers(void)
{
    struct synthetic run;
    begin(&run, 1, 2);
    add_pairs(&run, 1, SP_OVERWRITTEN);
    const struct sp_finding *finding = first_finding(&run);
    CU_ASSERT(finding->kind == SP_FINDING_CHAIN && !finding->wants_other_tiles);
    CU_ASSERT(strstr(finding->sentence, "Reusing workspace makes a chain: 100 tasks overwrite it") != NULL);
    CU_ASSERT(strstr(finding->sentence, "takes 600 ms, and would take 6.00 ms") != NULL);
    NEAR(finding->cost, 300);
    synthetic_free(&run);
}

static void a_pool_of_buffers_is_taken_whole(void)
{
    struct synthetic run;
    begin(&run, 1, 4);
    add_pairs(&run, 2, SP_OVERWRITTEN);
    CU_ASSERT(strstr(first_finding(&run)->sentence, " and 1 other buffer makes a chain") != NULL);
    NEAR(run.analysis.findings.items->cost, 150);
    synthetic_free(&run);
}

/* No replay knows when a wait for one context ends. */
static void forbid_replay(struct synthetic *run)
{
    struct sp_wait *wait = sp_array_push(&run->trace.waits);
    REQUIRE(wait);
    *wait = (struct sp_wait){.kind = SP_WAIT_CONTEXT, .end = 1};
}

static const char *chain_sentence(struct synthetic *run)
{
    synthetic_analyse(run);
    SP_EACH (finding, run->analysis.findings)
        if (finding->kind == SP_FINDING_CHAIN)
            return finding->sentence;
    return "";
}

static void a_traced_chain_of_small_tasks_is_advised_neither_a_trace_nor_smaller_tiles(void)
{
    struct synthetic run;
    begin(&run, 1, 4);
    for (uint32_t i = 0, last = SP_NONE; i < 100; i++) {
        last = ADD_TASK(&run, .time = 10 * MICROSECOND, .after = 10000, NEEDS(last));
        uses(&run, SUM, SP_UPDATED);
    }
    forbid_replay(&run);
    const char *sentence = chain_sentence(&run);
    CU_ASSERT(strstr(sentence, "wait for sum") && !strstr(sentence, "--trace") && !strstr(sentence, "tiles"));
    synthetic_free(&run);
}

/* A chain of 5 tasks of 20 ms, beside 10 of 1 ms. */
static void tasks_that_are_long_for_want_of_a_core_are_not_called_uneven_work(void)
{
    for (int lost_core = 0; lost_core <= 1; lost_core++) {
        struct synthetic run;
        begin(&run, 1, 4);
        for (uint32_t i = 0, last = SP_NONE; i < 5; i++) {
            last = ADD_TASK(&run, .time = 20 * MILLISECOND, .bytes = 1 << 20, NEEDS(last));
            run.trace.tasks.items[last].off_core = lost_core * (19 * MILLISECOND);
        }
        for (int i = 0; i < 10; i++)
            ADD_TASK(&run, .time = MILLISECOND);
        const char *sentence = chain_sentence(&run);
        CU_ASSERT(*sentence && (strstr(sentence, "split the long ones") != NULL) == !lost_core);
        synthetic_free(&run);
    }
}

static void reuse_is_named_without_a_replay_too(void)
{
    struct synthetic run;
    begin(&run, 1, 2);
    add_pairs(&run, 1, SP_OVERWRITTEN);
    forbid_replay(&run);
    const struct sp_finding *finding = first_finding(&run);
    CU_ASSERT(strstr(finding->sentence, "Reusing workspace") && isnan(finding->cost));
    synthetic_free(&run);
}

/* An older file does not tell an update from an overwrite. */
static void a_value_that_is_passed_on_is_no_reuse(void)
{
    for (int is_old = 0; is_old <= 1; is_old++) {
        struct synthetic run;
        begin(&run, 1, 2);
        add_pairs(&run, 1, is_old ? SP_WRITTEN : SP_UPDATED);
        const char *sentence = first_finding(&run)->sentence;
        CU_ASSERT(!strstr(sentence, "Reusing") && strstr(sentence, "199 tasks wait for workspace."));
        synthetic_free(&run);
    }
}

static void separate_buffers_are_not_advised_where_another_handle_keeps_the_chain(void)
{
    struct synthetic run;
    begin(&run, 1, 2);
    for (uint32_t i = 0, last = SP_NONE; i < 100; i++) {
        last = ADD_TASK(&run, .time = MILLISECOND, NEEDS(last));
        uses(&run, WORKSPACE, SP_OVERWRITTEN);
        uses(&run, SUM, SP_UPDATED);
    }
    const char *sentence = first_finding(&run)->sentence;
    CU_ASSERT(!strstr(sentence, "Reusing") &&
              strstr(sentence, "99 tasks wait for sum, and for 1 other handle."));
    synthetic_free(&run);
}

static void a_chain_through_many_handles_names_its_ends_and_one_without_data_none(void)
{
    for (int has_data = 0; has_data <= 1; has_data++) {
        struct synthetic run;
        begin(&run, 1, 2);
        run.trace.movement.data.items[RESULTS + 1].origin = "setup (solver.c:40)";
        for (uint32_t i = 0, last = SP_NONE; i < 10; i++) {
            last = ADD_TASK(&run, .time = MILLISECOND, NEEDS(last));
            uses(&run, RESULTS + i, SP_READ);
            if (has_data)
                uses(&run, RESULTS + i + 1, SP_OVERWRITTEN);
        }
        const char *sentence = first_finding(&run)->sentence;
        CU_ASSERT_EQUAL(
            strstr(sentence, "through 9 handles, first data 4 from setup (solver.c:40) and last data 12.") !=
                NULL,
            has_data);
        CU_ASSERT(!strstr(sentence, "On the path"));
        synthetic_free(&run);
    }
}

enum {
    BLOCK = SUM,
    COPY = WORKSPACE
};

/* The block goes from rank 0 to a rank, where it takes 10 ms to arrive. Gives the receive. */
static uint32_t send_block(struct synthetic *run, int to, uint32_t writer, uint32_t reader)
{
    uint32_t send = ADD_TASK(run, .kind = SP_TASK_SEND, .bytes = 1000, NEEDS(writer));
    uses(run, BLOCK, SP_READ);
    uint32_t receive =
        ADD_TASK(run, .kind = SP_TASK_RECEIVE, .rank = to, .time = 10 * MILLISECOND, NEEDS(send, reader));
    uses(run, COPY + (uint32_t)to - 1, SP_OVERWRITTEN);
    REQUIRE(sp_array_push(&run->trace.deliveries));
    return receive;
}

/* Three rounds, in which both ranks work for 20 ms and rank 1 gets the block ten times: 27 of 30 repeat it.
 */
static void repeated_messages_are_named_with_their_data_and_cause(void)
{
    for (int has_cache = 0; has_cache <= 1; has_cache++) {
        struct synthetic run;
        begin(&run, 2, 1);
        struct sp_setting *setting = sp_array_push(&run.profile.ranks.items->settings);
        REQUIRE(setting);
        *setting = (struct sp_setting){.name = "STARPU_MPI_CACHE", .value = has_cache ? "1" : "0"};
        for (uint32_t round = 0, writer = SP_NONE, reader = SP_NONE; round < 3; round++) {
            writer = ADD_TASK(&run, .time = 20 * MILLISECOND, NEEDS(writer));
            uses(&run, BLOCK, SP_UPDATED);
            for (int i = 0; i < 10; i++) {
                uint32_t receive = send_block(&run, 1, writer, reader);
                reader = ADD_TASK(&run, .rank = 1, .time = 2 * MILLISECOND, NEEDS(receive));
                uses(&run, COPY, SP_READ);
            }
        }
        const struct sp_finding *finding = first_finding(&run);
        CU_ASSERT(strstr(finding->sentence,
                         "27 of 30 messages (27.0 kB) repeat unchanged data, all of them sum of rank 0") !=
                  NULL);
        CU_ASSERT(strstr(finding->sentence, has_cache ? "starpu_mpi_cache_flush" : "STARPU_MPI_CACHE=0") !=
                  NULL);
        CU_ASSERT_EQUAL(*finding->settings->name != '\0', !has_cache);
        NEAR(finding->cost, 270);
        synthetic_free(&run);
    }
}

/* The count against the contents of the block and of each copy, which are followed step by step. */
static void a_message_repeats_exactly_when_the_copy_equals_the_data(void)
{
    for (uint64_t seed = 1; seed <= 50; seed++) {
        struct synthetic run;
        begin(&run, 3, 1);
        uint64_t state = seed;
        int contents[3] = {1}, fresh = 1;
        size_t sent = 0, needless = 0;
        for (int step = 0; step < 60; step++) {
            int rank = (int)unit_random(&state, 3);
            uint32_t data = rank ? COPY + (uint32_t)rank - 1 : BLOCK;
            uint64_t action = unit_random(&state, 5);
            if (action >= 2 && rank) {
                send_block(&run, rank, SP_NONE, SP_NONE);
                sent++;
                needless += contents[rank] == contents[0];
                contents[rank] = contents[0];
                continue;
            }
            ADD_TASK(&run, .kind = step % 2 ? SP_TASK_EXECUTED : SP_TASK_ACQUIRE, .rank = rank);
            uses(&run, data, action ? SP_READ : SP_UPDATED);
            contents[rank] = action ? contents[rank] : ++fresh;
        }
        synthetic_end(&run);
        struct sp_repeats repeats;
        REQUIRE(!sp_find_repeats(&repeats, &run.trace));
        CU_ASSERT(repeats.messages == sent && repeats.repeated == needless);
        sp_repeats_free(&repeats);
        synthetic_free(&run);
    }
}

static void data_may_have_changed_while_nothing_was_measured(void)
{
    struct synthetic run;
    begin(&run, 2, 1);
    for (int i = 0; i < 4; i++) {
        run.clock[0] = 100 * MILLISECOND * i;
        send_block(&run, 1, SP_NONE, SP_NONE);
    }
    REQUIRE(!sp_array_extend(&run.trace.windows, 3));
    run.trace.windows.items[0] = (struct sp_window){0, 0, 150 * MILLISECOND};
    run.trace.windows.items[1] = (struct sp_window){0, 160 * MILLISECOND, 400 * MILLISECOND};
    run.trace.windows.items[2] = (struct sp_window){1, 0, 400 * MILLISECOND};
    struct sp_repeats repeats;
    REQUIRE(!sp_find_repeats(&repeats, &run.trace));
    CU_ASSERT_EQUAL(repeats.repeated, 2);
    sp_repeats_free(&repeats);
    synthetic_free(&run);
}

enum {
    MEMORIES = 2,
    PIECES = 3,
    STEPS = 80
};

/* The copies in each memory, kept valid as StarPU would. */
struct memories {
    bool is_valid[PIECES][MEMORIES];
    uint32_t unread[PIECES][MEMORIES]; /* the step that brought it, plus one */
    uint32_t fed[STEPS];               /* by step: the task that first read what it brought */
};

/* A transfer's size tells its step. */
static void fetch(struct synthetic *run, struct memories *memories, uint32_t data, uint32_t to, uint32_t step)
{
    if (memories->is_valid[data][to])
        return;
    struct sp_transfer transfer = {run->clock[0] - 2, run->clock[0] - 1, .bytes = step, .data = data};
    REQUIRE(!sp_movement_add(&run->trace.movement, !to, to, transfer));
    memories->is_valid[data][to] = true;
    memories->unread[data][to] = step + 1;
}

/* Prefetches, evictions and tasks, in any order. */
static void take_step(struct synthetic *run, struct memories *memories, uint64_t *seed, uint32_t step)
{
    uint32_t data = (uint32_t)unit_random(seed, PIECES), node = (uint32_t)unit_random(seed, MEMORIES);
    enum sp_mode_of_access mode = (enum sp_mode_of_access)unit_random(seed, SP_UPDATED + 1);
    memories->fed[step] = SP_NONE;
    run->clock[0] += MILLISECOND;
    if (mode != SP_OVERWRITTEN)
        fetch(run, memories, data, node, step);
    if (mode == SP_ACCESSED) {
        memories->is_valid[data][!node] &= step % 2;
        return;
    }
    uint32_t task = ADD_TASK(run, .pinned = true, .worker = (int)node, .time = MICROSECOND);
    uses(run, data, mode);
    if (mode != SP_OVERWRITTEN && memories->unread[data][node])
        memories->fed[memories->unread[data][node] - 1] = task;
    memories->unread[data][node] = 0;
    memories->is_valid[data][node] = true;
    memories->is_valid[data][!node] &= mode == SP_READ;
}

static void a_transfer_feeds_the_first_task_that_reads_its_copy(void)
{
    for (uint64_t round = 1; round <= 50; round++) {
        struct synthetic run;
        begin(&run, 1, MEMORIES);
        for (int node = 0; node < MEMORIES; node++) {
            run.profile.workers.items[node].memory_node = node;
            REQUIRE(sp_profile_memory_node(&run.profile, 0, node));
        }
        struct memories memories = {.is_valid = {{true}, {true}, {true}}};
        uint64_t seed = round;
        for (uint32_t step = 0; step < STEPS; step++)
            take_step(&run, &memories, &seed, step);
        REQUIRE(!sp_movement_settle(&run.trace.movement));
        uint32_t *fed = sp_find_fed_tasks(&run.trace, &run.profile);
        REQUIRE(fed && run.trace.movement.transfers.count);
        for (size_t i = 0; i < run.trace.movement.transfers.count; i++)
            CU_ASSERT_EQUAL(fed[i], memories.fed[run.trace.movement.transfers.items[i].bytes]);
        free(fed);
        synthetic_free(&run);
    }
}

UNIT_MAIN(UNIT(a_traced_chain_of_small_tasks_is_advised_neither_a_trace_nor_smaller_tiles),
          UNIT(tasks_that_are_long_for_want_of_a_core_are_not_called_uneven_work),
          UNIT(a_transfer_feeds_the_first_task_that_reads_its_copy),
          UNIT(a_chain_of_reuse_gets_the_gain_of_separate_buffers), UNIT(a_pool_of_buffers_is_taken_whole),
          UNIT(reuse_is_named_without_a_replay_too), UNIT(a_value_that_is_passed_on_is_no_reuse),
          UNIT(separate_buffers_are_not_advised_where_another_handle_keeps_the_chain),
          UNIT(a_chain_through_many_handles_names_its_ends_and_one_without_data_none),
          UNIT(repeated_messages_are_named_with_their_data_and_cause),
          UNIT(a_message_repeats_exactly_when_the_copy_equals_the_data),
          UNIT(data_may_have_changed_while_nothing_was_measured))

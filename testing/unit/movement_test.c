/* What is made of transfers: their sums against a count tick by tick, their file, and the advice on them. */
#include "synthetic.h"
#include "tool/graph/trace_file.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    HOST,
    DEVICE,
    MEBIBYTE = 1 << 20
};

/* One GPU. */
static void begin(struct synthetic *run, const char *scheduler, size_t data)
{
    synthetic_begin(run, 1, 1);
    run->profile.ranks.items->scheduler = scheduler;
    run->profile.workers.items->kind = "CUDA";
    run->profile.workers.items->memory_node = DEVICE;
    for (int id = HOST; id <= DEVICE; id++) {
        struct sp_memory_node *node = sp_profile_memory_node(&run->profile, 0, id);
        REQUIRE(node);
        node->name = id == HOST ? "NUMA 0" : "CUDA 0";
        node->refetched = 0;
    }
    REQUIRE(!sp_array_extend(&run->trace.movement.data, data));
}

static void move(struct synthetic *run, uint32_t to, struct sp_transfer transfer)
{
    REQUIRE(!sp_movement_add(&run->trace.movement, !to, to, transfer));
}

static void settle(struct synthetic *run)
{
    REQUIRE(!sp_movement_settle(&run->trace.movement));
}

/* Twenty tasks, each of which waits 2 ms for one of `data` pieces. */
static void add_stream(struct synthetic *run, int64_t kernel_time, uint32_t data, unsigned flags)
{
    for (uint32_t i = 0; i < 20; i++) {
        uint32_t task = ADD_TASK(run, .time = kernel_time, .before = 2000000, .fetch = 2000000);
        int64_t start = run->trace.tasks.items[task].start;
        move(run, DEVICE,
             (struct sp_transfer){start - 2 * MILLISECOND, start, MEBIBYTE, i % data,
                                  .flags =
                                      (flags | (i >= data ? SP_TRANSFER_REFETCHED : 0)) & SP_TRANSFER_FLAGS});
    }
    settle(run);
}

static const char *verdict(struct synthetic *run, enum sp_finding_kind kind)
{
    REQUIRE(synthetic_analyse(run)->findings.count == 1);
    CU_ASSERT_STRING_EQUAL(sp_finding_name(run->analysis.findings.items->kind), sp_finding_name(kind));
    return run->analysis.findings.items->sentence;
}

static void what_the_run_already_does_is_never_advised(void)
{
    for (int variant = 0; variant < 8; variant++) {
        bool has_dmda = variant & 1, is_pinned = variant & 2, is_saturated = variant & 4;
        struct synthetic run;
        begin(&run, has_dmda ? "dmda" : "eager", 20);
        add_stream(&run, is_saturated ? MILLISECOND / 10 : 3 * MILLISECOND, 20,
                   is_pinned ? 0 : SP_TRANSFER_BLOCKING);
        const char *sentence = verdict(&run, SP_FINDING_TRANSFERS);
        CU_ASSERT_PTR_NOT_NULL(strstr(sentence, is_saturated ? "saturated link" : "Late prefetching"));
        CU_ASSERT_EQUAL(strstr(sentence, " pin") != NULL, !is_pinned);
        CU_ASSERT_EQUAL(strstr(sentence, "dmda") != NULL, !has_dmda && is_pinned && !is_saturated);
        CU_ASSERT_PTR_NULL(strstr(sentence, "starpu_data_prefetch"));
        synthetic_free(&run);
    }
}

static void a_kernel_with_one_memory_is_prefetched_under_any_scheduler(void)
{
    struct synthetic run;
    begin(&run, "eager", 20);
    add_stream(&run, 3 * MILLISECOND, 20, 0);
    SP_EACH (task, run.trace.tasks)
        task->runs_on = SP_RUNS_ON_CUDA;
    CU_ASSERT_PTR_NOT_NULL(strstr(verdict(&run, SP_FINDING_TRANSFERS), "StarPU already asks"));
    synthetic_free(&run);
}

static void add_waiting_tasks(struct synthetic *run)
{
    for (uint32_t i = 0; i < 20; i++) {
        uint32_t task = ADD_TASK(run, .time = 8 * MILLISECOND, .before = 2000000, .fetch = 2000000);
        int64_t start = run->trace.tasks.items[task].start;
        move(run, DEVICE, (struct sp_transfer){start - 2 * MILLISECOND, start, MEBIBYTE, .data = i});
    }
}

/* A mebibyte takes 2 ms. So four of them fill the kernel's time, and one only seems to. */
static void an_end_that_is_noticed_late_saturates_no_link(void)
{
    for (uint64_t mebibytes = 1; mebibytes <= 4; mebibytes += 3) {
        struct synthetic run;
        begin(&run, "dmda", 21);
        add_waiting_tasks(&run);
        SP_EACH (task, run.trace.tasks)
            move(&run, DEVICE,
                 (struct sp_transfer){task->start, task->end, mebibytes * MEBIBYTE, .data = 20});
        settle(&run);
        CU_ASSERT_PTR_NOT_NULL(strstr(verdict(&run, SP_FINDING_TRANSFERS),
                                      mebibytes == 4 ? "A saturated link" : "may not be the limit"));
        synthetic_free(&run);
    }
}

static void a_busy_link_that_nobody_waits_for_is_not_blamed(void)
{
    struct synthetic run;
    begin(&run, "dmda", 21);
    REQUIRE(sp_profile_memory_node(&run.profile, 0, DEVICE + 1));
    add_waiting_tasks(&run);
    SP_EACH (task, run.trace.tasks)
        REQUIRE(!sp_movement_add(&run.trace.movement, HOST, DEVICE + 1,
                                 (struct sp_transfer){task->start, task->end, MEBIBYTE, .data = 20}));
    settle(&run);
    CU_ASSERT_PTR_NOT_NULL(
        strstr(verdict(&run, SP_FINDING_TRANSFERS), "between NUMA 0 and CUDA 0 was busy only"));
    synthetic_free(&run);
}

static void only_a_node_that_was_full_is_too_small(void)
{
    for (int is_full = 0; is_full <= 1; is_full++) {
        struct synthetic run;
        begin(&run, "dmdas", 5);
        add_stream(&run, MILLISECOND, 5, 0);
        struct sp_memory_node *device = &run.profile.memory_nodes.items[DEVICE];
        device->peak = INT64_C(3) * MEBIBYTE;
        device->limit = is_full ? device->peak : 10 * device->peak;
        device->refetched = INT64_C(15) * MEBIBYTE;
        REQUIRE(!sp_movement_find_needs(&run.trace.movement, &run.profile));
        const char *sentence = verdict(&run, is_full ? SP_FINDING_MEMORY : SP_FINDING_TRANSFERS);
        CU_ASSERT_EQUAL(strstr(sentence, "CUDA 0 holds 3 MiB, and at least 5 MiB") != NULL, is_full);
        CU_ASSERT_PTR_NULL(strstr(sentence, "STARPU_LIMIT"));
        CU_ASSERT_PTR_NOT_NULL(
            strstr(sentence, "15 of 20 transfers repeat unchanged data, most of all data 0 (3 MiB)"));
        CU_ASSERT_EQUAL(strstr(sentence, "starpu_data_evict_from_node") != NULL, !is_full);
        synthetic_free(&run);
    }
}

static void waits_with_no_transfer_are_not_blamed_on_a_link(void)
{
    struct synthetic run;
    begin(&run, "eager", 1);
    for (int i = 0; i < 20; i++)
        ADD_TASK(&run, .time = MILLISECOND, .before = 2000000, .fetch = 2000000);
    CU_ASSERT_PTR_NOT_NULL(strstr(verdict(&run, SP_FINDING_TRANSFERS), "no transfer was under way"));
    synthetic_free(&run);
}

enum {
    TICKS = 2000
};

static void add_random(struct synthetic *run, uint64_t seed)
{
    begin(run, "dmda", 8);
    run->trace.movement.data.items[3].label = "A(\"3\")";
    for (int i = 0; i < 30; i++) {
        uint32_t fetch = (uint32_t)unit_random(&seed, 10);
        ADD_TASK(run, .time = 1 + (int64_t)unit_random(&seed, 20), .neglect = (int64_t)unit_random(&seed, 20),
                 .before = fetch, .fetch = fetch);
    }
    for (int i = 0; i < 60; i++) {
        int64_t start = (int64_t)unit_random(&seed, 900);
        move(run, i % 2,
             (struct sp_transfer){start, start + 1 + (int64_t)unit_random(&seed, 30),
                                  unit_random(&seed, 1000), .data = (uint32_t)i % 8});
    }
    settle(run);
}

static void busy_and_hidden_time_equal_a_count_of_ticks(void)
{
    for (uint64_t seed = 1; seed <= 100; seed++) {
        struct synthetic run;
        add_random(&run, seed);
        const struct sp_movement *movement = &run.trace.movement;
        const struct sp_movement_analysis *sums = &synthetic_analyse(&run)->movement;
        REQUIRE(sums->links.count == 2);
        for (size_t i = 0; i < 2; i++) {
            int busy = 0, hidden = 0;
            for (int64_t tick = 0; tick < TICKS; tick++) {
                bool moves = false, runs = false;
                SP_EACH (transfer, movement->transfers)
                    moves |= transfer->link == i && transfer->start <= tick && tick < transfer->end;
                SP_EACH (task, run.trace.tasks)
                    runs |= task->start <= tick && tick < task->end;
                busy += moves;
                hidden += moves && runs;
            }
            CU_ASSERT_DOUBLE_EQUAL(sums->links.items[i].busy * 1e9, busy, 1e-6);
            CU_ASSERT_DOUBLE_EQUAL(sums->links.items[i].hidden * busy, hidden, 1e-6);
        }
        synthetic_free(&run);
    }
}

static void transfers_survive_their_file(void)
{
    struct synthetic run;
    add_random(&run, 7);
    synthetic_end(&run);
    char path[64];
    snprintf(path, sizeof path, "movement-%d.trace", getpid());
    struct sp_error error;
    struct sp_profile profile = {0};
    struct sp_trace trace;
    REQUIRE(!sp_trace_write(&run.trace, &run.profile, path, &error));
    int status = sp_trace_load(&trace, &profile, &(struct sp_trace_file){.path = path}, 1, &error);
    unlink(path);
    REQUIRE(!status && trace.movement.transfers.count == 60 && profile.memory_nodes.count == 2);
    for (size_t i = 0; i < 60; i++) {
        const struct sp_transfer *read = &trace.movement.transfers.items[i],
                                 *written = &run.trace.movement.transfers.items[i];
        CU_ASSERT(read->start == written->start && read->end == written->end &&
                  read->bytes == written->bytes && read->data == written->data &&
                  read->link == written->link);
    }
    CU_ASSERT_STRING_EQUAL(sp_data_label(&trace.movement, 3).text, "A(\"3\")");
    CU_ASSERT_STRING_EQUAL(profile.memory_nodes.items[DEVICE].name, "CUDA 0");
    sp_trace_free(&trace);
    sp_profile_free(&profile);
    synthetic_free(&run);
}

static void a_part_begins_with_the_use_that_held_then(void)
{
    struct sp_memory_use uses[] = {{0, 9, HOST}, {10, 5, HOST}, {30, 7, HOST}, {50, 8, HOST}, {5, 1, DEVICE}};
    struct sp_movement whole = {.uses = {uses, SP_LENGTH(uses), SP_LENGTH(uses)}}, part = {0};
    REQUIRE(!sp_movement_narrow(&part, &whole, 20, 40) && part.uses.count == 3);
    const struct sp_memory_use *kept = part.uses.items;
    CU_ASSERT(kept[0].instant == 20 && kept[0].bytes == 5 && kept[1].bytes == 7 && kept[2].node == DEVICE);
    sp_movement_free(&part);
}

static void a_long_name_is_cut_between_characters_and_keeps_its_coordinates(void)
{
    char name[301] = "";
    for (size_t i = 0; i < 100; i++)
        memcpy(name + 3 * i, "\xe2\x82\xac", 4);
    const int coordinates[] = {INT32_MIN, INT32_MIN, INT32_MIN, INT32_MIN, INT32_MIN};
    struct sp_data_label label = sp_data_label_of(name, coordinates, 5);
    CU_ASSERT(strcspn(label.text, "(") % 3 == 0 && label.text[strlen(label.text) - 1] == ')');
}

UNIT_MAIN(UNIT(what_the_run_already_does_is_never_advised), UNIT(only_a_node_that_was_full_is_too_small),
          UNIT(a_kernel_with_one_memory_is_prefetched_under_any_scheduler),
          UNIT(an_end_that_is_noticed_late_saturates_no_link),
          UNIT(a_busy_link_that_nobody_waits_for_is_not_blamed),
          UNIT(waits_with_no_transfer_are_not_blamed_on_a_link),
          UNIT(busy_and_hidden_time_equal_a_count_of_ticks), UNIT(transfers_survive_their_file),
          UNIT(a_part_begins_with_the_use_that_held_then),
          UNIT(a_long_name_is_cut_between_characters_and_keeps_its_coordinates))

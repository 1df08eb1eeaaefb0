/* What the loader makes of recorded files: edges, messages between ranks, and one time axis. */
#include "core/trace/sink.h"
#include "tool/graph/trace_file.h"
#include "tool/model/accesses.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define RANKS 2
#define SECOND INT64_C(1000000000)

/* Each rank's clock has its own zero. Tasks are told apart by their `bytes`. */
static const int64_t origins[RANKS] = {5 * SECOND, 900 * SECOND};
static struct sp_sink sinks[RANKS];
static int rank_count;
static struct sp_profile profile;
static struct sp_trace trace;

#define PUT(rank, ...) sp_sink_put(&sinks[rank], &(struct sp_record){__VA_ARGS__})

static void begin(int ranks, int64_t wall_lag)
{
    sp_trace_free(&trace);
    sp_profile_free(&profile);
    rank_count = ranks;
    for (int rank = 0; rank < ranks; rank++) {
        struct sp_frame_fields frame = {.origin = origins[rank], .wall = 1000 * SECOND + rank * wall_lag};
        REQUIRE(!sp_sink_open(&sinks[rank], memfd_create("trace", 0), frame, NULL) &&
                sp_profile_rank(&profile, rank));
        sp_sink_put_text(&sinks[rank], (struct sp_record){.type = SP_RECORD_KERNEL}, "work");
        PUT(rank, .type = SP_RECORD_WINDOW, .window = {origins[rank], origins[rank] + 100 * SECOND, 0});
    }
}

static void load(void)
{
    char paths[RANKS][32];
    struct sp_trace_file files[RANKS];
    for (int rank = 0; rank < rank_count; rank++) {
        PUT(rank, .type = SP_RECORD_END);
        REQUIRE(!sp_sink_flush(&sinks[rank]));
        snprintf(paths[rank], sizeof paths[rank], "/proc/self/fd/%d", sinks[rank].descriptor);
        files[rank] = (struct sp_trace_file){rank, paths[rank]};
    }
    struct sp_error error;
    REQUIRE(!sp_trace_load(&trace, &profile, files, (size_t)rank_count, &error) && trace.complete);
    for (int rank = 0; rank < rank_count; rank++) {
        close(sinks[rank].descriptor);
        sp_sink_free(&sinks[rank]);
    }
}

static void put_task(int rank, enum sp_task_kind kind, int64_t label, int64_t submit, int64_t start,
                     int64_t time, uint64_t access)
{
    start += origins[rank];
    PUT(rank, .type = SP_RECORD_TASK, .count = 1, .keys = &access,
        .task = {.end = start + time,
                 .duration = time,
                 .ready = start,
                 .submit = origins[rank] + submit,
                 .bytes = label,
                 .flags = kind});
}

static void run(int rank, int64_t label, int64_t start, uint64_t access)
{
    put_task(rank, SP_TASK_EXECUTED, label, 0, start, 5, access);
}

/* As StarPU-MPI does it: posted at `start`, and over at `end`. */
static void put_message(int rank, bool receives, int64_t tag, int64_t label, int64_t start, int64_t end,
                        uint64_t handle)
{
    int64_t origin = origins[rank];
    put_task(rank, SP_TASK_ACQUIRE, 0, start, start, 0,
             handle | (receives ? SP_ACCESS_EXCLUSIVE : SP_ACCESS_READ));
    PUT(rank, .type = SP_RECORD_MESSAGE,
        .message = {origin + start, origin + start, (int64_t)handle, receives, 1 - rank, 0, tag, label, 0,
                    0});
    PUT(rank, .type = SP_RECORD_RELEASE, .count = 1, .keys = &handle, .instant = origin + end);
}

static uint32_t find(uint64_t label)
{
    uint32_t index = 0;
    while (index < trace.tasks.count && trace.tasks.items[index].bytes != label)
        index++;
    REQUIRE(index < trace.tasks.count);
    return index;
}

static bool reaches(uint32_t from, uint32_t to)
{
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(&trace, to, &count);
    bool found = false;
    for (size_t i = 0; i < count && !found; i++) {
        REQUIRE(predecessors[i] < to);
        found = predecessors[i] == from || (predecessors[i] > from && reaches(from, predecessors[i]));
    }
    return found;
}

static bool before(uint64_t first, uint64_t second)
{
    return reaches(find(first), find(second));
}

static void large_groups_get_few_edges(void)
{
    enum {
        GROUP = 300
    };
    begin(1, 0);
    /* The file's order is not that of time. */
    for (int i = 2 * GROUP; i > 0; i--)
        run(0, i, 10 * i, 64 | (i <= GROUP ? SP_ACCESS_READ : SP_ACCESS_COMMUTE));
    load();
    CU_ASSERT(trace.edges.count < 3 * GROUP);
    CU_ASSERT(before(1, GROUP + 1) && before(1, 2 * GROUP) && before(GROUP, GROUP + 2));
    CU_ASSERT(!before(1, 2) && !before(GROUP + 1, GROUP + 2));
}

static void a_registered_address_has_no_past(void)
{
    begin(1, 0);
    PUT(0, .type = SP_RECORD_REGISTER, .count = 1, .keys = &(uint64_t){64}, .instant = origins[0] + 28);
    for (int i = 1; i <= 4; i++)
        run(0, i, 10 * i, 64 | SP_ACCESS_EXCLUSIVE);
    load();
    CU_ASSERT(before(1, 2) && !before(2, 3) && before(3, 4));
}

static void messages_link_the_ranks_in_order(void)
{
    begin(2, 1000);
    run(0, 1, 2000, 64 | SP_ACCESS_EXCLUSIVE);
    run(0, 2, 2100, 128 | SP_ACCESS_EXCLUSIVE);
    put_message(0, false, 7, 10, 3000, 3100, 64);
    put_message(0, false, 7, 11, 3200, 3300, 128);
    put_message(1, true, 7, 20, 100, 2500, 64);
    put_message(1, true, 7, 21, 200, 2600, 128);
    run(1, 3, 2700, 64 | SP_ACCESS_READ);
    load();
    CU_ASSERT(trace.ranks_linked && before(1, 3) && !before(2, 3) && before(11, 21) && !before(10, 21));
    CU_ASSERT(trace.tasks.items[find(10)].kind == SP_TASK_SEND &&
              trace.tasks.items[find(20)].kind == SP_TASK_RECEIVE);
    REQUIRE(trace.deliveries.count == 2);
    const struct sp_delivery *first = trace.deliveries.items;
    CU_ASSERT(first->sent == 3000 && first->received == 3500 && first->destination == 1 &&
              first->bytes == 10);
}

static void a_receive_stands_after_its_send_whatever_the_clocks_say(void)
{
    begin(2, 0);
    run(0, 1, 5000, 64 | SP_ACCESS_EXCLUSIVE);
    put_message(0, false, 7, 10, 6000, 6100, 64);
    put_message(1, true, 7, 20, 100, 200, 64);
    run(1, 2, 300, 64 | SP_ACCESS_EXCLUSIVE);
    put_message(1, false, 8, 11, 400, 500, 64);
    put_message(0, true, 8, 21, 6200, 6300, 64);
    run(0, 3, 7000, 64 | SP_ACCESS_READ);
    load();
    CU_ASSERT(trace.ranks_linked && before(1, 2) && before(2, 21) && before(2, 3));
    SP_EACH (transfer, trace.deliveries)
        CU_ASSERT(transfer->sent <= transfer->received);
}

static void messages_that_cannot_be_paired_unlink_the_ranks(void)
{
    begin(2, 0);
    put_message(0, false, 7, 10, 100, 200, 64);
    put_message(1, true, 8, 20, 100, 300, 64);
    load();
    CU_ASSERT(!trace.ranks_linked && !trace.deliveries.count && profile.notes.count == 1);

    /* Each seems to receive what the other sends only afterwards. */
    begin(2, 0);
    for (int rank = 0; rank < 2; rank++) {
        put_message(rank, true, 7, 20 + rank, 100, 200, 64);
        put_message(rank, false, 7, 10 + rank, 300, 400, 64);
    }
    load();
    CU_ASSERT(!trace.ranks_linked && trace.tasks.count == 4 && before(10, 21) != before(11, 20));
}

static void measured_offsets_win_over_the_wall_clock(void)
{
    begin(2, 7 * SECOND);
    /* Rank 1 starts 2 s after rank 0, and its clock loses 100 ns in each of its milliseconds. */
    int64_t offset = origins[0] + 2 * SECOND - origins[1];
    PUT(0, .type = SP_RECORD_CLOCK, .clock = {origins[0], 0});
    PUT(1, .type = SP_RECORD_CLOCK, .clock = {origins[1] + 10 * SECOND, offset + 1000000});
    PUT(1, .type = SP_RECORD_CLOCK, .clock = {origins[1] + 20 * SECOND, offset + 2000000});
    run(0, 1, SECOND, 0);
    run(1, 2, 15 * SECOND, 0);
    load();
    CU_ASSERT(trace.tasks.items[find(1)].start == SECOND);
    CU_ASSERT(llabs(trace.tasks.items[find(2)].start - (17 * SECOND + 1500000)) <= 2);
}

/* A task of rank 0, with instants from its origin, that is ready when it starts. */
static void put_fields(struct sp_task_fields fields, uint64_t access)
{
    fields.end += origins[0];
    fields.submit += origins[0];
    fields.ready = fields.end - fields.duration;
    PUT(0, .type = SP_RECORD_TASK, .count = access != 0, .keys = &access, .task = fields);
}

#define TASK(label, access, ...) put_fields((struct sp_task_fields){.bytes = (label), __VA_ARGS__}, (access))

static void depend(enum sp_record_type type, int64_t subject, uint64_t on, int64_t instant)
{
    PUT(0, .type = type, .count = 1, .keys = &on, .depend = {origins[0] + instant, subject});
}

static void a_task_keeps_all_that_was_recorded(void)
{
    begin(1, 0);
    sp_sink_put_text(&sinks[0], (struct sp_record){.type = SP_RECORD_NAME, .name = {7}}, "solve");
    PUT(0, .type = SP_RECORD_TEAM, .count = 2, .keys = (uint64_t[]){0, 3}, .team = {5});
    TASK(1, 0, .end = SECOND, .duration = 10);
    TASK(2, 0, .end = 20 * SECOND, .duration = 500, .before = 10 * SECOND, .fetch = 9 * SECOND,
         .priority = -4, .name = 7, .team = 5, .off_core = 200, .off_core_before = 30,
         .flags = SP_TASK_PINNED);
    PUT(0, .type = SP_RECORD_CALLBACK, .callback = {origins[0] + 29 * SECOND, 0});
    load();
    const struct sp_task *task = &trace.tasks.items[find(2)];
    CU_ASSERT(task->before == 10 * SECOND && task->fetch == 9 * SECOND && task->after == 9 * SECOND);
    CU_ASSERT(task->priority == -4 && task->pinned && task->off_core == 200 && trace.marks_known);
    CU_ASSERT_STRING_EQUAL(sp_trace_name(&trace, task), "solve");
    CU_ASSERT(!sp_trace_name(&trace, &trace.tasks.items[find(1)]));
    size_t size;
    const uint32_t *team = sp_trace_team(&trace, task, &size);
    CU_ASSERT(size == 2 && profile.workers.items[team[1]].id == 3);
    REQUIRE(trace.off_core.count == 2);
    CU_ASSERT(trace.off_core.items[0].begin == SECOND && trace.off_core.items[0].time == 30 &&
              trace.off_core.items[1].begin == task->start && trace.off_core.items[1].time == 200);
}

static bool has_role(uint64_t label, uint32_t group, enum sp_role_kind kind)
{
    SP_EACH (role, trace.roles)
        if (role->task == find(label))
            return role->group == group && role->kind == kind &&
                   trace.tasks.items[role->task].added == (kind == SP_ROLE_COMBINES);
    return false;
}

/* Three workers' copies: task 4 adds one to the handle, 5 adds the other two together, and 6 adds that. */
static void the_tasks_that_finish_a_reduction_are_found(void)
{
    for (int marked = 0; marked <= 1; marked++) {
        begin(1, 0);
        int64_t flags = marked ? SP_TASK_ADDED : 0;
        PUT(0, .type = SP_RECORD_ITERATION, .iteration = {0, -1, 42});
        for (int i = 1; i <= 3; i++)
            TASK(i, 64 | SP_ACCESS_REDUCE, .end = 100 + i, .duration = 50);
        TASK(4, 64 | SP_ACCESS_COMMUTE, .submit = 110, .end = 130, .iteration = -1, .flags = flags);
        TASK(5, 0, .submit = 111, .end = 120, .identity = 5, .iteration = -1, .flags = flags);
        TASK(6, 64 | SP_ACCESS_COMMUTE, .submit = 112, .end = 140, .identity = 6, .iteration = -1,
             .flags = flags);
        if (!marked)
            depend(SP_RECORD_TASK_DEPEND, 6, 5, 105);
        TASK(7, 64 | SP_ACCESS_COMMUTE, .end = 150);
        TASK(8, 64 | SP_ACCESS_COMMUTE, .end = 160);
        load();
        for (int i = 1; i <= 6; i++) {
            CU_ASSERT(has_role(i, 0, i <= 3 ? SP_ROLE_CONTRIBUTES : SP_ROLE_COMBINES));
            CU_ASSERT(trace.tasks.items[find(i)].iteration == 0);
        }
        CU_ASSERT(has_role(7, 1, SP_ROLE_COMMUTES) && has_role(8, 1, SP_ROLE_COMMUTES));
        CU_ASSERT(before(3, 4) && before(6, 7) && before(6, 8) && !before(7, 8));
    }
}

static void an_untimed_task_ends_with_its_last_predecessor(void)
{
    const int64_t untimed = SP_TASK_CONTROL | SP_TASK_UNTIMED, tagged = SP_TASK_AWAITS_TAG | SP_TASK_ENDS_TAG;
    begin(1, 0);
    depend(SP_RECORD_TASK_DEPEND, 3, 1, 1);
    depend(SP_RECORD_TASK_DEPEND, 3, 2, 1);
    depend(SP_RECORD_TASK_DEPEND, 3, 99, 1); /* which ran before the window opened */
    depend(SP_RECORD_TAG_DEPEND, 40, 30, 1);
    depend(SP_RECORD_TASK_DEPEND, 5, 4, 1);
    TASK(4, 0, .submit = 5, .end = 5, .identity = 4, .tag = 40, .flags = untimed | tagged);
    TASK(3, 0, .submit = 10, .end = 10, .identity = 3, .tag = 30, .flags = untimed | tagged);
    TASK(1, 0, .end = 900, .duration = 800, .identity = 1);
    TASK(2, 0, .end = 300, .duration = 100, .identity = 2);
    TASK(5, 0, .end = 1000, .duration = 50, .identity = 5);
    load();
    CU_ASSERT(trace.tasks.items[find(3)].end == 900 && trace.tasks.items[find(4)].end == 900);
    CU_ASSERT(before(1, 3) && before(2, 3) && before(3, 4) && before(4, 5));
}

/* With more than 2 in flight, a submission waits until 1 is. Tasks take 10 ms each, in turn. */
static void waits_for_a_limit_on_submission_are_found(void)
{
    const int64_t tick = SECOND / 100,
                  submits[] = {1, 2, 3, 2 * tick + 9, 2 * tick + 10, 4 * tick + 9, 30 * tick};
    for (int limited = 0; limited <= 1; limited++) {
        begin(1, 0);
        sp_profile_add_setting(&profile, 0, "STARPU_LIMIT_MAX_SUBMITTED_TASKS", "2");
        if (limited)
            sp_profile_add_setting(&profile, 0, "STARPU_LIMIT_MIN_SUBMITTED_TASKS", "1");
        for (int i = 0; i < 7; i++)
            TASK(i, 0, .submit = submits[i], .end = (i < 6 ? i + 1 : 31) * tick, .duration = tick - 20);
        load();
        REQUIRE(trace.waits.count == (limited ? 2 : 0));
        for (size_t i = 0; i < trace.waits.count; i++) {
            const struct sp_wait *wait = &trace.waits.items[i];
            CU_ASSERT(wait->kind == SP_WAIT_THROTTLE && wait->limit == 1);
            CU_ASSERT(wait->begin == submits[2 + 2 * i] && wait->end == submits[3 + 2 * i]);
        }
    }
}

/* Appends to the frame under way what a later version might write. */
static void put_bytes(const char *bytes, size_t size)
{
    REQUIRE(!sp_array_reserve(&sinks[0].plain, sinks[0].plain.count + size));
    memcpy(sinks[0].plain.items + sinks[0].plain.count, bytes, size);
    sinks[0].plain.count += size;
}

#define BYTES(text) put_bytes((text), sizeof(text) - 1)

static void what_a_later_version_adds_is_passed_over(void)
{
    begin(1, 0);
    run(0, 1, 10, 64 | SP_ACCESS_EXCLUSIVE);
    /* Type 100 with two fields, with one field and two keys, and with a text. */
    BYTES("\x90\x03\x05\x81\x01\x07");
    BYTES("\x91\x03\x01\x02\x02\x09\xff\x01");
    BYTES("\x92\x03\x00\x02hi\x00");
    /* The kernel of identifier 0 is now called "new", and has a field 40. */
    BYTES("\x0a\x80\x80\x80\x80\x80\x20\xff\x7f\x03"
          "new\x00");
    /* A restart has gained a text. */
    BYTES("\x4a\x00\x01x\x00");
    run(0, 2, 20, 64 | SP_ACCESS_EXCLUSIVE);
    load();
    CU_ASSERT(before(1, 2) && trace.edges_known && !profile.notes.count);
    CU_ASSERT_STRING_EQUAL(profile.kernels.items[trace.tasks.items[find(2)].kernel].name, "new");
}

static void each_gap_casts_doubt_on_its_own_part(void)
{
    for (int gap = SP_GAP_DEPENDENCIES; gap <= SP_GAPS; gap++) {
        begin(1, 0);
        PUT(0, .type = SP_RECORD_GAP, .gap = gap);
        load();
        CU_ASSERT(trace.edges_known == (gap == SP_GAP_WAITS || gap == SP_GAP_MESSAGES));
        CU_ASSERT(trace.waits_missed == (gap == SP_GAP_WAITS) &&
                  trace.ranks_linked == (gap != SP_GAP_MESSAGES));
        CU_ASSERT(profile.notes.count == 1);
    }
}

static void name_handle(int64_t number, int64_t instant, uint64_t handle, const char *label)
{
    sp_sink_put_text(&sinks[0],
                     (struct sp_record){.type = SP_RECORD_DATUM,
                                        .datum = {number, origins[0] + instant, (int64_t)handle, number}},
                     label);
}

static void a_task_has_the_data_that_its_addresses_stood_for(void)
{
    begin(1, 0);
    const uint64_t keys[] = {64 | SP_ACCESS_EXCLUSIVE, 128 | SP_ACCESS_READ, 192, 256};
    const int64_t modes =
        SP_KEY_WRITES | SP_KEY_READS << 3 | SP_KEY_IS_SCRATCH << 6 | (SP_KEY_READS | SP_KEY_WRITES) << 9;
    PUT(0, .type = SP_RECORD_TASK, .count = 4, .keys = keys,
        .task = {.end = origins[0] + 20, .duration = 5, .bytes = 1, .tag = 7726, .modes = modes});
    run(0, 2, 200, 64 | SP_ACCESS_EXCLUSIVE);
    /* Another thread's records may come later in the file. */
    name_handle(7, 1, 64, "A(4,2)");
    name_handle(8, 2, 128, "");
    name_handle(9, 3, 192, "work");
    name_handle(10, 4, 256, "free");
    PUT(0, .type = SP_RECORD_REGISTER, .count = 1, .keys = &(uint64_t){64}, .instant = origins[0] + 100);
    name_handle(11, 100, 64, "B");
    load();
    CU_ASSERT_STRING_EQUAL(sp_task_data_text(&trace, &trace.tasks.items[find(1)]).text,
                           "A(4,2) [W], data 8 [R], work [scratch], free [RW], tag 7726");
    CU_ASSERT_STRING_EQUAL(sp_task_data_text(&trace, &trace.tasks.items[find(2)]).text, "B [W/RW]");
    CU_ASSERT(!before(1, 2));
}

UNIT_MAIN(UNIT(a_task_has_the_data_that_its_addresses_stood_for), UNIT(a_task_keeps_all_that_was_recorded),
          UNIT(the_tasks_that_finish_a_reduction_are_found),
          UNIT(an_untimed_task_ends_with_its_last_predecessor),
          UNIT(waits_for_a_limit_on_submission_are_found), UNIT(what_a_later_version_adds_is_passed_over),
          UNIT(each_gap_casts_doubt_on_its_own_part), UNIT(large_groups_get_few_edges),
          UNIT(a_registered_address_has_no_past), UNIT(messages_link_the_ranks_in_order),
          UNIT(a_receive_stands_after_its_send_whatever_the_clocks_say),
          UNIT(messages_that_cannot_be_paired_unlink_the_ranks),
          UNIT(measured_offsets_win_over_the_wall_clock))

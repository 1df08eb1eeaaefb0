/* What the loader makes of recorded files: edges, messages between ranks, and one time axis. */
#include "graph/trace_file.h"
#include "store/trace/sink.h"
#include "unit.h"

#include <stdio.h>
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

UNIT_MAIN(UNIT(large_groups_get_few_edges), UNIT(a_registered_address_has_no_past),
          UNIT(messages_link_the_ranks_in_order),
          UNIT(a_receive_stands_after_its_send_whatever_the_clocks_say),
          UNIT(messages_that_cannot_be_paired_unlink_the_ranks),
          UNIT(measured_offsets_win_over_the_wall_clock))

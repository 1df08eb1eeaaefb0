#include "tool/report/export/timeline.h"
#include "unit.h"

static struct sp_profile profile;
static struct sp_trace trace;
static struct sp_timeline timeline;

static void add_task(int64_t start, int64_t end)
{
    REQUIRE(sp_profile_worker(&profile, 0, 7));
    struct sp_task *task = sp_array_push(&trace.tasks);
    REQUIRE(task);
    *task = (struct sp_task){.start = start, .end = end, .kernel = sp_profile_kernel(&profile, "kernel", 0)};
}

static void clean_up(void)
{
    sp_timeline_free(&timeline);
    sp_trace_free(&trace);
    sp_profile_free(&profile);
    trace = (struct sp_trace){0};
    profile = (struct sp_profile){0};
}

static void an_idle_worker_has_a_lane(void)
{
    REQUIRE(sp_profile_worker(&profile, 3, 7));
    REQUIRE(sp_timeline_build(&timeline, &profile, &trace) == 0);
    REQUIRE(timeline.lanes.count == 1);
    CU_ASSERT_STRING_EQUAL(timeline.lanes.items[0].name, "worker 7");
    CU_ASSERT_EQUAL(timeline.lanes.items[0].rank, 3);
    CU_ASSERT_EQUAL(timeline.slices.count, 0);
    clean_up();
}

static void time_before_the_start_shifts_everything(void)
{
    add_task(5, 9);
    add_task(-10, 5);
    REQUIRE(sp_timeline_build(&timeline, &profile, &trace) == 0);
    REQUIRE(timeline.slices.count == 2);
    CU_ASSERT_EQUAL(timeline.slices.items[0].begin, 0);
    CU_ASSERT_EQUAL(timeline.slices.items[1].begin, 15);
    CU_ASSERT_EQUAL(timeline.end, 19);
    CU_ASSERT_EQUAL(timeline.lanes.count, 1);
    clean_up();
}

static void layers_are_as_many_as_the_deepest_overlap(void)
{
    uint64_t seed = 1;
    for (int round = 0; round < 100; round++) {
        size_t running[120] = {0}, deepest = 0;
        for (int i = 0; i < 40; i++) {
            int64_t start = (int64_t)unit_random(&seed, 100),
                    end = start + 1 + (int64_t)unit_random(&seed, 20);
            add_task(start, end);
            for (int64_t instant = start; instant < end; instant++)
                if (++running[instant] > deepest)
                    deepest = running[instant];
        }
        REQUIRE(sp_timeline_build(&timeline, &profile, &trace) == 0);
        CU_ASSERT_EQUAL(timeline.lanes.count, deepest);
        clean_up();
    }
}

static void past_the_last_layer_slices_are_cut_to_nest(void)
{
    for (int i = 0; i < 1000; i++)
        add_task(i, 2000 + i);
    REQUIRE(sp_timeline_build(&timeline, &profile, &trace) == 0);
    CU_ASSERT_EQUAL(timeline.lanes.count, SP_MAX_LANE_LAYERS);
    REQUIRE(timeline.slices.count == 1000);
    for (int i = 0; i < 1000; i++) {
        int layer = i < SP_MAX_LANE_LAYERS ? i : SP_MAX_LANE_LAYERS - 1;
        CU_ASSERT_EQUAL(timeline.slices.items[i].lane, (uint32_t)layer);
        CU_ASSERT_EQUAL(timeline.slices.items[i].end, 2000 + layer);
    }
    clean_up();
}

UNIT_MAIN(UNIT(an_idle_worker_has_a_lane), UNIT(time_before_the_start_shifts_everything),
          UNIT(layers_are_as_many_as_the_deepest_overlap), UNIT(past_the_last_layer_slices_are_cut_to_nest))

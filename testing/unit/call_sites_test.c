/* The sentences that say where the program submits and waits. */
#include "synthetic.h"
#include "tool/analysis/samples/naming.h"
#include "tool/model/sites.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

enum {
    IN_STEP = 1,
    IN_SET_UP,
    STRIPPED
};

static struct synthetic run;

static void begin(void)
{
    static const char *const sites[] = {"sync at lib/sync.c:7, from step at src/solver.c:40",
                                        "set_up at src/solver.c:12", "solver+0x1a40"};
    synthetic_begin(&run, 1, 4);
    REQUIRE(!sp_array_extend(&run.trace.names, SP_LENGTH(sites)));
    memcpy((void *)run.trace.names.items, (const void *)sites, sizeof sites);
}

static bool first_finding_has(enum sp_finding_kind kind, const char *words)
{
    synthetic_end(&run);
    REQUIRE(!sp_analyse_with_samples(&run.analysis, &run.profile, &run.trace) && run.analysis.findings.count);
    CU_ASSERT_EQUAL(run.analysis.findings.items->kind, kind);
    bool has = strstr(run.analysis.findings.items->sentence, words);
    synthetic_free(&run);
    return has;
}

/* Twenty waits of one length lie between submissions. The first `in_set_up` are made elsewhere. */
static bool waits_have(uint32_t site, int in_set_up, const char *words)
{
    begin();
    for (int i = 0; i < 21; i++) {
        for (int task = 0; task < 5; task++)
            ADD_TASK(&run, .time = MILLISECOND);
        synthetic_wait(&run, 0, SP_NONE);
        run.trace.waits.items[i].source = i < in_set_up ? IN_SET_UP : site;
    }
    return first_finding_has(SP_FINDING_WAITS, words);
}

static void a_finding_about_waits_names_the_longest(void)
{
    CU_ASSERT(waits_have(IN_STEP, 0, "It waits in sync (sync.c:7), from step (solver.c:40)."));
    CU_ASSERT(waits_have(IN_STEP, 15, "It waits longest in set_up (solver.c:12): 75.0% of that time."));
    CU_ASSERT(!waits_have(STRIPPED, 0, "It waits in"));
    CU_ASSERT(!waits_have(0, 5, "set_up"));
}

static bool chain_has(uint32_t in_set_up, const char *words)
{
    begin();
    for (uint32_t i = 0, last = SP_NONE; i < 40; i++) {
        last = ADD_TASK(&run, .kernel = "link", .time = MILLISECOND, NEEDS(last));
        run.trace.tasks.items[last].source = i < in_set_up ? IN_SET_UP : IN_STEP;
    }
    return first_finding_has(SP_FINDING_CHAIN, words);
}

static void a_chain_names_the_site_of_most_of_its_kernel(void)
{
    CU_ASSERT(chain_has(40, "The tasks of link are submitted in set_up (solver.c:12)."));
    CU_ASSERT(chain_has(10, "Most tasks of link are submitted in sync (sync.c:7)."));
    CU_ASSERT(!chain_has(20, "are submitted in"));
}

static void small_tasks_name_their_own_site(void)
{
    begin();
    for (int i = 0; i < 4000; i++) {
        bool is_large = i % 1000 == 0;
        uint32_t task = ADD_TASK(&run, .kernel = is_large ? "large" : "tiny", .before = 2000, .after = 2000,
                                 .time = is_large ? MILLISECOND : 300);
        run.trace.tasks.items[task].source = is_large ? IN_STEP : IN_SET_UP;
    }
    CU_ASSERT(first_finding_has(SP_FINDING_GRANULARITY, "The tasks of tiny are submitted in set_up ("));
}

static void a_folder_is_not_taken_for_a_function(void)
{
    struct sp_site_frame frame = sp_site_first("/work at home/solver.c:3");
    CU_ASSERT(!*frame.function && !frame.callers && strcmp(frame.source, "/work at home/solver.c:3") == 0);
    frame = sp_site_first("Tile::operator/ at /work at home/tile.cpp:9, from main at a.c:1");
    CU_ASSERT_STRING_EQUAL(frame.function, "Tile::operator/");
    CU_ASSERT_STRING_EQUAL(frame.source, "/work at home/tile.cpp:9");
    CU_ASSERT_STRING_EQUAL(frame.callers, "main at a.c:1");
}

UNIT_MAIN(UNIT(a_finding_about_waits_names_the_longest), UNIT(a_chain_names_the_site_of_most_of_its_kernel),
          UNIT(small_tasks_name_their_own_site), UNIT(a_folder_is_not_taken_for_a_function))

/* Which settings a search tries for which run. */
#include "synthetic.h"
#include "tool/search/advice.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

static struct synthetic run;
static struct sp_advice advice;

static void begin(void)
{
    synthetic_begin(&run, 1, 4);
    for (int task = 0; task < 40; task++)
        ADD_TASK(&run, .time = 1000000);
    synthetic_end(&run);
    run.profile.ranks.items->scheduler = sp_profile_text(&run.profile, "lws");
}

/* On a run that loses this share of its time to that loss, and has no finding. */
static void advise(enum sp_loss loss, double share)
{
    struct sp_account account = {.wall = 1};
    account.cost[loss] = share;
    sp_advice_free(&advice);
    sp_advise(&advice, &run.profile, &account, &(struct sp_findings){0});
    REQUIRE(!advice.failed);
}

static void end(void)
{
    sp_advice_free(&advice);
    synthetic_free(&run);
}

/* A NULL name or value stands for any. */
static bool tries(const char *name, const char *value)
{
    SP_EACH (move, advice.moves)
        for (size_t i = 0; i < move->count; i++)
            if ((!name || strcmp(move->settings[i].name, name) == 0) &&
                (!value || strcmp(move->settings[i].value, value) == 0))
                return true;
    return false;
}

static void only_large_losses_get_settings(void)
{
    begin();
    advise(SP_LOSS_SCHEDULING, 0.01);
    CU_ASSERT_FALSE(tries(NULL, NULL));
    advise(SP_LOSS_SCHEDULING, 0.1);
    CU_ASSERT(tries("STARPU_SCHED", "eager") && !tries("STARPU_SCHED", "lws") && !tries("STARPU_NCPU", NULL));
    advise(SP_LOSS_SUBMISSION, 0.1);
    CU_ASSERT(tries("STARPU_NCPU", "3"));
    advise(SP_LOSS_TRANSFERS, 0.1);
    CU_ASSERT(tries("STARPU_SCHED", "dmdas") && !tries("STARPU_NWORKER_PER_CUDA", NULL));
    run.profile.workers.items->kind = sp_profile_text(&run.profile, "CUDA");
    advise(SP_LOSS_TRANSFERS, 0.1);
    CU_ASSERT(tries("STARPU_NWORKER_PER_CUDA", "2"));
    end();
}

static void a_limit_on_tasks_is_only_raised(void)
{
    begin();
    for (enum sp_loss loss = 0; loss < SP_LOSSES; loss++) {
        advise(loss, 0.5);
        CU_ASSERT_FALSE(tries("STARPU_LIMIT_MAX_SUBMITTED_TASKS", NULL));
    }
    sp_profile_add_setting(&run.profile, 0, "STARPU_LIMIT_MAX_SUBMITTED_TASKS", "500");
    sp_profile_add_setting(&run.profile, 0, "STARPU_LIMIT_MIN_SUBMITTED_TASKS", "400");
    advise(SP_LOSS_GRAPH, 0.1);
    CU_ASSERT(tries("STARPU_LIMIT_MAX_SUBMITTED_TASKS", "50000"));
    end();
}

static bool replaces_blas(const char *folder, const char *file)
{
    char path[256];
    snprintf(path, sizeof path, "%s/blas/%s", folder, file);
    begin();
    sp_profile_add_library(&run.profile, 0,
                           &(struct sp_library){.kind = SP_LIBRARY_BLAS,
                                                .name = "reference BLAS",
                                                .path = path,
                                                .threads = 1,
                                                .is_reference = true});
    advise(SP_LOSS_SLOW_KERNELS, 0);
    snprintf(path, sizeof path, "%s/libopenblas.so.0", folder);
    bool replaces = tries("LD_PRELOAD", path);
    end();
    return replaces;
}

static void a_blas_is_replaced_only_by_one_that_fits(void)
{
    char folder[] = "/tmp/starprof-blas-XXXXXX";
    char library[64];
    unsetenv("LD_LIBRARY_PATH");
    unsetenv("LD_PRELOAD");
    REQUIRE(mkdtemp(folder));
    CU_ASSERT_FALSE(replaces_blas(folder, "libblas.so.3"));
    snprintf(library, sizeof library, "%s/libopenblas.so.0", folder);
    FILE *file = fopen(library, "w");
    REQUIRE(file && fclose(file) == 0);
    CU_ASSERT(replaces_blas(folder, "libblas.so.3"));
    CU_ASSERT_FALSE(replaces_blas(folder, "libblas64.so.3"));
    unlink(library);
    rmdir(folder);
}

UNIT_MAIN(UNIT(only_large_losses_get_settings), UNIT(a_limit_on_tasks_is_only_raised),
          UNIT(a_blas_is_replaced_only_by_one_that_fits))

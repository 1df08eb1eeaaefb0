/*
 * The settings that a search tries, with the losses that each addresses. Those that a finding can carry stand
 * in core/account/remedies.c alone. None here lowers precision, and none adds or lowers a limit on submitted
 * tasks, with which a sound program may hang.
 */
#include "core/model/devices.h"
#include "tool/search/advice.h"
#include "tool/search/race.h"

#include <libgen.h>
#include <string.h>
#include <unistd.h>

/* Below this, the processor's cache of page tables covers much of the memory. */
#define LARGE_MEMORY 128e6

/* Each fills the move that has been begun. One that stays empty is not tried. */
typedef void filler(struct sp_advice *advice, const struct sp_sums *sums);

bool sp_scheduler_needs_models(const char *name)
{
    return strncmp(name, "dm", 2) == 0 || strstr(name, "dmda") || strstr(name, "heft") ||
           strstr(name, "darts") || strstr(name, "heteroprio");
}

static void take_settings(struct sp_advice *advice, const struct sp_finding *finding)
{
    for (size_t i = 0; *finding->settings[i].name; i++)
        sp_advice_set(advice, finding->settings[i].name, "%s", finding->settings[i].value);
}

static void take_remedy(struct sp_advice *advice, const struct sp_sums *sums, enum sp_loss loss)
{
    struct sp_finding finding = sp_explain_loss(sums, loss);
    take_settings(advice, &finding);
    free(finding.sentence);
}

static void set_anew(struct sp_advice *advice, const struct sp_sums *sums, const char *name,
                     const char *value)
{
    const char *had = sp_run_setting(sums->profile, name);
    if (!had || strcmp(had, value) != 0)
        sp_advice_set(advice, name, "%s", value);
}

static void set_scheduler(struct sp_advice *advice, const struct sp_sums *sums, const char *name)
{
    bool has_choice = sums->all[SP_CORES].workers + sums->all[SP_DEVICES].workers > 1 ||
                      sums->profile->memory_nodes.count > 1;
    if (has_choice && strcmp(sp_run_scheduler(sums->profile), name) != 0)
        set_anew(advice, sums, "STARPU_SCHED", name);
}

static void other_scheduler(struct sp_advice *advice, const struct sp_sums *sums)
{
    set_scheduler(advice, sums, sp_other_scheduler(sums->profile));
}

static void priorities(struct sp_advice *advice, const struct sp_sums *sums)
{
    set_scheduler(advice, sums, "prio");
}

static void modelling_scheduler(struct sp_advice *advice, const struct sp_sums *sums)
{
    set_scheduler(advice, sums, "dmdas");
}

static int workers_a_rank(const struct sp_sums *sums)
{
    return (int)(sums->all[SP_CORES].workers / (double)sums->profile->ranks.count);
}

static void free_core(struct sp_advice *advice, const struct sp_sums *sums)
{
    if (workers_a_rank(sums) > 1)
        sp_advice_set(advice, "STARPU_NCPU", "%d", workers_a_rank(sums) - 1);
}

static void half_the_workers(struct sp_advice *advice, const struct sp_sums *sums)
{
    if (workers_a_rank(sums) > 3)
        sp_advice_set(advice, "STARPU_NCPU", "%d", workers_a_rank(sums) / 2);
}

static void unbound_workers(struct sp_advice *advice, const struct sp_sums *sums)
{
    set_anew(advice, sums, "STARPU_WORKERS_NOBIND", "1");
}

/* The remedy for a threaded BLAS, also where the account does not blame it. */
static void one_blas_thread(struct sp_advice *advice, const struct sp_sums *sums)
{
    struct sp_sums blaming = *sums;
    blaming.slowness = SP_THREADED_BLAS;
    if (sums->blas && sums->blas->threads > 1)
        take_remedy(advice, &blaming, SP_LOSS_OFF_CORE);
}

/* The file's path in the first of the folders that has it, to be freed; or NULL. */
static char *find_in(char *folders, const char *file)
{
    for (char *folder; (folder = strsep(&folders, ":"));) {
        char *path = *folder == '/' ? sp_text_format("%s/%s", folder, file) : NULL;
        if (path && !strpbrk(path, " ;") && access(path, R_OK) == 0)
            return path;
        free(path);
    }
    return NULL;
}

/* A BLAS for integers of 64 bits has the same functions' names, and says so only in its file's. */
static void preload_blas(struct sp_advice *advice, const struct sp_sums *sums, const char *file,
                         const char *threads)
{
    const struct sp_library *blas = sums->blas;
    const char *name = blas && blas->is_reference && blas->path ? strrchr(blas->path, '/') : NULL;
    if (!name || strstr(name, "64"))
        return;
    const char *loader_path = getenv("LD_LIBRARY_PATH");
    char *copy = strdup(blas->path);
    /* Debian keeps each BLAS in a folder of its own, with links one level up. */
    char *folders = copy ? sp_text_format("%s:%.*s:%s", loader_path ? loader_path : "",
                                          (int)(name - blas->path), blas->path, dirname(dirname(copy)))
                         : NULL;
    advice->failed |= !folders;
    char *path = find_in(folders, file);
    const char *preloaded = getenv("LD_PRELOAD");
    if (path) {
        sp_advice_set(advice, "LD_PRELOAD", "%s%s%s", path, preloaded ? ":" : "", preloaded ? preloaded : "");
        set_anew(advice, sums, threads, "1");
    }
    free(path);
    free(folders);
    free(copy);
}

static void openblas(struct sp_advice *advice, const struct sp_sums *sums)
{
    preload_blas(advice, sums, "libopenblas.so.0", "OPENBLAS_NUM_THREADS");
}

static void blis(struct sp_advice *advice, const struct sp_sums *sums)
{
    preload_blas(advice, sums, "libblis.so.4", "BLIS_NUM_THREADS");
}

/* Small pages also slow kernels that take no fault, which no loss shows. */
static void large_pages(struct sp_advice *advice, const struct sp_sums *sums)
{
    if (sums->profile->ranks.items->peak_resident > LARGE_MEMORY)
        take_remedy(advice, sums, SP_LOSS_SYSTEM);
}

static void higher_limit(struct sp_advice *advice, const struct sp_sums *sums)
{
    struct sp_finding finding = {0};
    free(sp_explain_throttle(sums->profile, &finding));
    take_settings(advice, &finding);
}

static void switch_prefetching(struct sp_advice *advice, const struct sp_sums *sums)
{
    const char *had = sp_run_setting(sums->profile, "STARPU_PREFETCH");
    sp_advice_set(advice, "STARPU_PREFETCH", "%d", had && !atoi(had));
}

static bool has_cuda(const struct sp_sums *sums)
{
    SP_EACH (worker, sums->profile->workers)
        if (sp_kind_bit(sp_worker_kind(worker)) == SP_RUNS_ON_CUDA)
            return true;
    return false;
}

static void more_streams(struct sp_advice *advice, const struct sp_sums *sums)
{
    const int most = 8;
    const char *had = sp_run_setting(sums->profile, "STARPU_NWORKER_PER_CUDA");
    int streams = had ? atoi(had) : 1;
    if (has_cuda(sums) && streams > 0 && streams <= most / 2)
        sp_advice_set(advice, "STARPU_NWORKER_PER_CUDA", "%d", 2 * streams);
}

static void longer_pipeline(struct sp_advice *advice, const struct sp_sums *sums)
{
    if (has_cuda(sums))
        set_anew(advice, sums, "STARPU_CUDA_PIPELINE", "4");
}

static void yielding(struct sp_advice *advice, const struct sp_sums *sums)
{
    SP_EACH (library, sums->profile->ranks.items->libraries)
        if (sums->profile->ranks.count > 1 && library->name && strcmp(library->name, "Open MPI") == 0)
            set_anew(advice, sums, "OMPI_MCA_mpi_yield_when_idle", "1");
}

#define LOSS(name) (1U << SP_LOSS_##name)
/* For settings that a fact about the run calls for, whatever it loses. Some are as sure as a finding. */
#define SURE 0U
#define ANY_RUN (~0U)

static const struct {
    const char *reason;
    unsigned losses;
    filler *fill;
} table[] = {
    {"BLAS threads", SURE, one_blas_thread},
    {"BLAS library", SURE, openblas},
    {"BLAS library", SURE, blis},
    {"allocator", ANY_RUN, large_pages},
    {"scheduler", LOSS(SCHEDULING) | LOSS(GRAPH) | LOSS(RUNTIME) | LOSS(SLOW_WORKER), other_scheduler},
    {"scheduler", LOSS(SCHEDULING) | LOSS(GRAPH) | LOSS(MESSAGES), priorities},
    {"scheduler", LOSS(PLACEMENT) | LOSS(TRANSFERS) | LOSS(SLOW_WORKER), modelling_scheduler},
    {"a free core", LOSS(SUBMISSION) | LOSS(RUNTIME) | LOSS(OFF_CORE) | LOSS(MESSAGES) | LOSS(LAUNCHES),
     free_core},
    {"workers", LOSS(RUNTIME) | LOSS(OFF_CORE) | LOSS(ASLEEP), half_the_workers},
    {"binding", LOSS(OFF_CORE), unbound_workers},
    {"submission limit", LOSS(GRAPH) | LOSS(SUBMISSION) | LOSS(MESSAGES), higher_limit},
    {"prefetching", LOSS(TRANSFERS), switch_prefetching},
    {"GPU streams", LOSS(LAUNCHES) | LOSS(TRANSFERS) | LOSS(RUNTIME), more_streams},
    {"GPU pipeline", LOSS(LAUNCHES) | LOSS(TRANSFERS), longer_pipeline},
    {"MPI's yielding", LOSS(MESSAGES) | LOSS(OFF_CORE), yielding},
};

static int direction_of(const struct sp_finding *finding, const struct sp_sums *sums)
{
    if (finding->kind == SP_FINDING_CHAIN || finding->kind == SP_FINDING_TAIL)
        return -1;
    return finding->kind == SP_FINDING_GRANULARITY || finding->kind == SP_FINDING_SUBMITTER ||
           (finding->kind == SP_FINDING_SLOW_KERNELS && sums->slowness == SP_SMALL_TILES);
}

static void advise_on_losses(struct sp_advice *advice, const struct sp_sums *sums,
                             const struct sp_account *account)
{
    unsigned large = 0;
    for (enum sp_loss loss = 0; loss < SP_LOSSES; loss++) {
        if (!(account->cost[loss] > SP_LEAST_GAIN * account->wall))
            continue;
        large |= 1U << loss;
        sp_advice_begin(advice, SP_TIER_LOSS, sp_factors[sp_factor_of(loss)].name);
        take_remedy(advice, sums, loss);
    }
    for (size_t row = 0; row < SP_LENGTH(table); row++) {
        unsigned losses = table[row].losses;
        if (losses != SURE && losses != ANY_RUN && !(losses & large))
            continue;
        sp_advice_begin(advice, losses == SURE ? SP_TIER_FINDING : SP_TIER_LOSS, table[row].reason);
        table[row].fill(advice, sums);
    }
}

void sp_advise(struct sp_advice *advice, const struct sp_profile *profile, const struct sp_account *account,
               const struct sp_findings *findings)
{
    struct sp_sums sums;
    double serial;
    advice->failed |= sp_sums_of_profile(&sums, &serial, profile) != 0;
    SP_EACH (finding, *findings) {
        sp_advice_begin(advice, SP_TIER_FINDING, sp_finding_name(finding->kind));
        take_settings(advice, finding);
        if (!advice->direction)
            advice->direction = direction_of(finding, &sums);
    }
    if (!advice->failed && sums.tasks > 0)
        advise_on_losses(advice, &sums, account);
    sp_sums_free(&sums);
}

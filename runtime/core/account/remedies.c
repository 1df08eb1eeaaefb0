/* For each loss, its culprit and the remedy, as far as sums tell them. A trace may tell more. */
#include "core/account/kernels.h"
#include "core/account/links.h"
#include "core/account/verdict.h"
#include "core/model/sharing.h"

#include <stdio.h>
#include <string.h>

/* Each of these gives the sentence, or NULL without memory. It may change the kind, and add settings. */
typedef char *explainer(const struct sp_sums *sums, struct sp_finding *finding);

static const struct sp_worker_sums *workers_of(const struct sp_sums *sums)
{
    return &sums->all[sums->hardware];
}

static struct sp_shown share_of(const struct sp_sums *sums, unsigned uses)
{
    const struct sp_worker_sums *all = workers_of(sums);
    return sp_shown(SP_UNIT_SHARE, sp_ratio(sp_time_of(all, uses), sp_time_of(all, ~0U)));
}
#define USED(sums, use) share_of((sums), SP_USE_BIT(use)).text

static const char *name_of(const struct sp_sums *sums, size_t kernel)
{
    return sums->profile->kernels.items[kernel].name;
}

static double each_rank(const struct sp_sums *sums, double amount)
{
    return amount / (double)sums->profile->ranks.count;
}

static char *unused_cores(const struct sp_sums *sums, struct sp_finding *finding)
{
    double workers = workers_of(sums)->workers;
    double wanted = floor(each_rank(sums, workers + ceil(sums->spare_cores)));
    if (wanted > each_rank(sums, workers))
        sp_try(finding, sums->profile, "STARPU_NCPU", "%.0f", wanted);
    return sp_text_format(
        "Unused cores: the job may use %.3g cores, and has %.0f worker%s on them, busy %s of "
        "the time. Give each core a worker (STARPU_NCPU, or the program's own option for "
        "threads), or ask for fewer cores.",
        sums->usable_cores, workers, SP_PLURAL(workers), USED(sums, EXECUTING));
}

/* Open MPI spins while it waits, unless it is told that cores are short. */
static const char *try_yielding(const struct sp_sums *sums, struct sp_finding *finding)
{
    bool is_other = false;
    SP_EACH (rank, sums->profile->ranks)
        SP_EACH (library, rank->libraries)
            if (library->kind && library->name && strcmp(library->kind, SP_LIBRARY_MPI) == 0)
                is_other = strcmp(library->name, "Open MPI") != 0;
    if (!is_other)
        sp_try(finding, sums->profile, "OMPI_MCA_mpi_yield_when_idle", "1");
    return *finding->settings->name ? " Or let Open MPI yield its core: OMPI_MCA_mpi_yield_when_idle=1." : "";
}

static char *messages(const struct sp_sums *sums, struct sp_finding *finding)
{
    const struct sp_profile *profile = sums->profile;
    char *slow_link;
    if (sp_explain_slow_link(&slow_link, sums) || slow_link)
        return slow_link;
    double walls = 0;
    SP_EACH (rank, profile->ranks)
        walls += rank->wall;
    /* A message moves only while the threads at both of its ends run: half of the time at this share. */
    const double starving = 0.3;
    double off_core = sp_ratio(SP_SUM_THREADS(profile, SP_ROLE_MPI, off_cpu), walls);
    if (off_core > starving)
        return sp_text_format("Messages wait for a core: MPI's threads lacked one for %s of the time, and "
                              "workers waited for other ranks for %s. Give each rank one more core than it "
                              "has workers.%s",
                              SP_SHARE(fmin(off_core, 1), 1), USED(sums, COMMUNICATION),
                              try_yielding(sums, finding));
    double count = 0;
    double bytes = 0;
    SP_EACH (row, profile->traffic) {
        count += fmax((double)row->messages, 0);
        bytes += fmax((double)row->bytes, 0);
    }
    char traffic[96] = "";
    if (count > 0)
        snprintf(traffic, sizeof traffic, ", and the run sent %.0f with %s in all", count,
                 sp_shown(SP_UNIT_BYTES, bytes).text);
    return sp_text_format(
        "Communication: workers waited for messages for %s of the time%s; try a distribution "
        "that sends less or less often, or more tasks a rank to overlap the messages.",
        USED(sums, COMMUNICATION), traffic);
}

static char *submission(const struct sp_sums *sums, struct sp_finding *finding)
{
    (void)finding;
    return sp_text_format(
        "Slow submission: workers had no task for %s of the time, while the program ran its "
        "own code; take that code out from between the submissions.",
        USED(sums, SUBMISSION));
}

/* A limit also idles workers beside the few tasks that it lets through, while those wait for each other. */
static char *graph(const struct sp_sums *sums, struct sp_finding *finding)
{
    const double *time = workers_of(sums)->time;
    enum sp_use main = SP_USE_DEPENDENCIES;
    for (enum sp_use use = main; use <= SP_USE_WAITS; use++)
        main = time[use] > time[main] ? use : main;
    const char *limit = sp_run_setting(sums->profile, "STARPU_LIMIT_MAX_SUBMITTED_TASKS");
    if (main == SP_USE_THROTTLE || (main == SP_USE_DEPENDENCIES && limit && time[SP_USE_THROTTLE] > 0)) {
        finding->kind = SP_FINDING_THROTTLE;
        return sp_explain_throttle(sums->profile, finding);
    }
    if (main == SP_USE_WAITS) {
        finding->kind = SP_FINDING_WAITS;
        return sp_text_format(
            "The program's waits idle the workers: for %s of the time they had no task while "
            "it blocked in StarPU; drop those calls, and let dependencies order the tasks.",
            USED(sums, WAITS));
    }
    if (main == SP_USE_TAIL) {
        finding->kind = SP_FINDING_TAIL;
        return sp_text_format(
            "The last tasks ran with nothing left for the other workers, for %s of the time; "
            "submit the longest tasks first, or split them.",
            USED(sums, TAIL));
    }
    return sp_text_format(
        "Dependencies leave too few tasks ready: workers were idle for %s of the time, beside "
        "tasks that waited for others. Smaller tiles help if there are few; a whole trace (starprof run "
        "--trace) "
        "shows the chain, and what would shorten it.",
        USED(sums, DEPENDENCIES));
}

char *sp_explain_throttle(const struct sp_profile *profile, struct sp_finding *finding)
{
    static const char opening[] = "A limit on submitted tasks starves the workers";
    const char *most = sp_run_setting(profile, "STARPU_LIMIT_MAX_SUBMITTED_TASKS");
    const char *least = sp_run_setting(profile, "STARPU_LIMIT_MIN_SUBMITTED_TASKS");
    if (!most || !least)
        return sp_text_format(
            "%s: the program waited in starpu_task_wait_for_n_submitted, so tasks that could "
            "have run were not yet submitted; raise that limit.",
            opening);
    double raised = fmin(fmax(100 * strtod(most, NULL), 10000), 1e9);
    sp_try(finding, profile, "STARPU_LIMIT_MAX_SUBMITTED_TASKS", "%.0f", raised);
    sp_try(finding, profile, "STARPU_LIMIT_MIN_SUBMITTED_TASKS", "%.0f", 0.9 * raised);
    return sp_text_format(
        "%s: with STARPU_LIMIT_MAX_SUBMITTED_TASKS=%s and STARPU_LIMIT_MIN_SUBMITTED_TASKS=%s, "
        "tasks that could have run were not yet submitted; raise both, or unset them.",
        opening, most, least);
}

const char *sp_other_scheduler(const struct sp_profile *profile)
{
    return strcmp(sp_run_scheduler(profile), "lws") == 0 ? "eager" : "lws";
}

static char *scheduling(const struct sp_sums *sums, struct sp_finding *finding)
{
    double pinned = 0;
    SP_EACH (rank, sums->profile->ranks)
        pinned += rank->pinned_tasks;
    if (pinned > sums->tasks / 10)
        return sp_text_format(
            "Scheduling: workers were idle beside ready tasks for %s of the time. The program pins %s of "
            "its tasks (execute_on_a_specific_worker), which no scheduler can move: let the scheduler place "
            "them.",
            USED(sums, SCHEDULING), SP_SHARE(fmin(pinned, sums->tasks), sums->tasks));
    sp_try(finding, sums->profile, "STARPU_SCHED", "%s", sp_other_scheduler(sums->profile));
    return sp_text_format("Scheduling: workers were idle beside ready tasks for %s of the time; see what "
                          "keeps tasks from workers, or try STARPU_SCHED=%s.",
                          USED(sums, SCHEDULING), sp_other_scheduler(sums->profile));
}

static char *placement(const struct sp_sums *sums, struct sp_finding *finding)
{
    (void)finding;
    return sp_text_format("The cores are the limit, busy %s of the time and most of all with %s, while the "
                          "devices were busy for %s; run that kernel on a device.",
                          USED(sums, EXECUTING), name_of(sums, SP_MAIN_KERNEL(sums, core_time)),
                          SP_SHARE(sp_busy_share(&sums->all[SP_DEVICES]), 1));
}

static char *transfers(const struct sp_sums *sums, struct sp_finding *finding)
{
    return sp_explain_transfers(sums->profile, USED(sums, TRANSFERS), finding);
}

static char *runtime(const struct sp_sums *sums, struct sp_finding *finding)
{
    double around =
        (sums->all[SP_CORES].time[SP_USE_RUNTIME] + sums->all[SP_DEVICES].time[SP_USE_RUNTIME]) / sums->tasks;
    if (around > SP_SLOW_CALLBACK)
        return sp_text_format("Runtime overhead: workers spend %s on average around a task; look for slow "
                              "callbacks, or buffers that are allocated for each task.",
                              SP_SECONDS(around));
    finding->wants_other_tiles = true;
    size_t main = SP_MAIN_KERNEL(sums, tasks);
    const struct sp_kernel_sums *kernel = &sums->kernels[main];
    return sp_text_format(
        "Tasks are too small: %s has %s of the tasks, and takes %s on average. StarPU's work "
        "around a task takes %s, besides submitting it. Use larger tiles, or merge tasks.",
        name_of(sums, main), SP_SHARE(kernel->tasks, sums->tasks), SP_SECONDS(kernel->time / kernel->tasks),
        SP_SECONDS(around));
}

static char *held_up(const struct sp_sums *sums, struct sp_finding *finding)
{
    (void)finding;
    return sp_text_format(
        "starprof itself held the run up, for %s of the time, while it waited for the disk under its trace. "
        "That is no fault of the program: store the run on a faster disk, or leave out the trace.",
        SP_SHARE(fmin(sums->held_up, 1), 1));
}

/* A driver that waits for a core launches late, and sees the ends of its tasks late. */
static char *launches(const struct sp_sums *sums, struct sp_finding *finding)
{
    double off_core = 0;
    double total = 0;
    SP_EACH (worker, sums->profile->workers) {
        if (worker->launch >= 0 && worker->off_cpu >= 0) {
            off_core += worker->off_cpu;
            total += worker->total;
        }
    }
    const struct sp_worker_sums *all = workers_of(sums);
    char advice[160] = "Use larger tasks, or see what else they do: their work on the host and their own "
                       "copies count too.";
    if (2 * sp_ratio(off_core, total) > all->launch / sp_time_of(all, ~0U)) {
        finding->kind = SP_FINDING_SHARED_CORES;
        snprintf(
            advice, sizeof advice,
            "The thread that drives it was kept off its core for %s of the run: leave it a core of its own.",
            SP_SHARE(off_core, total));
    }
    return sp_text_format(
        "Launch overhead: tasks held the GPU for %s of the time, but their functions ran on "
        "the device for only %s of it. %s",
        USED(sums, EXECUTING), SP_SHARE(all->time[SP_USE_EXECUTING] - all->launch, sp_time_of(all, ~0U)),
        advice);
}

static void try_one_thread(const struct sp_sums *sums, struct sp_finding *finding)
{
    static const char *const variables[][2] = {
        {"OpenBLAS", "OPENBLAS_NUM_THREADS"}, {"MKL", "MKL_NUM_THREADS"}, {"BLIS", "BLIS_NUM_THREADS"}};
    for (size_t i = 0; sums->blas && sums->blas->name && i < SP_LENGTH(variables); i++)
        if (strstr(sums->blas->name, variables[i][0]))
            sp_try(finding, sums->profile, variables[i][1], "1");
    sp_try(finding, sums->profile, "OMP_NUM_THREADS", "1");
}

static char *off_core(const struct sp_sums *sums, struct sp_finding *finding)
{
    const struct sp_worker_sums *all = workers_of(sums);
    if (sums->slowness == SP_THREADED_BLAS) {
        try_one_thread(sums, finding);
        return sp_text_format(
            "A threaded BLAS: %s runs each call on %d threads, so those of the %.0f workers "
            "wait for each other on %.3g cores. Keep it to one thread: %s=1.",
            sums->blas->name, sums->blas->threads, all->workers, sums->usable_cores,
            *finding->settings->name ? finding->settings->name : "OMP_NUM_THREADS");
    }
    struct sp_sharing sharing;
    if (sp_sharing_find(&sharing, sums->profile))
        return NULL;
    if (!sharing.harms && all->off_core < all->off_core_between)
        return sp_text_format(
            "The cores are shared: between their kernels, workers with work to do were kept "
            "off them for %s in all. Run on cores that nothing else uses, and leave one to "
            "the submitting thread if it is busy.",
            SP_SECONDS(all->off_core_between));
    const double *rivals = sharing.rivals;
    enum sp_rival main = SP_RIVAL_PROCESS;
    for (enum sp_rival rival = 0; sharing.harms && rival < SP_RIVALS; rival++)
        main = rivals[rival] > rivals[main] ? rival : main;
    double fitting = sp_fitting_workers(sums);
    if (main == SP_RIVAL_STARPROF)
        finding->kind = SP_FINDING_HELD_UP;
    else if (main == SP_RIVAL_THREAD)
        try_one_thread(sums, finding);
    else if (main <= SP_RIVAL_RANK && fitting > 0)
        sp_try(finding, sums->profile, "STARPU_NCPU", "%.0f", fitting);
    struct sp_sharing_words words;
    sp_sharing_say(&sharing, &words);
    return sp_text_format("The cores are shared with %s: workers were kept off them for %s of their kernels' "
                          "time. %s%s",
                          words.whom, SP_SHARE(all->off_core, all->time[SP_USE_EXECUTING]), words.cure,
                          main == SP_RIVAL_MPI ? try_yielding(sums, finding) : "");
}

/* Workers that wait for a lock need one that holds it. If they sleep longer than that allows, it is no lock.
 */
static char *asleep(const struct sp_sums *sums, struct sp_finding *finding)
{
    const double margin = 1.5;
    const double most_workers_a_core = 4;
    size_t main = SP_MAIN_KERNEL(sums, asleep);
    double sleeping = 0;
    double all = 0;
    for (size_t i = 0; i < sums->profile->kernels.count; i++) {
        sleeping += sums->kernels[i].asleep;
        all += sums->kernels[i].core_time;
    }
    double workers = each_rank(sums, workers_of(sums)->workers);
    double cores = each_rank(sums, sums->usable_cores);
    double wanted = round(cores * fmin(all / (all - sleeping), most_workers_a_core));
    const char *advice =
        "If that is a lock, the kernels run one at a time on any number of workers: give each "
        "its own state. If it is a file or a device, wait for it outside the kernels.";
    if (sleeping > margin * (workers - 1) * (all - sleeping) && wanted > workers) {
        sp_try(finding, sums->profile, "STARPU_NCPU", "%.0f", wanted);
        sp_try(finding, sums->profile, "STARPU_WORKERS_NOBIND", "1");
        advice = "No other kernel's work explains that, so it waits for a file, a device or a timer. Wait "
                 "outside the kernels, or try more workers than cores (STARPU_NCPU), to overlap the waits.";
    }
    return sp_text_format(
        "Kernels are blocked: %s sleeps for %s of its time, which is %s of the workers'. %s",
        name_of(sums, main), SP_SHARE(sums->kernels[main].asleep, sums->kernels[main].core_time),
        SP_SHARE(sums->kernels[main].asleep, sp_time_of(workers_of(sums), ~0U)), advice);
}

static char *in_system(const struct sp_sums *sums, struct sp_finding *finding)
{
    size_t main = SP_MAIN_KERNEL(sums, system);
    const struct sp_kernel_sums *kernel = &sums->kernels[main];
    double faults = sp_in_slice(kernel, kernel->whole.page_faults);
    const char *huge_pages = sums->profile->ranks.items->huge_pages;
    if (!sp_run_setting(sums->profile, "GLIBC_TUNABLES") && huge_pages && strcmp(huge_pages, "madvise") == 0)
        sp_try(finding, sums->profile, "GLIBC_TUNABLES", "glibc.malloc.hugetlb=1");
    sp_try(finding, sums->profile, "MALLOC_TRIM_THRESHOLD_", "%lld", 1LL << 32);
    sp_try(finding, sums->profile, "MALLOC_MMAP_THRESHOLD_", "%d", 1 << 25);
    sp_try(finding, sums->profile, "MALLOC_TOP_PAD_", "%d", 1 << 28);
    return sp_text_format(
        "Page faults: %s spends %s of its time in the system, with %.0f faults. Reuse memory "
        "instead of freeing it%s.",
        name_of(sums, main), SP_SHARE(kernel->system, kernel->core_time), faults,
        *finding->settings->name ? ", or let malloc keep it and take larger pages" : "");
}

static char *slow_kernels(const struct sp_sums *sums, struct sp_finding *finding)
{
    const struct sp_profile *profile = sums->profile;
    const struct sp_library *blas = sums->blas;
    size_t main = SP_MAIN_KERNEL(sums, slow);
    if (sums->slowness == SP_UNOPTIMISED)
        return sp_text_format("A kernel is not optimised: %s of the time of %s is in code that was compiled "
                              "without optimisation. Build it with -O2 or -O3.",
                              SP_SHARE(sp_unoptimised_share(profile, main), 1), name_of(sums, main));
    char *cause = NULL;
    if (sums->slowness == SP_REFERENCE_BLAS) {
        cause =
            sp_text_format("The program runs on the reference BLAS (%s), which is not tuned: load OpenBLAS, "
                           "BLIS or MKL in its place, with LD_LIBRARY_PATH or LD_PRELOAD.",
                           blas->path ? blas->path : "libblas");
    } else if (sums->slowness == SP_NARROW_BLAS) {
        /* Processors with only the first AVX are older than any OpenBLAS, which therefore knows them. */
        int bits = profile->ranks.items->vector_bits;
        if (blas->name && strstr(blas->name, "OpenBLAS"))
            sp_try(finding, profile, "OPENBLAS_CORETYPE", bits >= 512 ? "SkylakeX" : "Haswell");
        cause = sp_text_format("%s uses the kernels of another processor (%s), with vectors of %d bits where "
                               "this one has %d: %s.",
                               blas->name, blas->core_type, blas->vector_bits, bits,
                               sp_run_setting(profile, "OPENBLAS_CORETYPE")
                                   ? "unset OPENBLAS_CORETYPE"
                                   : "load a build that knows this processor, or name its core type");
    } else if (sums->slowness == SP_SMALL_TILES) {
        finding->wants_other_tiles = true;
        cause =
            sp_text_format("The tiles are too small for these routines, at about %.0f: use tiles of %d or "
                           "more, as long as that leaves the workers enough tasks.",
                           sums->level3_size, SP_GOOD_TILE);
    } else {
        cause =
            sp_text_format("Their matrices are large enough, at about %.0f: try another BLAS, and look for "
                           "denormal numbers.",
                           sums->level3_size);
    }
    char *sentence = cause
                         ? sp_text_format("Slow kernels: matrix products, most of all in %s, reach %s of the "
                                          "core's peak of %s GFlop/s. %s",
                                          name_of(sums, main), SP_SHARE(sums->level3_share, 1),
                                          SP_NUMBER(sums->peak / 1e9), cause)
                         : NULL;
    free(cause);
    return sentence;
}

/* Only a trace shows these. This is for a large one, whose replayed slices may have none of them. */
static char *slow_tasks(const struct sp_sums *sums, struct sp_finding *finding)
{
    const char *which = "Outliers: some tasks";
    double excess = sums->outliers;
    if (finding->loss == SP_LOSS_WARM_UP) {
        which = "Warm-up: the first tasks of some kernels";
        excess = sums->warm_up;
    } else if (finding->loss == SP_LOSS_SLOW_WORKER) {
        which = "Slow workers: the tasks of some workers";
        excess = sums->slow_worker;
    }
    return sp_text_format("%s took %s longer than usual, in all. Find them with --sections all, and diagnose "
                          "their part of the run with --from and --to.",
                          which, SP_SECONDS(excess));
}

static const struct {
    enum sp_finding_kind kind;
    explainer *explain;
} remedies[SP_LOSSES] = {
    [SP_LOSS_UNUSED_CORES] = {SP_FINDING_UNUSED_CORES, unused_cores},
    [SP_LOSS_UNEVEN_RANKS] = {SP_FINDING_RANKS, sp_explain_uneven_ranks},
    [SP_LOSS_LATE_RANK] = {SP_FINDING_RANKS, sp_explain_starved_rank},
    [SP_LOSS_MESSAGES] = {SP_FINDING_RANKS, messages},
    [SP_LOSS_SUBMISSION] = {SP_FINDING_SUBMITTER, submission},
    [SP_LOSS_GRAPH] = {SP_FINDING_CHAIN, graph},
    [SP_LOSS_SCHEDULING] = {SP_FINDING_SCHEDULING, scheduling},
    [SP_LOSS_PLACEMENT] = {SP_FINDING_PLACEMENT, placement},
    [SP_LOSS_TRANSFERS] = {SP_FINDING_TRANSFERS, transfers},
    [SP_LOSS_RUNTIME] = {SP_FINDING_GRANULARITY, runtime},
    [SP_LOSS_HELD_UP] = {SP_FINDING_HELD_UP, held_up},
    [SP_LOSS_LAUNCHES] = {SP_FINDING_GRANULARITY, launches},
    [SP_LOSS_OFF_CORE] = {SP_FINDING_SHARED_CORES, off_core},
    [SP_LOSS_ASLEEP] = {SP_FINDING_BLOCKED, asleep},
    [SP_LOSS_SYSTEM] = {SP_FINDING_PAGE_FAULTS, in_system},
    [SP_LOSS_WARM_UP] = {SP_FINDING_WARM_UP, slow_tasks},
    [SP_LOSS_OUTLIERS] = {SP_FINDING_OUTLIERS, slow_tasks},
    [SP_LOSS_SLOW_WORKER] = {SP_FINDING_SLOW_WORKER, slow_tasks},
    [SP_LOSS_SLOW_KERNELS] = {SP_FINDING_SLOW_KERNELS, slow_kernels},
};

enum sp_finding_kind sp_usual_kind(enum sp_loss loss)
{
    return remedies[loss].kind;
}

struct sp_finding sp_explain_loss(const struct sp_sums *sums, enum sp_loss loss)
{
    struct sp_finding finding = {.kind = remedies[loss].kind, .loss = loss, .cost = NAN};
    if (remedies[loss].explain)
        finding.sentence = remedies[loss].explain(sums, &finding);
    return finding;
}

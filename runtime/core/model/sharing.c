/*
 * The system says how long a worker waited for a core, but not for whom. So each rival that is known claims
 * as much of the waiting on its CPUs as its own running time can explain, and the rest is other processes'.
 *
 * When N workers want C CPUs, with N > C, each second that one of them runs keeps (N - C) / C seconds of
 * theirs waiting, and each second of another thread N / C.
 */
#include "core/model/sharing.h"

#include "core/model/cpus.h"
#include "core/model/hosts.h"

#include <stdio.h>
#include <string.h>

/* What kernels must lose for harm: all of them together, or those of one worker. */
static const double least_lost_s = 0.02, least_lost_share = 0.1, least_worker_share = 1.0 / 3;

/*
 * Submitting takes a core from the workers, and a run is sound all the same: giving that thread a core of its
 * own would cost more. It is a fault once its time beyond a generous cost a task takes this share of a core.
 */
static const double submission_s = 20e-6, least_submitter_share = 0.3;

enum {
    MOST_POOLS = 2048 /* on a host; past them no rival is named, since the work grows with their square */
};

/* The workers of a host that have one affinity. */
struct pool {
    struct sp_cpus cpus;
    double workers, on_cpu;
    double of_one_rank; /* the most workers that any one rank has here */
    int last_rank;
    double of_last_rank;
    double waiting;  /* that no rival has claimed yet */
    double crowding; /* N / C, and at least 1 */
};

/* A worker, or a row of other threads. */
struct member {
    const struct sp_rank *rank;
    const struct sp_worker *worker;
    const struct sp_threads *threads;
};

struct host {
    double *claimed;                    /* seconds, by rival */
    const struct member *members, *end; /* by rank */
    SP_ARRAY(struct pool) pools;
    struct sp_cpus cpus; /* of all its workers */
    double wall;
};

/* Takes up to `amount` from the waiting on these CPUs, evenly. */
static void claim(struct host *host, enum sp_rival rival, const struct sp_cpus *cpus, double amount)
{
    double waiting = 0;
    SP_EACH (pool, host->pools)
        waiting += sp_cpus_common(&pool->cpus, cpus) ? pool->waiting : 0;
    if (!(amount > 0 && waiting > 0))
        return;
    double share = fmin(amount / waiting, 1);
    SP_EACH (pool, host->pools)
        pool->waiting *= sp_cpus_common(&pool->cpus, cpus) ? 1 - share : 1;
    host->claimed[rival] += share * waiting;
}

static int add_to_pool(struct host *host, struct sp_map *index, const struct sp_worker *worker)
{
    /* The profile holds each text once, so its address stands for the affinity. */
    uint32_t place = sp_map_get(index, (uintptr_t)worker->cpus);
    if (place == SP_NONE || !host->pools.items) {
        place = (uint32_t)host->pools.count;
        if (place == MOST_POOLS)
            return -E2BIG;
        struct pool *added = sp_array_push(&host->pools);
        if (!added || sp_map_put(index, (uintptr_t)worker->cpus, place))
            return -ENOMEM;
        if (sp_cpus_parse(&added->cpus, worker->cpus))
            return -EINVAL;
        sp_cpus_join(&host->cpus, &added->cpus);
    }
    struct pool *pool = &host->pools.items[place];
    pool->of_last_rank = pool->last_rank == worker->rank ? pool->of_last_rank + 1 : 1;
    pool->last_rank = worker->rank;
    pool->of_one_rank = fmax(pool->of_one_rank, pool->of_last_rank);
    pool->workers++;
    pool->on_cpu += fmax(worker->on_cpu, 0);
    pool->waiting += worker->off_cpu;
    return 0;
}

static int compare_pools(const void *left, const void *right)
{
    return SP_COMPARE(((const struct pool *)left)->cpus.count, ((const struct pool *)right)->cpus.count);
}

static int find_pools(struct host *host)
{
    struct sp_map index = {0};
    int status = 0;
    for (const struct member *member = host->members; !status && member < host->end; member++) {
        host->wall = fmax(host->wall, member->rank->wall);
        if (member->worker)
            status = add_to_pool(host, &index, member->worker);
    }
    sp_map_free(&index);
    sp_array_sort(&host->pools, compare_pools);
    return status;
}

/* Ranks may be in one cgroup, and then each reports the same time; a claim is held to what its workers lost.
 */
static void claim_for_quota(struct host *host)
{
    double amount = 0, waiting = 0;
    for (const struct member *member = host->members; member < host->end; member++) {
        waiting += member->worker ? member->worker->off_cpu : 0;
        if (member + 1 < host->end && member[1].rank == member->rank)
            continue;
        if (member->rank->throttled > 0)
            amount += fmin(member->rank->throttled, waiting);
        waiting = 0;
    }
    claim(host, SP_RIVAL_QUOTA, &host->cpus, amount);
}

/* The narrowest pools first: a wider one claims only for the crowding that its own workers add. */
static void claim_for_workers(struct host *host)
{
    SP_EACH (pool, host->pools) {
        double cpus = pool->cpus.count, workers = 0, on_cpu = 0;
        bool one_rank = true;
        SP_EACH (other, host->pools) {
            if (sp_cpus_common(&other->cpus, &pool->cpus) < other->cpus.count)
                continue;
            workers += other->workers;
            on_cpu += other->on_cpu;
            one_rank &= other->of_one_rank == other->workers && other->last_rank == pool->last_rank;
        }
        pool->crowding = fmax(workers / cpus, 1);
        double excess = fmin(workers - cpus, pool->workers);
        double own = one_rank ? excess : fmax(pool->of_one_rank - cpus, 0);
        claim(host, SP_RIVAL_WORKER, &pool->cpus, on_cpu * own / cpus);
        claim(host, SP_RIVAL_RANK, &pool->cpus, on_cpu * (excess - own) / cpus);
    }
}

/* The CPUs in the set that no worker needs, and the worst crowding on the others. */
static double spare_cpus(const struct host *host, const struct sp_cpus *cpus, double *crowding)
{
    double needed = 0;
    *crowding = 1;
    SP_EACH (pool, host->pools) {
        double common = sp_cpus_common(&pool->cpus, cpus);
        /* Workers that can move aside leave the set first. */
        needed += fmin(fmax(pool->workers - (pool->cpus.count - common), 0), common);
        *crowding = common > 0 ? fmax(*crowding, pool->crowding) : *crowding;
    }
    return cpus->count - fmin(needed, sp_cpus_common(cpus, &host->cpus));
}

static enum sp_rival rival_of(const struct sp_threads *threads)
{
    if (strcmp(threads->role, SP_ROLE_SUBMITTING) == 0)
        return SP_RIVAL_SUBMITTER;
    if (strcmp(threads->role, SP_ROLE_MPI) == 0)
        return SP_RIVAL_MPI;
    return strcmp(threads->role, SP_ROLE_STARPROF) == 0 ? SP_RIVAL_STARPROF : SP_RIVAL_THREAD;
}

/* The threads of a host that have one affinity. */
struct crowd {
    const char *cpus;
    double on_cpu[SP_RIVALS], all;
};

/* Linux gives a thread a spare CPU where it may have one. Of threads that have ended, no affinity is known.
 */
static void claim_for_crowd(struct host *host, const struct crowd *crowd)
{
    struct sp_cpus cpus;
    bool is_known = sp_cpus_parse(&cpus, crowd->cpus) == 0;
    if (!is_known)
        cpus = host->cpus;
    double crowding, spare = spare_cpus(host, &cpus, &crowding);
    double among_workers = crowd->all - (is_known ? spare * host->wall : 0);
    for (enum sp_rival rival = 0; among_workers > 0 && rival < SP_RIVALS; rival++)
        if (crowd->on_cpu[rival] > 0)
            claim(host, rival, &cpus, crowding * among_workers * crowd->on_cpu[rival] / crowd->all);
}

static int claim_for_threads(struct host *host)
{
    SP_ARRAY(struct crowd) crowds = {0};
    struct sp_map index = {0};
    /* Those of unknown affinity could claim anywhere, so they come last. */
    struct crowd ended = {0};
    int status = 0;
    for (const struct member *member = host->members; member < host->end; member++) {
        const struct sp_threads *threads = member->threads;
        if (!threads)
            continue;
        uint32_t place = threads->cpus ? sp_map_get(&index, (uintptr_t)threads->cpus) : 0;
        if (place == SP_NONE) {
            place = (uint32_t)crowds.count;
            if (sp_array_extend(&crowds, crowds.count + 1) ||
                sp_map_put(&index, (uintptr_t)threads->cpus, place)) {
                status = -ENOMEM;
                break;
            }
        }
        struct crowd *crowd = threads->cpus ? &crowds.items[place] : &ended;
        crowd->cpus = threads->cpus;
        crowd->on_cpu[rival_of(threads)] += threads->on_cpu;
        crowd->all += threads->on_cpu;
    }
    SP_EACH (crowd, crowds)
        claim_for_crowd(host, crowd);
    claim_for_crowd(host, &ended);
    sp_array_free(&crowds);
    sp_map_free(&index);
    return status;
}

static int share_out(struct host *host)
{
    int status = find_pools(host);
    if (!status) {
        claim_for_quota(host);
        claim_for_workers(host);
        status = claim_for_threads(host);
        claim(host, SP_RIVAL_PROCESS, &host->cpus, INFINITY);
    }
    sp_array_free(&host->pools);
    return status == -ENOMEM ? status : 0;
}

static int compare_members(const void *left, const void *right)
{
    const struct member *a = left, *b = right;
    int order = sp_hosts_compare(a->rank, b->rank);
    return order ? order : SP_COMPARE(a->rank->rank, b->rank->rank);
}

static double beyond_submission(const struct sp_profile *profile)
{
    double tasks = 0, on_cpu = 0;
    SP_EACH (kernel, profile->kernels)
        SP_EACH (part, kernel->parts)
            tasks += (double)part->figures.time.count;
    SP_EACH (threads, profile->threads)
        on_cpu += rival_of(threads) == SP_RIVAL_SUBMITTER ? threads->on_cpu : 0;
    return fmax(sp_ratio(on_cpu - tasks * submission_s, on_cpu), 0);
}

static int find_rivals(struct sp_rivals *rivals, const struct sp_profile *profile)
{
    struct member *members = calloc(profile->workers.count + profile->threads.count + 1, sizeof *members);
    if (!members)
        return -ENOMEM;
    struct member *end = members;
    double claimed[SP_RIVALS] = {0}, off_cpu = 0;
    SP_EACH (worker, profile->workers) {
        *end = (struct member){sp_profile_find_rank(profile, worker->rank), worker, NULL};
        end += end->rank && worker->cpus && worker->off_cpu >= 0;
        off_cpu += fmax(worker->off_cpu, 0);
    }
    SP_EACH (threads, profile->threads) {
        *end = (struct member){sp_profile_find_rank(profile, threads->rank), NULL, threads};
        end += end->rank && threads->on_cpu > 0;
    }
    qsort(members, (size_t)(end - members), sizeof *members, compare_members);

    int status = 0;
    for (const struct member *first = members, *next = first; !status && first < end; first = next) {
        while (next < end && sp_hosts_compare(first->rank, next->rank) == 0)
            next++;
        status = share_out(&(struct host){.claimed = claimed, .members = first, .end = next});
    }
    free(members);
    *rivals = (struct sp_rivals){.is_known = true, .beyond_submission = beyond_submission(profile)};
    for (enum sp_rival rival = 0; rival < SP_RIVALS; rival++)
        rivals->shares[rival] = fmax(sp_ratio(claimed[rival], off_cpu), 0);
    return status;
}

int sp_sharing_keep_rivals(struct sp_profile *profile)
{
    return profile->rivals_of_whole.is_known ? 0 : find_rivals(&profile->rivals_of_whole, profile);
}

static bool is_much(double lost, double executing, double least_share)
{
    return lost >= least_lost_s && lost >= least_share * executing;
}

/* Whether kernels lost much, if only this share of their loss counts. */
static bool lost_much(const struct sp_sharing *sharing, const struct sp_profile *profile, double share)
{
    bool much = is_much(share * sharing->off_cpu_executing, sharing->executing, least_lost_share);
    SP_EACH (worker, profile->workers)
        much |=
            is_much(share * worker->off_cpu_executing, worker->time[SP_WORKER_EXECUTING], least_worker_share);
    return much;
}

int sp_sharing_find(struct sp_sharing *sharing, const struct sp_profile *profile)
{
    *sharing = (struct sp_sharing){.lacks_ranks = profile->ranks.count < (size_t)profile->world_size,
                                   .cpu_quota = NAN};
    double workers = 0;
    SP_EACH (worker, profile->workers) {
        if (!(worker->off_cpu >= 0))
            continue;
        sharing->known = true;
        sharing->off_cpu += worker->off_cpu;
        if (!(worker->off_cpu_executing >= 0 && worker->time[SP_WORKER_EXECUTING] >= 0))
            continue;
        sharing->off_cpu_executing += worker->off_cpu_executing;
        sharing->executing += worker->time[SP_WORKER_EXECUTING];
        workers++;
    }
    SP_EACH (rank, profile->ranks)
        sharing->cpu_quota = fmin(sharing->cpu_quota, rank->cpu_quota);
    if (!(sharing->off_cpu > 0) || !lost_much(sharing, profile, 1))
        return 0;

    struct sp_rivals rivals = profile->rivals_of_whole;
    int status = rivals.is_known ? 0 : find_rivals(&rivals, profile);
    for (enum sp_rival rival = 0; rival < SP_RIVALS; rival++)
        sharing->rivals[rival] = rivals.shares[rival] * sharing->off_cpu;
    sharing->beyond_submission = rivals.beyond_submission;
    double to_submitters = rivals.shares[SP_RIVAL_SUBMITTER];
    double of_one_core = sharing->executing / workers * (double)profile->ranks.count;
    sharing->harms = lost_much(sharing, profile, 1 - to_submitters) ||
                     is_much(rivals.beyond_submission * to_submitters * sharing->off_cpu_executing,
                             of_one_core, least_submitter_share);
    return status;
}

static const struct {
    const char *whom, *cure;
} sayings[SP_RIVALS] = {
    [SP_RIVAL_QUOTA] = {"the rest of the machine, by a CPU quota",
                        "Raise the cgroup's quota, or lower STARPU_NCPU to it."},
    [SP_RIVAL_WORKER] =
        {"other workers",
         "Give each worker a core of its own: lower STARPU_NCPU, or place them with STARPU_WORKERS_CPUID."},
    [SP_RIVAL_RANK] = {"the workers of other ranks",
                       "Give each rank cores of its own (mpirun --bind-to, srun --cpus-per-task), and no "
                       "more workers than those."},
    [SP_RIVAL_MPI] = {"StarPU-MPI's progress thread", "Leave a core to the progress thread of each rank: "
                                                      "give the rank one more core than it has workers."},
    [SP_RIVAL_SUBMITTER] =
        {"the submitting thread",
         "Let the submitting thread block while tasks run, or leave it a core: lower STARPU_NCPU by one."},
    [SP_RIVAL_THREAD] = {"other threads of the program (such as threads inside a kernel)",
                         "Keep each kernel to one thread (OMP_NUM_THREADS=1, OPENBLAS_NUM_THREADS=1, "
                         "MKL_NUM_THREADS=1), and leave cores to any threads of your own."},
    [SP_RIVAL_STARPROF] =
        {"starprof's own thread that writes the trace",
         "That thread is no fault of the program: leave out the trace, or leave it a core."},
    [SP_RIVAL_PROCESS] = {"other processes", "Run on cores that nothing else uses."},
};

static void append(char *text, size_t size, const char *separator, const char *more)
{
    size_t used = strlen(text);
    snprintf(text + used, size - used, "%s%s", used ? separator : "", more);
}

/* It can explain a quarter of what kernels lost, or alone would have made them a quarter longer. */
static bool matters(const struct sp_sharing *sharing, enum sp_rival rival)
{
    double time = sharing->rivals[rival] * (rival == SP_RIVAL_SUBMITTER ? sharing->beyond_submission : 1);
    double lost = sharing->off_cpu_executing, in_kernels = time * lost / sharing->off_cpu;
    return time >= lost / 4 || is_much(in_kernels, sharing->executing - lost, 0.25);
}

void sp_sharing_say(const struct sp_sharing *sharing, struct sp_sharing_words *words)
{
    enum sp_rival named[SP_RIVALS];
    size_t count = 0;
    for (enum sp_rival rival = 0; sharing->harms && rival < SP_RIVALS; rival++) {
        if (!matters(sharing, rival))
            continue;
        size_t place = count++;
        for (; place > 0 && sharing->rivals[named[place - 1]] < sharing->rivals[rival]; place--)
            named[place] = named[place - 1];
        named[place] = rival;
    }

    *words = (struct sp_sharing_words){0};
    for (size_t i = 0; i < count; i++) {
        append(words->whom, sizeof words->whom, i + 1 < count ? ", " : " and ", sayings[named[i]].whom);
        append(words->cure, sizeof words->cure, " ", sayings[named[i]].cure);
        if (named[i] == SP_RIVAL_QUOTA) {
            append(words->whom, sizeof words->whom, " of ",
                   sp_shown(SP_UNIT_NUMBER, sharing->cpu_quota).text);
            append(words->whom, sizeof words->whom, " ", "cores");
        } else if (named[i] == SP_RIVAL_PROCESS && sharing->lacks_ranks) {
            append(words->whom, sizeof words->whom, " ", "(which may be other ranks)");
        }
    }
    if (!count) {
        append(words->whom, sizeof words->whom, "", "other threads or processes");
        append(words->cure, sizeof words->cure, "", sayings[SP_RIVAL_PROCESS].cure);
    }
}

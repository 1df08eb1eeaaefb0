/* Charges each use of the workers' time to the loss that caused it, and turns the losses into factors. */
#include "core/account/account.h"

#include <float.h>

/*
 * A loss of a tenth is more than runs of one program differ by. Some losses are never 0, and get more room:
 * every program has a set-up, clock speeds drift, and every graph begins and ends narrow.
 */
#define LOW 0.9
#define LOW_WHERE_USUAL 0.85

const struct sp_factor_row sp_factors[SP_FACTORS] = {
    {"cores", "cores that nothing uses", LOW},
    {"serial", "the program's own code, before and after its tasks", LOW_WHERE_USUAL},
    {"balance", "ranks with less work than the busiest", LOW},
    {"communication", "waiting for other ranks", LOW},
    {"parallelism", "too few ready tasks", LOW},
    {"scheduling", "ready tasks that idle workers did not get", LOW},
    {"transfers", "waiting for data", LOW},
    {"runtime", "StarPU's work around tasks, and callbacks", LOW},
    {"computing", "kernels off their cores, asleep or faulting pages in", LOW},
    {"kernel_speed", "flops below the core's peak, and slow tasks", LOW_WHERE_USUAL},
    {"scaling", "kernels that slow each other", LOW},
};

enum sp_factor sp_factor_of(enum sp_loss loss)
{
    static const enum sp_loss first_losses[SP_FACTORS] = {
        SP_LOSS_UNUSED_CORES, SP_LOSS_SERIAL,     SP_LOSS_UNEVEN_RANKS,
        SP_LOSS_LATE_RANK,    SP_LOSS_SUBMISSION, SP_LOSS_SCHEDULING,
        SP_LOSS_TRANSFERS,    SP_LOSS_RUNTIME,    SP_LOSS_OFF_CORE,
        SP_LOSS_WARM_UP,      SP_LOSSES};
    enum sp_factor factor = 0;
    while (first_losses[factor + 1] <= loss)
        factor++;
    return factor;
}

/* Takes as much of `wanted` as `from` has, and gives that. */
static double take(double *from, double wanted)
{
    double taken = wanted > 0 ? fmin(fmax(*from, 0), wanted) : 0;
    *from -= taken;
    return taken;
}

/* The same from these uses, in their order. */
static double take_uses(double time[SP_USES], unsigned uses, double wanted)
{
    double taken = 0;
    for (int use = 0; use < SP_USES; use++)
        taken += uses >> use & 1 ? take(&time[use], wanted - taken) : 0;
    return taken;
}

#define GRAPH_USES (SP_USE_BIT(DEPENDENCIES) | SP_USE_BIT(TAIL) | SP_USE_BIT(THROTTLE) | SP_USE_BIT(WAITS))

/* A rank has no more work for having been kept off its cores. */
static double own_time(const struct sp_worker_sums *rank, enum sp_use use)
{
    return rank->time[use] - (use == SP_USE_EXECUTING ? rank->off_core : 0);
}

size_t sp_leading_rank(const struct sp_sums *sums, enum sp_use use, double *own, double *others)
{
    size_t leader = 0;
    *own = 0;
    for (size_t i = 0; i < sums->profile->ranks.count; i++) {
        const struct sp_worker_sums *rank = &sums->ranks[i].of[sums->hardware];
        double each = sp_ratio(own_time(rank, use), rank->workers);
        leader = each > *own ? i : leader;
        *own = fmax(*own, each);
    }
    const struct sp_worker_sums *all = &sums->all[sums->hardware];
    const struct sp_worker_sums *rank = &sums->ranks[leader].of[sums->hardware];
    *others = sp_ratio(own_time(all, use) - own_time(rank, use), all->workers - rank->workers);
    return leader;
}

/*
 * A rank with less work than the busiest is idle for the difference, wherever that shows: it may wait in
 * MPI itself, which looks like its own code. A rank that its program starves keeps the others waiting.
 */
static void charge_ranks(double *lost, double time[SP_USES], const struct sp_sums *sums)
{
    double most;
    double others;
    sp_leading_rank(sums, SP_USE_EXECUTING, &most, &others);
    double starved;
    size_t late = sp_leading_rank(sums, SP_USE_SUBMISSION, &starved, &others);
    double lateness = sums->unknown & SP_USE_BIT(SUBMISSION) ? 0 : starved - others;
    for (size_t i = 0; i < sums->profile->ranks.count; i++) {
        struct sp_worker_sums rank = sums->ranks[i].of[sums->hardware];
        double lack = most * rank.workers - own_time(&rank, SP_USE_EXECUTING);
        double uneven =
            take_uses(rank.time, SP_USES_IDLE & ~SP_USE_BIT(SCHEDULING), sums->is_partial ? 0 : lack);
        lost[SP_LOSS_UNEVEN_RANKS] += uneven;
        if (i == late)
            lateness = fmin(lateness, sp_ratio(rank.time[SP_USE_SUBMISSION], rank.workers));
        for (int use = 0; use < SP_USES; use++)
            time[use] += rank.time[use];
    }
    if (!(lateness > 0 && others >= 0))
        return;
    double own_workers = sums->ranks[late].of[sums->hardware].workers;
    double other_workers = sums->all[sums->hardware].workers - own_workers;
    lost[SP_LOSS_LATE_RANK] = take_uses(time, SP_USE_BIT(SUBMISSION), lateness * own_workers) +
                              take_uses(time, SP_USE_BIT(COMMUNICATION), lateness * other_workers);
}

/* Gives the time that the submitting threads took from kernels. */
static double charge_idleness(double *lost, double time[SP_USES], const struct sp_sums *sums)
{
    const struct sp_worker_sums *all = &sums->all[sums->hardware];
    lost[SP_LOSS_UNEXPLAINED] = take_uses(time, sums->unknown | SP_USE_BIT(UNEXPLAINED), INFINITY);
    lost[SP_LOSS_HELD_UP] = take_uses(time, SP_USES_OUTSIDE_KERNELS, sums->held_up * sp_time_of(all, ~0U));
    lost[SP_LOSS_OFF_CORE] =
        take_uses(time, SP_USE_BIT(RUNTIME) | SP_USE_BIT(SCHEDULING), all->off_core_between);

    /* While StarPU submits a task, workers wait for it, or for the core on which it does so. */
    double fed = sums->submitting * all->workers / (double)sums->profile->ranks.count;
    lost[SP_LOSS_SUBMISSION] = take(&time[SP_USE_SUBMISSION], sums->paused);
    lost[SP_LOSS_RUNTIME] =
        take_uses(time, SP_USE_BIT(SCHEDULING) | SP_USE_BIT(SUBMISSION), fed) + time[SP_USE_RUNTIME];
    double displaced = sums->hardware == SP_CORES && !(sums->spare_cores > 0) ? sums->submitting : 0;
    double between = take(&lost[SP_LOSS_OFF_CORE], displaced);
    lost[SP_LOSS_RUNTIME] += between;

    lost[SP_LOSS_MESSAGES] = time[SP_USE_COMMUNICATION];
    lost[SP_LOSS_SUBMISSION] += time[SP_USE_SUBMISSION];
    lost[SP_LOSS_GRAPH] = take_uses(time, GRAPH_USES, INFINITY);
    lost[SP_LOSS_SCHEDULING] = time[SP_USE_SCHEDULING];
    lost[SP_LOSS_TRANSFERS] = time[SP_USE_TRANSFERS];
    return fmin(displaced - between, all->off_core);
}

/* Nothing tells what an idle device is worth, so the devices count for as much as the cores. */
static double misplaced_time(const struct sp_sums *sums)
{
    const double mostly_idle = 0.5;
    const struct sp_worker_sums *cores = &sums->all[SP_CORES];
    double devices = sp_busy_share(&sums->all[SP_DEVICES]);
    if (!isnan(sums->misplaced) || sums->hardware == SP_DEVICES || !(devices < mostly_idle))
        return fmax(sums->misplaced, 0);
    return (sp_busy_share(cores) - devices) * sp_time_of(cores, ~0U) / 2;
}

/*
 * Page faults hit some tasks harder than others, so they explain as much of the slow tasks' excess. `cost`
 * gets all the rest. What they slept of it is lost only once, as sleep.
 */
static void charge_kernels(struct sp_account *account, const struct sp_sums *sums, double displaced)
{
    struct sp_kernel_sums all = {0};
    for (size_t i = 0; sums->hardware == SP_CORES && i < sums->profile->kernels.count; i++) {
        const struct sp_kernel_sums *kernel = &sums->kernels[i];
        all.core_time += kernel->core_time;
        all.flops_time += kernel->flops_time;
        all.asleep += kernel->asleep;
        all.system += kernel->system;
        all.slow += kernel->slow;
        all.below_peak += kernel->below_peak;
    }
    double *lost = account->lost;
    double *left = &account->useful;
    const struct sp_worker_sums *workers = &sums->all[sums->hardware];
    /* A parallel task holds its whole team. */
    double held = fmax(sp_ratio(account->executing, all.core_time), 0);
    account->rated = sums->peak > 0 ? held * all.flops_time : 0;
    *left = account->executing;
    lost[SP_LOSS_LAUNCHES] = take(left, workers->launch);
    lost[SP_LOSS_RUNTIME] += take(left, displaced);
    lost[SP_LOSS_OFF_CORE] += take(left, sums->hardware == SP_CORES ? workers->off_core - displaced : 0);
    /* Tasks on the wrong kind of worker take their share of each later loss with them. */
    lost[SP_LOSS_PLACEMENT] = take(left, misplaced_time(sums));
    held *= 1 - fmax(sp_ratio(lost[SP_LOSS_PLACEMENT], lost[SP_LOSS_PLACEMENT] + *left), 0);
    /* A worker waits for the threads of a BLAS in every way: asleep, yielding and spinning. */
    if (sums->slowness == SP_THREADED_BLAS) {
        lost[SP_LOSS_OFF_CORE] += take(left, held * (all.asleep + all.system + all.slow));
        all = (struct sp_kernel_sums){.below_peak = all.below_peak - all.slow};
    }
    lost[SP_LOSS_ASLEEP] = take(left, held * all.asleep);
    lost[SP_LOSS_SYSTEM] = take(left, held * all.system);
    lost[SP_LOSS_SLOW_KERNELS] = take(left, held * all.slow);

    /* The threads of a BLAS hold some workers and tasks up more than others. */
    if (sums->slowness != SP_THREADED_BLAS) {
        account->cost[SP_LOSS_WARM_UP] = sums->warm_up;
        account->cost[SP_LOSS_OUTLIERS] = sums->outliers;
        account->cost[SP_LOSS_SLOW_WORKER] = sums->slow_worker;
    }
    double faulting = lost[SP_LOSS_SYSTEM];
    double asleep = lost[SP_LOSS_ASLEEP];
    double below_peak = held * all.below_peak - lost[SP_LOSS_SLOW_KERNELS];
    for (int loss = SP_LOSS_WARM_UP; loss <= SP_LOSS_SLOW_WORKER; loss++) {
        account->cost[loss] -= take(&faulting, account->cost[loss]);
        lost[loss] = take(left, account->cost[loss] - take(&asleep, account->cost[loss]));
        below_peak -= lost[loss] * fmax(sp_ratio(account->rated, account->executing), 0);
    }
    lost[SP_LOSS_BELOW_PEAK] = take(left, below_peak);
}

/* Workers that wait for other workers' kernels wait longer for slower ones. Other idle time stays. */
static void find_costs(struct sp_account *account)
{
    const double *lost = account->lost;
    double waiting = lost[SP_LOSS_UNEVEN_RANKS] + lost[SP_LOSS_GRAPH] + lost[SP_LOSS_SCHEDULING];
    double drawn_out = 1 + fmax(sp_ratio(waiting, account->executing), 0);
    for (int loss = 0; loss < SP_LOSSES; loss++) {
        bool is_in_kernels = loss >= SP_LOSS_LAUNCHES || loss == SP_LOSS_PLACEMENT;
        account->cost[loss] = fmax(account->cost[loss], lost[loss]) * (is_in_kernels ? drawn_out : 1);
    }
    account->cost[SP_LOSS_UNEXPLAINED] = account->cost[SP_LOSS_BELOW_PEAK] = 0;
}

/* Larger tiles are fewer tasks, so they also cure what StarPU spends on the tasks of the BLAS. */
static void add_cost_of_small_tiles(struct sp_account *account, const struct sp_sums *sums)
{
    double around = sums->all[SP_CORES].time[SP_USE_RUNTIME] / sums->tasks;
    if (sums->slowness != SP_SMALL_TILES || around > SP_SLOW_CALLBACK)
        return;
    double tiled = 0;
    for (size_t i = 0; i < sums->profile->kernels.count; i++)
        tiled += sums->kernels[i].whole.level3_flops > 0 ? sums->kernels[i].tasks : 0;
    double *cost = account->cost;
    cost[SP_LOSS_SLOW_KERNELS] += take(&cost[SP_LOSS_RUNTIME], cost[SP_LOSS_RUNTIME] * tiled / sums->tasks);
}

static unsigned unknown_factors(const struct sp_sums *sums)
{
    bool knows_insides = false;
    SP_EACH (worker, sums->profile->workers)
        knows_insides |= sums->hardware == SP_CORES && worker->off_cpu_executing >= 0;
    for (size_t i = 0; sums->hardware == SP_CORES && i < sums->profile->kernels.count; i++)
        knows_insides |= sums->kernels[i].whole.watched > 0;
    bool has_ranks = sums->profile->world_size > 1;
    const bool is_unknown[SP_FACTORS] = {
        [SP_FACTOR_CORES] = isnan(sums->spare_cores),
        [SP_FACTOR_BALANCE] =
            (has_ranks && sums->is_partial) || sums->profile->ranks.count < (size_t)sums->profile->world_size,
        [SP_FACTOR_COMMUNICATION] = has_ranks && sums->unknown & SP_USE_BIT(COMMUNICATION),
        [SP_FACTOR_PARALLELISM] = sums->unknown & (GRAPH_USES | SP_USE_BIT(SUBMISSION)),
        [SP_FACTOR_SCHEDULING] = sums->unknown & SP_USE_BIT(SCHEDULING),
        [SP_FACTOR_TRANSFERS] = sums->unknown & SP_USE_BIT(TRANSFERS),
        [SP_FACTOR_RUNTIME] = sums->unknown & SP_USE_BIT(RUNTIME),
        [SP_FACTOR_COMPUTING] = !knows_insides,
        [SP_FACTOR_SCALING] = true};
    unsigned unknown = 0;
    for (int factor = 0; factor < SP_FACTORS; factor++)
        unknown |= (unsigned)is_unknown[factor] << factor;
    return unknown;
}

/* A graph's narrow ends get more room than other losses. A limit gets less, as lifting it takes no work. */
static double room_for_graph(const struct sp_worker_sums *all, double lost)
{
    double room = fmin(lost, (LOW - LOW_WHERE_USUAL) * sp_time_of(all, ~0U));
    if (all->time[SP_USE_THROTTLE] > all->time[SP_USE_WAITS] + all->time[SP_USE_TAIL])
        return -room;
    return 2 * (all->time[SP_USE_DEPENDENCIES] + all->time[SP_USE_TAIL]) > lost ? room : 0;
}

/* Workers that take turns on a core keep it at work. Fewer of them gain only the time in which it was not. */
static void limit_to_cores(struct sp_account *account, const struct sp_sums *sums)
{
    double cores = sp_fitting_workers(sums) * (double)sums->profile->ranks.count;
    if (sums->hardware != SP_CORES || !(cores > 0))
        return;
    double computing =
        fdim(account->executing, account->lost[SP_LOSS_OFF_CORE] + account->lost[SP_LOSS_ASLEEP]);
    double on_cores = computing * sums->all[SP_CORES].workers / cores;
    /* A cost of 0 would leave the low factor without a finding. */
    double most = fmax(sums->span - on_cores, DBL_MIN);
    account->cost[SP_LOSS_OFF_CORE] = fmin(account->cost[SP_LOSS_OFF_CORE], most);
}

struct sp_account sp_account_of(const struct sp_sums *sums)
{
    const struct sp_worker_sums *all = &sums->all[sums->hardware];
    double to_wall = sp_ratio(sums->span, sp_time_of(all, ~0U));
    if (!(to_wall > 0) || sums->tasks == 0)
        return (struct sp_account){0};
    struct sp_account workers = {.executing = all->time[SP_USE_EXECUTING]};
    double time[SP_USES] = {0};
    charge_ranks(workers.lost, time, sums);
    charge_kernels(&workers, sums, charge_idleness(workers.lost, time, sums));
    find_costs(&workers);
    add_cost_of_small_tiles(&workers, sums);
    /* More workers than cores overlap their kernels' sleep, and so gain more than they lose to each other. */
    if (all->workers > sums->usable_cores && workers.lost[SP_LOSS_ASLEEP] > workers.lost[SP_LOSS_OFF_CORE])
        workers.cost[SP_LOSS_OFF_CORE] = 0;

    struct sp_account account = {.wall = sums->span,
                                 .useful = to_wall * workers.useful,
                                 .executing = to_wall * workers.executing,
                                 .rated = to_wall * workers.rated,
                                 .unknown = unknown_factors(sums),
                                 .is_partial = sums->is_partial};
    for (int loss = 0; loss < SP_LOSSES; loss++) {
        account.lost[loss] = to_wall * workers.lost[loss];
        account.cost[loss] = to_wall * workers.cost[loss];
    }
    account.room = to_wall * room_for_graph(all, workers.lost[SP_LOSS_GRAPH]);
    limit_to_cores(&account, sums);
    /* More cores could share the time in which these are busy, and no other. */
    double spare = sums->hardware == SP_CORES ? fmax(sums->spare_cores, 0) : 0;
    account.lost[SP_LOSS_UNUSED_CORES] = sums->span * spare / all->workers;
    account.cost[SP_LOSS_UNUSED_CORES] = account.executing * spare / (spare + all->workers);
    return account;
}

void sp_account_merge(struct sp_account *into, const struct sp_account *from)
{
    into->wall += from->wall;
    into->useful += from->useful;
    into->executing += from->executing;
    into->room += from->room;
    into->rated += from->rated;
    into->unknown |= from->unknown;
    into->is_partial |= from->is_partial;
    for (int loss = 0; loss < SP_LOSSES; loss++) {
        into->lost[loss] += from->lost[loss];
        into->cost[loss] += from->cost[loss];
    }
}

void sp_account_add_pause(struct sp_account *account, enum sp_loss loss, double time)
{
    if (!(account->wall > 0))
        return;
    account->lost[SP_LOSS_UNUSED_CORES] *= 1 + time / account->wall;
    account->wall += time;
    account->lost[loss] += time;
    account->cost[loss] += loss == SP_LOSS_UNEXPLAINED ? 0 : time;
}

void sp_account_add_serial(struct sp_account *account, double time)
{
    account->unknown |= isnan(time) ? 1U << SP_FACTOR_SERIAL : 0;
    if (time > SP_USUAL_START_UP)
        sp_account_add_pause(account, SP_LOSS_SERIAL, time);
}

/* A factor that is not known in full is given all the same where what is known of it makes it low. */
struct sp_efficiency sp_efficiency_of(const struct sp_account *account)
{
    double lost[SP_FACTORS] = {0};
    double faulty[SP_FACTORS] = {[SP_FACTOR_PARALLELISM] = -account->room};
    for (enum sp_loss loss = 0; loss < SP_LOSSES; loss++) {
        lost[sp_factor_of(loss)] += account->lost[loss];
        if (loss != SP_LOSS_UNEXPLAINED && loss != SP_LOSS_BELOW_PEAK)
            faulty[sp_factor_of(loss)] += account->lost[loss];
    }
    unsigned unknown =
        account->unknown | (2 * account->rated > account->executing ? 0 : 1U << SP_FACTOR_KERNEL_SPEED);
    struct sp_efficiency efficiency = {.overall = account->wall > 0 ? 1 : NAN};
    double left = account->useful;
    for (int factor = SP_FACTORS; factor-- > 0;) {
        double given = left + lost[factor];
        bool is_low = faulty[factor] > (1 - sp_factors[factor].low) * given;
        efficiency.low |= (unsigned)is_low << factor;
        efficiency.factors[factor] = unknown >> factor & 1 && !is_low ? NAN : sp_ratio(left, given);
        efficiency.overall *= fmin(efficiency.factors[factor], 1);
        left = given;
    }
    if (account->lost[SP_LOSS_UNEXPLAINED] > 0)
        efficiency.overall = NAN;
    return efficiency;
}

/* Takes the sums of a run from its profile, and totals those of any slice. */
#include "core/account/sums.h"

#include "core/account/ending.h"
#include "core/account/kernels.h"
#include "core/model/devices.h"
#include "core/model/hosts.h"

#include <string.h>

static double figure_at(const void *row, size_t offset)
{
    return sp_figure_value(&(struct sp_figure){.offset = offset}, row);
}

double sp_sum_threads(const struct sp_profile *profile, const char *role, size_t offset)
{
    double sum = NAN;
    SP_EACH (threads, profile->threads)
        if (strcmp(threads->role, role) == 0 && figure_at(threads, offset) >= 0)
            sum = fmax(sum, 0) + figure_at(threads, offset);
    return sum;
}

size_t sp_main_kernel(const struct sp_sums *sums, size_t offset)
{
    size_t main = 0;
    for (size_t i = 1; i < sums->profile->kernels.count; i++)
        if (figure_at(&sums->kernels[i], offset) > figure_at(&sums->kernels[main], offset))
            main = i;
    return main;
}

double sp_fitting_workers(const struct sp_sums *sums)
{
    double ranks = (double)sums->profile->ranks.count;
    double fitting = floor(sums->usable_cores / ranks);
    return fitting * ranks < sums->all[SP_CORES].workers ? fitting : 0;
}

int64_t sp_missed_tasks(const struct sp_profile *profile)
{
    int64_t missed = 0;
    SP_EACH (rank, profile->ranks)
        missed += (int64_t)fmin(fmax((double)rank->missed_tasks, 0), INT32_MAX);
    return missed;
}

double sp_outside_runtime(const struct sp_profile *profile)
{
    double before = NAN;
    double after = NAN;
    SP_EACH (rank, profile->ranks) {
        before = fmin(before, rank->before_runtime);
        after = fmin(after, rank->after_runtime);
    }
    return fmax(before, 0) + fmax(after, 0);
}

/* A core with no worker is in use as far as the program's other threads ran while tasks did. */
static int sum_threads_and_cores(struct sp_sums *sums)
{
    const struct sp_profile *profile = sums->profile;
    double wall = 0;
    double set_up = 0;
    double held_up = 0;
    SP_EACH (rank, profile->ranks) {
        wall = fmax(wall, rank->wall);
        held_up += fmax(rank->held_up, 0);
        set_up += fmax(rank->before_tasks + rank->after_tasks, 0);
    }
    double span = wall - set_up / (double)profile->ranks.count;
    sums->held_up = fmax(sp_ratio(held_up / (double)profile->ranks.count, span), 0);
    double submitters = fmax(SP_SUM_THREADS(profile, SP_ROLE_SUBMITTING, on_cpu) - set_up, 0);
    sums->other_threads = fmax(sp_ratio(SP_SUM_THREADS(profile, SP_ROLE_OTHER, on_cpu), wall), 0);

    struct sp_hosts hosts;
    int status = sp_hosts_find(&hosts, profile);
    if (!status) {
        SP_EACH (host, hosts.list)
            sums->usable_cores += host->usable_cores;
        SP_EACH (worker, profile->workers) {
            const struct sp_rank *rank = sp_profile_find_rank(profile, worker->rank);
            if (rank && !sp_worker_is_device(worker))
                hosts.list.items[hosts.of_rank[rank - profile->ranks.items]].usable_cores--;
        }
        double spare = 0;
        SP_EACH (host, hosts.list)
            spare += fdim(host->usable_cores, fmax(host->reserved_cores, 0));
        sums->spare_cores = fdim(spare, sums->other_threads + fmax(sp_ratio(submitters, span), 0));
    }
    sp_hosts_free(&hosts);
    return status;
}

static void sum_kernel(struct sp_kernel_sums *sums, const struct sp_profile *profile,
                       const struct sp_kernel *kernel)
{
    SP_EACH (part, kernel->parts) {
        const struct sp_worker *worker = sp_profile_find_worker(profile, part->rank, part->worker);
        sums->tasks += (double)part->figures.time.count;
        sums->time += sp_moments_sum(&part->figures.time);
        if (!worker || !sp_worker_is_device(worker))
            sp_kernel_figures_merge(&sums->whole, &part->figures);
    }
    sums->core_time = sp_moments_sum(&sums->whole.time);
    sums->flops = sums->whole.flops;
    sums->flops_time = sums->whole.flops_time;
}

int sp_sums_begin(struct sp_sums *sums, const struct sp_profile *profile)
{
    *sums = (struct sp_sums){.profile = profile,
                             .ranks = calloc(profile->ranks.count + 1, sizeof *sums->ranks),
                             .kernels = calloc(profile->kernels.count + 1, sizeof *sums->kernels),
                             .misplaced = NAN};
    if (!sums->ranks || !sums->kernels)
        return -ENOMEM;
    for (size_t i = 0; i < profile->kernels.count; i++)
        sum_kernel(&sums->kernels[i], profile, &profile->kernels.items[i]);
    struct sp_moments peaks = {0};
    SP_EACH (rank, profile->ranks) {
        if (rank->peak_gflops > 0)
            sp_moments_add(&peaks, 1e9 * rank->peak_gflops);
        SP_EACH (library, rank->libraries)
            if (library->kind && strcmp(library->kind, SP_LIBRARY_BLAS) == 0 &&
                (!sums->blas || library->is_reference))
                sums->blas = library;
    }
    sums->peak = peaks.count ? peaks.mean : NAN;
    return sum_threads_and_cores(sums);
}

void sp_sums_close(struct sp_sums *sums)
{
    for (size_t rank = 0; rank < sums->profile->ranks.count; rank++) {
        for (int hardware = 0; hardware < SP_HARDWARE_KINDS; hardware++) {
            const struct sp_worker_sums *from = &sums->ranks[rank].of[hardware];
            struct sp_worker_sums *all = &sums->all[hardware];
            all->workers += from->workers;
            all->off_core += from->off_core;
            all->off_core_between += from->off_core_between;
            all->launch += from->launch;
            for (int use = 0; use < SP_USES; use++)
                all->time[use] += from->time[use];
        }
    }
    for (size_t i = 0; i < sums->profile->kernels.count; i++)
        sums->tasks += sums->kernels[i].tasks;
    double cores = fmax(sp_busy_share(&sums->all[SP_CORES]), 0);
    sums->hardware = sp_busy_share(&sums->all[SP_DEVICES]) >= cores ? SP_DEVICES : SP_CORES;
    if (sums->hardware == SP_CORES)
        sp_weigh_kernels(sums);
}

void sp_sums_free(struct sp_sums *sums)
{
    free(sums->ranks);
    free(sums->kernels);
    *sums = (struct sp_sums){0};
}

/* The time of a worker, or of all streams of its device, in kernels and in launching them. */
static double add_executing(struct sp_worker_sums *sums, const struct sp_profile *profile,
                            const struct sp_worker *first)
{
    double executing = fmax(first->time[SP_WORKER_EXECUTING], 0);
    double device = first->device;
    if (!isnan(first->occupied)) {
        executing = device = 0;
        SP_EACH (stream, profile->workers) {
            if (stream->rank == first->rank && sp_first_stream(profile, stream) == first) {
                executing += fmax(stream->occupied, 0);
                device += stream->device;
            }
        }
    }
    sums->time[SP_USE_EXECUTING] += executing;
    sums->off_core += fmax(first->off_cpu_executing, 0);
    sums->launch += !isnan(first->launch) && device > 0 ? fdim(executing, device) : 0;
    return executing;
}

/* Of the time before its first kernel, that in which it waited for no message. */
static double own_set_up(const struct sp_rank *rank)
{
    return rank->before_tasks - fmax(rank->awaiting_before_tasks, 0);
}

static double time_awaiting(const struct sp_profile *profile, const struct sp_worker *worker)
{
    const struct sp_rank *rank = sp_profile_find_rank(profile, worker->rank);
    return worker->idle_communication + (rank ? fmax(rank->awaiting_before_tasks, 0) : 0);
}

/* What a rank is measured against: the earliest start of any, the latest end, and the longest wait for
 * messages. */
struct other_ranks {
    double before_tasks, after_tasks, waiting;
};

/* A rank that starts later than another, or ends sooner, waits for it; unless the others then wait for this
 * one. */
static void add_margins(struct sp_worker_sums *own, double time, double late, double waited_for)
{
    double own_code = 2 * waited_for > late ? fmin(late, time) : 0;
    own->time[SP_USE_SUBMISSION] += own_code;
    own->time[SP_USE_COMMUNICATION] += time - own_code;
}

bool sp_split_worker_time(double time[SP_USES], const struct sp_profile *profile, const struct sp_rank *rank,
                          const struct sp_worker *worker)
{
    const struct sp_worker_sums idle = {.time = {[SP_USE_SCHEDULING] = worker->idle_scheduling,
                                                 [SP_USE_COMMUNICATION] = worker->idle_communication,
                                                 [SP_USE_DEPENDENCIES] = worker->idle_dependencies,
                                                 [SP_USE_TAIL] = worker->idle_tail,
                                                 [SP_USE_THROTTLE] = worker->idle_throttle,
                                                 [SP_USE_WAITS] = worker->idle_waits,
                                                 [SP_USE_SUBMISSION] = worker->idle_submission}};
    double all_idle = sp_time_of(&idle, SP_USES_IDLE);
    double margins = rank->before_tasks + rank->after_tasks;
    /* A worker that one start of StarPU left out seems to have been idle beside its ready tasks. */
    const double nearly_all = 0.99;
    const struct sp_worker *first = sp_profile_find_worker(profile, worker->rank, 0);
    if (isnan(all_idle + margins) || (first && worker->total < nearly_all * first->total))
        return false;

    /* The idle figures cover the time in which StarPU was shut down, and the worker's total does not. */
    double rest = fdim(rank->wall - margins, time[SP_USE_EXECUTING]);
    /* One stream of a GPU may be idle while another works. */
    double fitting = all_idle > rest ? rest / all_idle : 1;
    for (int use = SP_USE_SCHEDULING; use < SP_USES; use++)
        time[use] = fitting * idle.time[use];
    /* With one memory nothing moves, and what StarPU calls waiting is its own work. */
    double handling = fdim(rest, all_idle);
    bool moves_data = profile->memory_nodes.count > profile->ranks.count;
    time[SP_USE_TRANSFERS] = moves_data ? fmin(fmax(worker->time[SP_WORKER_WAITING], 0), handling) : 0;
    time[SP_USE_RUNTIME] = handling - time[SP_USE_TRANSFERS];
    return true;
}

/* The ranks of a job that was stopped stored their profiles at different instants. */
static double span_of(const struct sp_sums *sums, const struct sp_rank *rank, struct other_ranks others)
{
    return sums->was_stopped ? rank->wall - others.before_tasks - others.after_tasks : sums->span;
}

static void scale_to_span(struct sp_sums *sums, struct other_ranks others)
{
    for (size_t place = 0; place < sums->profile->ranks.count; place++) {
        double factor = sums->span / span_of(sums, &sums->profile->ranks.items[place], others);
        for (int hardware = 0; factor < 1 && hardware < SP_HARDWARE_KINDS; hardware++) {
            struct sp_worker_sums *own = &sums->ranks[place].of[hardware];
            own->off_core *= factor;
            own->off_core_between *= factor;
            own->launch *= factor;
            for (int use = 0; use < SP_USES; use++)
                own->time[use] *= factor;
        }
    }
}

static void add_worker(struct sp_sums *sums, const struct sp_rank *rank, const struct sp_worker *worker,
                       struct other_ranks others)
{
    const struct sp_profile *profile = sums->profile;
    struct sp_worker_sums *own = &sums->ranks[rank - profile->ranks.items].of[sp_worker_is_device(worker)];
    own->workers++;
    double executing = add_executing(own, profile, worker);
    double time[SP_USES] = {[SP_USE_EXECUTING] = executing};
    if (!(rank->complete || sums->was_stopped) || !sp_split_worker_time(time, profile, rank, worker)) {
        own->time[SP_USE_UNEXPLAINED] += fdim(fmin(rank->wall, sums->span), executing);
        sums->unknown = SP_USES_OUTSIDE_KERNELS;
        return;
    }
    double covered = executing;
    for (int use = SP_USE_RUNTIME; use < SP_USES; use++) {
        own->time[use] += time[use];
        covered += time[use];
    }
    if (profile->ranks.count > 1)
        add_margins(own, fdim(span_of(sums, rank, others), covered),
                    fdim(own_set_up(rank), others.before_tasks),
                    others.waiting - time_awaiting(profile, worker));
    double off_share = sp_ratio(worker->off_cpu - worker->off_cpu_executing, worker->total - executing);
    own->off_core_between += fmax(off_share, 0) * (time[SP_USE_RUNTIME] + time[SP_USE_SCHEDULING]);
}

int sp_sums_of_profile(struct sp_sums *sums, double *serial, const struct sp_profile *profile)
{
    *serial = NAN;
    if (sp_sums_begin(sums, profile))
        return -ENOMEM;
    double until_stopped = sp_wall_until_stopped(profile);
    sums->was_stopped = !isnan(until_stopped);
    double wall = 0;
    double before = NAN;
    double after = NAN;
    SP_EACH (rank, profile->ranks) {
        wall = fmax(wall, rank->wall);
        sums->is_partial |= !rank->complete && !sums->was_stopped;
        /* A rank that ran no task has no first and no last. */
        if ((rank->complete || sums->was_stopped) && rank->before_tasks + rank->after_tasks < rank->wall) {
            before = fmin(before, profile->ranks.count > 1 ? own_set_up(rank) : rank->before_tasks);
            after = fmin(after, rank->after_tasks);
        }
    }
    *serial = sums->was_stopped ? NAN : before + after + sp_outside_runtime(profile);
    sums->span = (sums->was_stopped ? until_stopped : wall) - fmax(before + after, 0);
    struct other_ranks others = {.before_tasks = before, .after_tasks = after};
    SP_EACH (worker, profile->workers)
        others.waiting = fmax(others.waiting, time_awaiting(profile, worker));
    SP_EACH (worker, profile->workers) {
        const struct sp_rank *rank = sp_profile_find_rank(profile, worker->rank);
        if (rank && (isnan(worker->occupied) || sp_first_stream(profile, worker) == worker))
            add_worker(sums, rank, worker, others);
    }
    scale_to_span(sums, others);
    sp_sums_close(sums);
    double running = SP_SUM_THREADS(profile, SP_ROLE_SUBMITTING, on_cpu) +
                     SP_SUM_THREADS(profile, SP_ROLE_SUBMITTING, off_cpu);
    SP_EACH (rank, profile->ranks) {
        double paused = fmax(rank->paused, 0);
        sums->paused += paused * sums->ranks[rank - profile->ranks.items].of[sums->hardware].workers;
        running -= paused;
    }
    sums->submitting = fmin(running < 0 ? 0 : running, SP_TASK_HANDLING * sums->tasks);
    return 0;
}

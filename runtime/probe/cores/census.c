#include "probe/cores/census.h"

#include "core/base/clock.h"
#include "core/base/signals.h"
#include "core/base/threads.h"
#include "probe/cores/meter.h"
#include "probe/cores/system.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

enum {
    MOST_SUBMITTERS = 256,     /* the latest are remembered */
    REST_A_THREAD_NS = 1000000 /* between censuses at windows' edges: about 100 times what one costs */
};

enum role {
    SUBMITTING,
    MPI,
    STARPROF,
    OTHER,
    ROLES
};

struct thread {
    pid_t id;
    bool is_worker;
    struct sp_thread_times times, gain; /* `gain` is since the census before */
};

struct threads {
    SP_ARRAY(struct thread) list;
    struct sp_map index;
};

/* Seconds inside windows. */
struct sums {
    double on_cpu, off_cpu;
};

struct worker {
    bool is_measured;
    pid_t thread;   /* at the last census, or 0 if it had ended */
    int64_t inside; /* its meter's, then */
    uint32_t cpus;  /* in `affinities` */
    struct sums sums;
    double off_cpu_executing;
};

struct group {
    struct sums by_role[ROLES];
};

SP_THREAD_LOCAL bool sp_census_knows_submitter;
static _Atomic pid_t submitters[MOST_SUBMITTERS];
static atomic_uint submitter_count;

static struct {
    bool in_window;
    int64_t taken, edge; /* the instants of the last census, and of the last census or window's edge */
    int64_t counted;     /* the time inside windows between those two */

    /* As the last census found them. */
    struct threads threads;
    int64_t process_time;
    double throttled_ever;

    struct sp_quota quota;
    struct sp_names affinities;
    SP_ARRAY(struct worker) workers; /* by their numbers */
    SP_ARRAY(struct group) groups;   /* by their numbers in `affinities` */
    double ended, throttled;
} census;

void sp_census_add_submitter(void)
{
    sp_census_knows_submitter = true;
    submitters[submitter_count++ % MOST_SUBMITTERS] = sp_thread_id();
}

static enum role role_of(pid_t thread)
{
    /* StarPU-MPI gives its progress thread this name. Its callbacks may submit tasks. */
    if (sp_system_is_named(thread, "MPI"))
        return MPI;
    for (size_t i = 0; i < MOST_SUBMITTERS; i++)
        if (submitters[i] == thread)
            return SUBMITTING;
    /* Until some thread submits, the main one is taken to prepare for that. */
    if (!submitter_count && thread == getpid())
        return SUBMITTING;
    return sp_system_is_named(thread, SP_TRACE_THREAD_NAME) ? STARPROF : OTHER;
}

/* SP_NONE if the thread has ended, or without memory. */
static uint32_t affinity_of(pid_t thread)
{
    struct sp_cpus cpus;
    sp_system_cpus(thread, &cpus);
    char *text = cpus.count ? sp_cpus_text(&cpus) : NULL;
    uint32_t number = text ? sp_names_intern(&census.affinities, text) : SP_NONE;
    free(text);
    return number;
}

static struct thread *find(const struct threads *threads, pid_t id)
{
    uint32_t place = sp_map_get(&threads->index, (uint32_t)id);
    return place == SP_NONE ? NULL : &threads->list.items[place];
}

static void free_threads(struct threads *threads)
{
    sp_array_free(&threads->list);
    sp_map_free(&threads->index);
}

static int add_thread(struct threads *threads, pid_t id)
{
    struct sp_thread_times times;
    const struct thread *before = find(&census.threads, id);
    int status = sp_system_times(id, &times);
    /* A thread may end, or not have run yet. Without a descriptor, living ones would pass for ended. */
    if (status)
        return status == -EMFILE || status == -ENFILE ? status : 0;
    struct thread *thread = sp_array_push(&threads->list);
    if (!thread)
        return -ENOMEM;
    *thread = (struct thread){.id = id, .times = times, .gain = times};
    /* An account that went back is that of a new thread, which got an old one's number. */
    if (before && before->times.on_cpu <= times.on_cpu && before->times.off_cpu <= times.off_cpu) {
        thread->gain.on_cpu -= before->times.on_cpu;
        thread->gain.off_cpu -= before->times.off_cpu;
    }
    return sp_map_put(&threads->index, (uint32_t)id, (uint32_t)threads->list.count - 1);
}

static int list_threads(struct threads *threads)
{
    DIR *folder = opendir("/proc/self/task");
    if (!folder)
        return -ENOENT;
    int status = 0;
    for (const struct dirent *entry; !status && (entry = readdir(folder));)
        if (entry->d_name[0] != '.')
            status = add_thread(threads, (pid_t)strtol(entry->d_name, NULL, 10));
    closedir(folder);
    return status;
}

static void add_gain(struct sums *sums, const struct thread *thread, double share)
{
    sums->on_cpu += share * sp_seconds(thread->gain.on_cpu);
    sums->off_cpu += share * sp_seconds(thread->gain.off_cpu);
}

/* A worker that ran kernels and then ended before a census has only its meter to speak for it. */
static void count_gone_worker(struct worker *worker, const struct sp_core_meter *meter, double share)
{
    const struct thread *last = find(&census.threads, worker->thread);
    int64_t off_cpu = last ? meter->off_cpu - last->times.off_cpu : 0;
    if (off_cpu <= 0 || share == 0)
        return;
    worker->sums.off_cpu += share * sp_seconds(off_cpu);
    worker->off_cpu_executing += share * sp_seconds(meter->inside - worker->inside);
    worker->inside = meter->inside;
    worker->cpus = SP_NONE; /* so that no rival is named from half the facts */
}

struct turnout {
    int present, gone; /* workers; those gone have ended since the census before */
};

static struct turnout count_workers(struct threads *threads, double share)
{
    struct turnout turnout = {0};
    for (size_t id = 0; id < census.workers.count; id++) {
        struct worker *worker = &census.workers.items[id];
        const struct sp_core_meter *meter = sp_meter_of((int)id);
        struct thread *thread = meter ? find(threads, meter->thread) : NULL;
        /* A thread that drives several workers counts for the first. */
        if (thread && thread->is_worker)
            continue;
        if (meter && !thread)
            count_gone_worker(worker, meter, share);
        turnout.gone += worker->thread && (!thread || thread->id != worker->thread);
        worker->thread = thread ? thread->id : 0;
        if (!thread)
            continue;
        turnout.present++;
        thread->is_worker = worker->is_measured = true;
        int64_t inside = sp_meter_inside(meter, thread->times.off_cpu);
        worker->off_cpu_executing += share * sp_seconds(inside - worker->inside);
        worker->inside = inside;
        worker->cpus = affinity_of(thread->id);
        add_gain(&worker->sums, thread, share);
    }
    return turnout;
}

static void count_other_threads(const struct threads *threads, double share)
{
    SP_EACH (thread, threads->list) {
        uint32_t cpus = thread->is_worker || !thread->gain.on_cpu ? SP_NONE : affinity_of(thread->id);
        if (cpus != SP_NONE && sp_array_extend(&census.groups, (size_t)cpus + 1) == 0)
            add_gain(&census.groups.items[cpus].by_role[role_of(thread->id)], thread, share);
    }
}

/* `share` is the part of the time since the census before that lay inside windows. */
static int take(double share)
{
    struct timespec clock = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &clock);
    struct threads threads = {0};
    size_t workers = (size_t)sp_meter_count();
    int status = sp_array_extend(&census.workers, workers) ? -ENOMEM : list_threads(&threads);
    if (status) {
        free_threads(&threads);
        return status;
    }

    struct turnout turnout = count_workers(&threads, share);
    double throttled = sp_quota_throttled(&census.quota);
    if (turnout.present && share > 0) {
        count_other_threads(&threads, share);
        census.throttled += share * fmax(throttled - census.throttled_ever, 0);
        /* What the living threads leave of the process's time is that of threads that have ended. */
        int64_t ended = sp_timespec_ns(clock) - census.process_time;
        SP_EACH (thread, threads.list)
            ended -= thread->gain.on_cpu;
        census.ended += turnout.gone ? 0 : share * sp_seconds(ended);
    }
    census.process_time = sp_timespec_ns(clock);
    census.throttled_ever = throttled;
    free_threads(&census.threads);
    census.threads = threads;
    return 0;
}

static void advance(int64_t now)
{
    census.counted += census.in_window ? now - census.edge : 0;
    census.edge = now;
}

static void take_now(void)
{
    int saved_errno = errno;
    int64_t now = sp_clock_ns();
    advance(now);
    if (!census.taken)
        sp_quota_find(&census.quota, "/proc/self/cgroup", "/sys/fs/cgroup");
    /* After a failure, the next census covers this time too. */
    if (take(census.taken && census.counted ? (double)census.counted / (double)(now - census.taken) : 0) ==
        0) {
        census.taken = now;
        census.counted = 0;
    }
    errno = saved_errno;
}

void sp_census_start(void)
{
    census.edge = sp_clock_ns();
    census.counted = 0;
    take_now();
}

void sp_census_count(bool in_window)
{
    advance(sp_clock_ns());
    if (census.edge - census.taken >= REST_A_THREAD_NS * (int64_t)census.threads.list.count)
        take_now();
    census.in_window = in_window;
}

static void clear(void)
{
    SP_EACH (worker, census.workers) {
        worker->sums = (struct sums){0};
        worker->off_cpu_executing = 0;
    }
    census.groups.count = 0;
    census.ended = census.throttled = 0;
    census.counted = 0;
}

void sp_census_forget(void)
{
    sp_census_count(census.in_window);
    clear();
}

static void describe_worker(struct sp_profile *profile, int rank, int id)
{
    const struct worker *worker = &census.workers.items[id];
    if (!worker->is_measured || !sp_profile_find_worker(profile, rank, id))
        return;
    struct sp_worker *row = sp_profile_worker(profile, rank, id);
    row->on_cpu = worker->sums.on_cpu;
    row->off_cpu = fmin(worker->sums.off_cpu, row->total);
    if (sp_meter_of(id)->runs_kernels)
        row->off_cpu_executing = fmin(fmax(worker->off_cpu_executing, 0), row->off_cpu);
    if (worker->cpus != SP_NONE)
        row->cpus = sp_profile_text(profile, census.affinities.texts.items[worker->cpus]);
}

static void describe_other_threads(struct sp_profile *profile, int rank)
{
    static const char *const roles[ROLES] = {SP_ROLE_SUBMITTING, SP_ROLE_MPI, SP_ROLE_STARPROF,
                                             SP_ROLE_OTHER};
    for (size_t cpus = 0; cpus < census.groups.count; cpus++)
        for (int role = 0; role < ROLES; role++) {
            const struct sums *sums = &census.groups.items[cpus].by_role[role];
            if (sums->on_cpu > 0)
                sp_profile_add_threads(profile, &(struct sp_threads){rank, roles[role],
                                                                     census.affinities.texts.items[cpus],
                                                                     sums->on_cpu, sums->off_cpu});
        }
    if (census.ended > 0)
        sp_profile_add_threads(profile, &(struct sp_threads){rank, SP_ROLE_OTHER, NULL, census.ended, NAN});
}

void sp_census_describe(struct sp_profile *profile, int rank, bool forget)
{
    if (!sp_meter_count())
        return;
    int saved_errno = errno;
    if (census.in_window || census.counted)
        take_now();
    for (size_t id = 0; id < census.workers.count; id++)
        describe_worker(profile, rank, (int)id);
    describe_other_threads(profile, rank);
    struct sp_rank *row = census.taken && !isnan(census.quota.cores) ? sp_profile_rank(profile, rank) : NULL;
    if (row) {
        row->cpu_quota = census.quota.cores;
        row->quota_group = census.quota.group;
        row->throttled = census.throttled;
    }
    if (forget)
        clear();
    errno = saved_errno;
}

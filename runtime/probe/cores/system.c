#include "probe/cores/system.h"

#include "core/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

/* Gives 0, or a negative errno and an empty text. */
static int read_text(const char *folder, const char *name, char *text, size_t size)
{
    char path[PATH_MAX];
    *text = 0;
    if (snprintf(path, sizeof path, "%s%s", folder, name) >= (int)sizeof path)
        return -ENAMETOOLONG;
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -errno;
    ssize_t length = read(file, text, size - 1);
    close(file);
    text[length > 0 ? length : 0] = 0;
    return length < 0 ? -EIO : 0;
}

static int read_thread_file(pid_t thread, const char *name, char *text, size_t size)
{
    char folder[48];
    snprintf(folder, sizeof folder, "/proc/self/task/%d", (int)thread);
    return read_text(folder, name, text, size);
}

int sp_system_times(pid_t thread, struct sp_thread_times *times)
{
    char text[80], *rest;
    int status = read_thread_file(thread, "/schedstat", text, sizeof text);
    if (status)
        return status;
    times->on_cpu = strtoll(text, &rest, 10);
    times->off_cpu = strtoll(rest, &rest, 10);
    /* The third number counts the thread's turns on a core. A kernel that keeps no account gives "0 0 0". */
    return strtoll(rest, NULL, 10) > 0 ? 0 : -ENODATA;
}

/*
 * Linux numbers a thread's processor clocks as ~thread << 3 | 4 | which, where thread 0 is the caller. These
 * two count whole ticks. getrusage spreads a tick over the time after it, and so over other kernels.
 */
#define CLOCK_OF_ALL_TICKS (-4)
#define CLOCK_OF_USER_TICKS (-3)

enum {
    LONGEST_UNTIMED_NS = 4000000, /* bounds the stolen time that a later sleep could be taken for */
    MOST_TRIES = 3
};

static int64_t clock_value(clockid_t clock)
{
    struct timespec time = {0};
    clock_gettime(clock, &time);
    return sp_timespec_ns(time);
}

static struct rusage own_usage(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage;
}

static long switches_of(const struct rusage *usage)
{
    return usage->ru_nvcsw + usage->ru_nivcsw;
}

/*
 * A thread sleeps when it neither runs nor waits to. So does it seem to while a hypervisor has taken its
 * processor, and therefore that time counts only if the thread has given up its core since the last reading.
 */
static int update_waits(struct sp_thread_account *account, pid_t thread, struct rusage *usage)
{
    struct sp_thread_times times = {.off_cpu = account->totals.off_cpu};
    int64_t on_cpu = 0;
    int64_t timed = 0;
    /* The readings agree only if no switch falls between them. */
    for (int tries = 0; tries < MOST_TRIES; tries++) {
        long switches = switches_of(usage);
        on_cpu = clock_value(CLOCK_THREAD_CPUTIME_ID);
        timed = sp_clock_ns();
        int status = switches != account->switches || !account->timed ? sp_system_times(thread, &times) : 0;
        if (status)
            return status;
        *usage = own_usage();
        if (switches_of(usage) == switches)
            break;
    }
    int64_t rest =
        timed - account->timed - (on_cpu - account->on_cpu) - (times.off_cpu - account->totals.off_cpu);
    if (account->timed && usage->ru_nvcsw != account->sleeps && rest > 0)
        account->totals.asleep += rest;
    account->totals.off_cpu = times.off_cpu;
    account->sleeps = usage->ru_nvcsw;
    account->switches = switches_of(usage);
    account->timed = timed;
    account->on_cpu = on_cpu;
    return 0;
}

int sp_thread_account_update(struct sp_thread_account *account, pid_t thread, int64_t now)
{
    int saved_errno = errno;
    struct rusage usage = own_usage();
    bool is_stale = switches_of(&usage) != account->switches || now - account->timed > LONGEST_UNTIMED_NS;
    int status = is_stale ? update_waits(account, thread, &usage) : 0;
    account->totals.page_faults = usage.ru_minflt + usage.ru_majflt;

    int64_t used = (usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) * INT64_C(1000000) +
                   usage.ru_utime.tv_usec + usage.ru_stime.tv_usec;
    if (used != account->used) {
        /* A tick between the two readings can only make the difference too small, and the next one mends
         * that. */
        int64_t system = clock_value(CLOCK_OF_ALL_TICKS);
        system -= clock_value(CLOCK_OF_USER_TICKS);
        if (system > account->totals.system)
            account->totals.system = system;
        account->used = used;
    }
    errno = saved_errno;
    return status;
}

void sp_system_cpus(pid_t thread, struct sp_cpus *cpus)
{
    *cpus = (struct sp_cpus){0};
    cpu_set_t set[SP_MAX_CPUS / CPU_SETSIZE];
    unsigned count = sched_getaffinity(thread, sizeof set, set) ? 0 : (unsigned)CPU_COUNT_S(sizeof set, set);
    for (unsigned cpu = 0; cpus->count < count; cpu++)
        if (CPU_ISSET_S(cpu, sizeof set, set))
            sp_cpus_add(cpus, cpu);
}

bool sp_system_is_named(pid_t thread, const char *name)
{
    char text[32];
    read_thread_file(thread, "/comm", text, sizeof text);
    text[strcspn(text, "\n")] = 0;
    return strcmp(text, name) == 0;
}

/* The file lists all modes: "always [madvise] never". */
void sp_system_huge_pages(char *mode, size_t size)
{
    char text[64];
    read_text("/sys/kernel/mm/transparent_hugepage", "/enabled", text, sizeof text);
    const char *bracket = strchr(text, '[');
    const char *chosen = bracket ? bracket + 1 : "";
    snprintf(mode, size, "%.*s", (int)strcspn(chosen, "]"), chosen);
}

/* getrusage would also count what the process held before its exec, which is its launcher's memory. */
double sp_system_peak_resident(void)
{
    static const char key[] = "\nVmHWM:";
    char text[4096];
    read_text("/proc/self", "/status", text, sizeof text);
    const char *line = strstr(text, key);
    return line ? 1024 * (double)strtoll(line + strlen(key), NULL, 10) : NAN;
}

/* Version 2 has "max 100000" or "50000 100000" in one file; version 1 has -1 or 50000, and the period apart.
 */
static double cores_allowed(const char *folder, bool is_version_2)
{
    char text[64], *rest;
    read_text(folder, is_version_2 ? "/cpu.max" : "/cpu.cfs_quota_us", text, sizeof text);
    long long time = strtoll(text, &rest, 10);
    if (!is_version_2)
        read_text(folder, "/cpu.cfs_period_us", rest = text, sizeof text);
    long long period = strtoll(rest, NULL, 10);
    return time > 0 && period > 0 ? (double)time / (double)period : NAN;
}

/* A container may mount its own cgroup as the root, where only the end of this climb finds it. */
static void climb(struct sp_quota *quota, const char *root, char *group, bool is_version_2)
{
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = 0;
        char folder[PATH_MAX - sizeof "/cpu.stat"];
        if (snprintf(folder, sizeof folder, "%s%s%s", root, is_version_2 ? "" : "/cpu", group) >=
            (int)sizeof folder)
            continue;
        double cores = cores_allowed(folder, is_version_2);
        if (isnan(cores) || cores >= quota->cores)
            continue;
        struct stat status;
        quota->group = stat(folder, &status) ? -1 : (int64_t)(status.st_ino & INT64_MAX);
        quota->cores = cores;
        quota->is_version_2 = is_version_2;
        snprintf(quota->statistics, sizeof quota->statistics, "%s/cpu.stat", folder);
    }
}

static bool lists_cpu(char *controllers)
{
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

void sp_quota_find(struct sp_quota *quota, const char *membership, const char *root)
{
    *quota = (struct sp_quota){.cores = NAN, .group = -1};
    char text[4096];
    read_text(membership, "", text, sizeof text);
    /* A line is NUMBER:CONTROLLERS:GROUP, with no controllers in version 2. */
    for (char *rest = text, *line; (line = strsep(&rest, "\n"));) {
        strsep(&line, ":");
        char *controllers = strsep(&line, ":");
        bool is_version_2 = line && !*controllers;
        if (is_version_2 || (line && lists_cpu(controllers)))
            climb(quota, root, line, is_version_2);
    }
}

double sp_quota_throttled(const struct sp_quota *quota)
{
    if (isnan(quota->cores))
        return NAN;
    char text[1024];
    read_text(quota->statistics, "", text, sizeof text);
    const char *key = quota->is_version_2 ? "throttled_usec " : "throttled_time ", *line = strstr(text, key);
    return line ? (double)strtoll(line + strlen(key), NULL, 10) / (quota->is_version_2 ? 1e6 : 1e9) : NAN;
}

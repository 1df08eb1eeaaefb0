#include "probe/cores/system.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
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

long sp_system_switches(void)
{
    struct rusage usage = {0};
    getrusage(RUSAGE_THREAD, &usage);
    return usage.ru_nvcsw + usage.ru_nivcsw;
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
    *quota = (struct sp_quota){.cores = NAN};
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

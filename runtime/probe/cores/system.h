/* What Linux tells of this process's threads and of its cgroup. No descriptor outlives a call. */
#ifndef SP_PROBE_CORES_SYSTEM_H
#define SP_PROBE_CORES_SYSTEM_H

#include "core/model/cpus.h"

#include <limits.h>
#include <sys/types.h>

/* Nanoseconds since the thread began. A wait is counted once it is over. */
struct sp_thread_times {
    int64_t on_cpu, off_cpu;
};

/* Gives 0, or a negative errno if the thread has ended or the kernel keeps no such account. */
int sp_system_times(pid_t thread, struct sp_thread_times *times);

/* Nanoseconds and a count, as in SP_KERNEL_INSIDE_FIGURES. */
struct sp_inside {
    int64_t off_cpu, asleep, system, page_faults;
};

/* What a thread knows of itself. Each update reads only what may have changed since the last. */
struct sp_thread_account {
    struct sp_inside totals; /* only their growth has a meaning */
    long sleeps, switches;   /* how often it has left its core: of its own will, and in all */
    int64_t used;            /* its processor time by getrusage, which lags by up to a tick */
    int64_t timed, on_cpu;   /* an instant, and its exact processor time then */
};

/* On that very thread, which begins with a zeroed account. Gives 0 or a negative errno, and keeps errno. */
int sp_thread_account_update(struct sp_thread_account *account, pid_t thread, int64_t now);

/* Empty if the thread has ended. 0 is the calling thread. */
void sp_system_cpus(pid_t thread, struct sp_cpus *cpus);

bool sp_system_is_named(pid_t thread, const char *name);

/* The mode of transparent huge pages, or an empty text. */
void sp_system_huge_pages(char *mode, size_t size);

/* The most bytes that this program has had in RAM, or NAN. */
double sp_system_peak_resident(void);

/* The tightest limit on CPU time among a process's cgroup and those above it. */
struct sp_quota {
    double cores; /* NAN if there is none */
    bool is_version_2;
    int64_t group; /* the inode of that cgroup, which is the same in every container; or -1 */
    char statistics[PATH_MAX];
};

/* `membership` is /proc/self/cgroup, and `root` is /sys/fs/cgroup. */
void sp_quota_find(struct sp_quota *quota, const char *membership, const char *root);

/* The seconds for which the quota has stopped its cgroup, summed over the cores, or NAN. */
double sp_quota_throttled(const struct sp_quota *quota);

#endif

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

/* How often the calling thread has left its core. A tenth of the cost of sp_system_times. */
long sp_system_switches(void);

/* Empty if the thread has ended. */
void sp_system_cpus(pid_t thread, struct sp_cpus *cpus);

bool sp_system_is_named(pid_t thread, const char *name);

/* The tightest limit on CPU time among a process's cgroup and those above it. */
struct sp_quota {
    double cores; /* NAN if there is none */
    bool is_version_2;
    char statistics[PATH_MAX];
};

/* `membership` is /proc/self/cgroup, and `root` is /sys/fs/cgroup. */
void sp_quota_find(struct sp_quota *quota, const char *membership, const char *root);

/* The seconds for which the quota has stopped its cgroup, summed over the cores, or NAN. */
double sp_quota_throttled(const struct sp_quota *quota);

#endif

/* A cgroup's CPU quota, in folders laid out as the kernel's are. */
#include "core/store/folder.h"
#include "probe/cores/system.h"
#include "unit.h"

#include <ftw.h>
#include <stdio.h>
#include <string.h>

static char root[PATH_MAX / 2];

static void put(const char *folder, const char *name, const char *text)
{
    if (!*root) {
        snprintf(root, sizeof root, "%s/quota-XXXXXX", getenv("TMPDIR") ? getenv("TMPDIR") : "/tmp");
        REQUIRE(mkdtemp(root));
    }
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", root, folder);
    REQUIRE(sp_folder_create(path) == 0);
    snprintf(path, sizeof path, "%s/%s/%s", root, folder, name);
    FILE *file = fopen(path, "w");
    REQUIRE(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

/* 0 stands for unknown. */
static void expect(const char *groups, double cores, double throttled)
{
    put(".", "membership", groups);
    char membership[PATH_MAX];
    snprintf(membership, sizeof membership, "%s/membership", root);
    struct sp_quota quota;
    sp_quota_find(&quota, membership, root);
    CU_ASSERT(cores ? quota.cores == cores : isnan(quota.cores));
    CU_ASSERT(throttled ? sp_quota_throttled(&quota) == throttled : isnan(sp_quota_throttled(&quota)));
    nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    *root = 0;
}

static void the_tightest_above_the_process_counts(void)
{
    put("job/step/task", "cpu.max", "max 100000\n");
    put("job/step", "cpu.max", "150000 100000\n");
    put("job/step", "cpu.stat", "usage_usec 9\nnr_throttled 4\nthrottled_usec 2500000\nnr_bursts 0\n");
    put("job", "cpu.max", "400000 100000\n");
    expect("0::/job/step/task\n", 1.5, 2.5);
}

static void version_1_in_a_container_that_sees_only_its_own(void)
{
    put("cpu", "cpu.cfs_quota_us", "50000\n");
    put("cpu", "cpu.cfs_period_us", "100000\n");
    put("cpu", "cpu.stat", "nr_periods 7\nnr_throttled 4\nthrottled_time 250000000\n");
    expect("4:cpuset:/other\n3:cpu,cpuacct:/docker/a:b\n0::/\n", 0.5, 0.25);
}

static void no_quota_is_unknown(void)
{
    put("cpu", "cpu.cfs_quota_us", "-1\n");
    put("cpu", "cpu.cfs_period_us", "100000\n");
    expect("1:cpu:/\nnonsense\n:\n0::\n", 0, 0);
    put(".", "cpu.max", "200000 100000\n");
    expect("0::/\n", 2, 0);
}

UNIT_MAIN(UNIT(the_tightest_above_the_process_counts), UNIT(version_1_in_a_container_that_sees_only_its_own),
          UNIT(no_quota_is_unknown))

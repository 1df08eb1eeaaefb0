#include "stored_job.h"

#include "unit.h"

#include <ftw.h>
#include <stdio.h>

char job_folder[64];

static int remove_entry(const char *path, const struct stat *file, int type, struct FTW *walk)
{
    (void)file, (void)type, (void)walk;
    return remove(path);
}

void remove_job(void)
{
    if (*job_folder)
        nftw(job_folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    *job_folder = '\0';
}

struct job_truth store_job(const struct simulated_job *job)
{
    remove_job();
    snprintf(job_folder, sizeof job_folder, "slices-XXXXXX");
    REQUIRE(mkdtemp(job_folder));
    return simulate_job(job_folder, job);
}

void open_job(struct sp_run *run, unsigned records, const sp_rank_choice *ranks)
{
    char text[16];
    struct sp_error error;
    snprintf(text, sizeof text, "%u", records);
    setenv("STARPROF_SLICE", text, 1);
    REQUIRE(!sp_run_load_ranks(run, job_folder, SP_TRACE_REQUIRED, ranks, &error));
    REQUIRE(sp_run_is_large(run) == (records > 0));
}

struct simulated_job random_job(uint64_t *seed, enum job_shape shape)
{
    /* Tasks on both sides of the margin of a slice. */
    static const int64_t times[] = {20000, 300000, 5000000};
    return (struct simulated_job){.shape = shape,
                                  .ranks = shape == JOB_HALO ? 2 + (int)unit_random(seed, 3) : 1,
                                  .workers = 1 + (int)unit_random(seed, 4),
                                  .tasks = 1500 + unit_random(seed, 1500),
                                  .task_time = times[unit_random(seed, SP_LENGTH(times))],
                                  .frame_size = 300 + unit_random(seed, 5000),
                                  .seed = unit_random(seed, 1000000)};
}

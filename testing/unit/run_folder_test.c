#include "core/store/launcher.h"
#include "unit.h"

#include <ftw.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    JOBS = 3,
    RANKS = 4,
    STEPS = 5 /* StarPU processes that each rank's script starts in turn */
};

struct rank {
    pthread_t thread;
    const char *directory;
    struct sp_job job;
    int number;
    struct sp_claim claims[STEPS];
};

static void *claim_in_turn(void *argument)
{
    struct rank *rank = argument;
    for (int step = 0; step < STEPS; step++)
        sp_folder_claim(rank->directory, &rank->job, rank->number, &rank->claims[step]);
    return NULL;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void racing_ranks_agree_and_jobs_stay_apart(void)
{
    for (int round = 0; round < 10; round++) {
        char directory[] = "run-folder-XXXXXX";
        REQUIRE(mkdtemp(directory));
        struct rank ranks[JOBS * RANKS];
        for (int i = 0; i < JOBS * RANKS; i++) {
            struct sp_job job = sp_job_from_text((char[]){(char)('a' + i % JOBS), 0});
            ranks[i] = (struct rank){.directory = directory, .job = job, .number = i / JOBS};
            REQUIRE(pthread_create(&ranks[i].thread, NULL, claim_in_turn, &ranks[i]) == 0);
        }
        for (int i = 0; i < JOBS * RANKS; i++)
            pthread_join(ranks[i].thread, NULL);

        struct sp_names folders = {0};
        for (int i = 0; i < JOBS * RANKS; i++) {
            for (int step = 0; step < STEPS; step++) {
                struct sp_claim *claim = &ranks[i].claims[step];
                REQUIRE(claim->folder);
                CU_ASSERT_STRING_EQUAL(claim->run, ranks[i % JOBS].claims[step].run);
                sp_names_intern(&folders, claim->folder);
                free(claim->folder);
            }
        }
        CU_ASSERT_EQUAL(folders.texts.count, JOBS * STEPS);
        sp_names_free(&folders);
        CU_ASSERT_EQUAL(nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
    }
}

static struct sp_launch launch_with(const char *variables)
{
    char copy[256], *rest = copy, *entries[16] = {0}, **saved = environ;
    snprintf(copy, sizeof copy, "%s", variables);
    for (size_t i = 0; rest; i++)
        entries[i] = strsep(&rest, " ");
    environ = entries;
    struct sp_launch launch = sp_launch_from_environment();
    environ = saved;
    return launch;
}

static void each_launcher_gives_its_rank(void)
{
    static const struct {
        const char *variables;
        int rank, size;
    } cases[] = {
        {"OMPI_COMM_WORLD_RANK=2 OMPI_COMM_WORLD_SIZE=4 SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2", 2, 4},
        {"PMI_RANK=1 PMI_SIZE=3", 1, 3},
        {"SLURM_PROCID=5 SLURM_STEP_NUM_TASKS=8 PMIX_RANK=5", 5, 8},
        {"PMIX_RANK=3", 3, 4},
        {"FLUX_TASK_RANK=1 FLUX_JOB_SIZE=2 SLURM_PROCID=0 SLURM_STEP_NUM_TASKS=1", 1, 2},
        {"PALS_RANKID=2", 2, 3},
        {"SLURM_PROCID=0 SLURM_NTASKS=8", 0, 1},
        {"PMI_RANK=-1 PMI_SIZE=x", 0, 1},
    };
    for (size_t i = 0; i < SP_LENGTH(cases); i++) {
        struct sp_launch launch = launch_with(cases[i].variables);
        CU_ASSERT(launch.rank == cases[i].rank && launch.world_size == cases[i].size);
        CU_ASSERT_EQUAL(launch.launched, cases[i].size > 1);
    }
}

static bool is_one_job(const char *first, const char *second)
{
    struct sp_launch a = launch_with(first), b = launch_with(second);
    return strcmp(a.job.key, b.job.key) == 0;
}

#define STEP "SLURM_STEP_NUM_TASKS=2 SLURM_JOB_ID=7 "
#define MPIRUN "OMPI_COMM_WORLD_SIZE=2 SLURM_JOB_ID=7 "

static void a_job_is_told_from_the_next(void)
{
    CU_ASSERT(is_one_job(STEP "SLURM_PROCID=0 SLURM_STEP_ID=0", STEP "SLURM_PROCID=1 SLURM_STEP_ID=0"));
    CU_ASSERT(!is_one_job(STEP "SLURM_PROCID=0 SLURM_STEP_ID=0", STEP "SLURM_PROCID=1 SLURM_STEP_ID=1"));
    CU_ASSERT(is_one_job(MPIRUN "OMPI_COMM_WORLD_RANK=0", MPIRUN "OMPI_COMM_WORLD_RANK=1 SLURM_STEP_ID=0"));
    CU_ASSERT(!is_one_job(MPIRUN "OMPI_COMM_WORLD_RANK=0 PMIX_NAMESPACE=1",
                          MPIRUN "OMPI_COMM_WORLD_RANK=1 PMIX_NAMESPACE=2"));
    CU_ASSERT(is_one_job("PMI_RANK=0 PMI_SIZE=2 I_MPI_HYDRA_UUID=a",
                         "PMI_RANK=1 PMI_SIZE=2 I_MPI_HYDRA_UUID=a SLURM_STEP_ID=0"));
    CU_ASSERT(launch_with(STEP "PMI_RANK=0 PMI_SIZE=2 SLURM_STEP_ID=0").is_distinct);
    CU_ASSERT(!launch_with("PMI_RANK=0 PMI_SIZE=2 PBS_JOBID=7").is_distinct);
}

UNIT_MAIN(UNIT(racing_ranks_agree_and_jobs_stay_apart), UNIT(each_launcher_gives_its_rank),
          UNIT(a_job_is_told_from_the_next))

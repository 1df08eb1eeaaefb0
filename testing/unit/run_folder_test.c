#include "core/store/launcher.h"
#include "unit.h"

#include <ftw.h>
#include <pthread.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>
#include <sys/inotify.h>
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

/* The folder's name and the run's number in its job, as "run-7 2". */
static const char *claimed(const char *directory, struct sp_job job, int rank)
{
    static char text[64];
    struct sp_claim claim = {0};
    if (sp_folder_claim(directory, &job, rank, &claim))
        return "";
    snprintf(text, sizeof text, "%s %s", strrchr(claim.folder, '/') + 1, strchr(claim.run, '-') + 1);
    free(claim.folder);
    return text;
}

/* The system reports each opening of a file or a folder in the folders that are watched. */
static int count_openings(int watcher)
{
    alignas(struct inotify_event) char events[4096];
    int count = 0;
    for (ssize_t size; (size = read(watcher, events, sizeof events)) > 0;)
        for (ssize_t at = 0; at < size; count++)
            at += (ssize_t)(sizeof(struct inotify_event) + ((struct inotify_event *)(events + at))->len);
    return count;
}

static void a_rank_opens_nothing_of_earlier_runs(void)
{
    char directory[] = "run-folder-XXXXXX";
    REQUIRE(mkdtemp(directory));
    int of_runs = inotify_init1(IN_NONBLOCK);
    int of_directory = inotify_init1(IN_NONBLOCK);
    REQUIRE(of_runs >= 0 && of_directory >= 0);
    for (int number = 1; number <= 200; number++) {
        claimed(directory, sp_job_unique(), 0);
        char *folder = sp_folder_of_run(directory, number);
        REQUIRE(inotify_add_watch(of_runs, folder, IN_OPEN) >= 0);
        free(folder);
    }
    CU_ASSERT_STRING_EQUAL(claimed(directory, sp_job_unique(), 0), "run-201 1");
    CU_ASSERT_STRING_EQUAL(claimed(directory, sp_job_from_text("job"), 1), "run-202 1");
    /* A later rank does not even list them. */
    REQUIRE(inotify_add_watch(of_directory, directory, IN_OPEN) >= 0);
    CU_ASSERT_STRING_EQUAL(claimed(directory, sp_job_from_text("job"), 0), "run-202 1");
    CU_ASSERT_EQUAL(count_openings(of_directory), 0);
    CU_ASSERT_EQUAL(count_openings(of_runs), 0);
    close(of_runs);
    close(of_directory);
    CU_ASSERT_EQUAL(nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
}

static void a_new_run_is_the_last_also_where_some_were_removed(void)
{
    char directory[] = "run-folder-XXXXXX";
    REQUIRE(mkdtemp(directory));
    struct sp_job job = sp_job_from_text("job");
    CU_ASSERT_STRING_EQUAL(claimed(directory, job, 0), "run-1 1");
    CU_ASSERT_STRING_EQUAL(claimed(directory, sp_job_unique(), 0), "run-2 1");
    CU_ASSERT_STRING_EQUAL(claimed(directory, job, 0), "run-3 2");
    char *first = sp_folder_of_run(directory, 1);
    CU_ASSERT_EQUAL(nftw(first, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
    free(first);
    CU_ASSERT(strncmp(claimed(directory, job, 1), "run-3 ", 6) == 0);
    CU_ASSERT(strncmp(claimed(directory, job, 1), "run-4 ", 6) == 0);
    CU_ASSERT_EQUAL(nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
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

UNIT_MAIN(UNIT(racing_ranks_agree_and_jobs_stay_apart), UNIT(a_rank_opens_nothing_of_earlier_runs),
          UNIT(a_new_run_is_the_last_also_where_some_were_removed), UNIT(each_launcher_gives_its_rank),
          UNIT(a_job_is_told_from_the_next))

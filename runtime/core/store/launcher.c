#include "core/store/launcher.h"

#include "core/store/profile_json.h"

#include <fcntl.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* The innermost launcher goes first: mpirun in a Slurm job leaves Slurm's variables in place. */
enum launcher {
    OPEN_MPI_RUN,
    PMI,
    FLUX,
    PALS,
    SRUN,
    PMIX,
    LAUNCHERS
};

static const struct {
    const char *rank, *size;
    bool needs_size;
} launchers[LAUNCHERS] = {
    [OPEN_MPI_RUN] = {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", true},
    [PMI] = {"PMI_RANK", "PMI_SIZE", true},
    [FLUX] = {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", true},
    [PALS] = {"PALS_RANKID", "PMI_SIZE", false},
    /* A batch script has SLURM_PROCID and SLURM_NTASKS too, but only srun's tasks have a step. */
    [SRUN] = {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", true},
    [PMIX] = {"PMIX_RANK", "PMIX_SIZE", false},
};

/* Each of these is the same for all ranks. The first list names an allocation, which may have many launches.
 */
static const char *const allocation_variables[] = {"SLURM_JOB_ID", "SLURM_RESTART_COUNT", "PBS_JOBID",
                                                   "LSB_JOBID", NULL};
static const char *const mpirun_variables[] = {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
                                               "OMPI_MCA_orte_precondition_transports", "I_MPI_HYDRA_UUID",
                                               NULL};
/* Only where the batch system starts the ranks itself: mpirun starts remote ranks in a step, and local ones
 * outside. */
static const char *const step_variables[] = {"SLURM_STEP_ID", "PMI_JOBID",        "PALS_APID", "ALPS_APP_ID",
                                             "FLUX_JOB_ID",   "FLUX_JOB_ID_PATH", NULL};

static int number_from(const char *variable)
{
    const char *text = getenv(variable);
    char *end = NULL;
    long number = text ? strtol(text, &end, 10) : -1;
    return end && end != text && !*end && number >= 0 && number < SP_MAX_RANKS ? (int)number : -1;
}

struct description {
    char text[2048];
    int known; /* of its pieces */
};

static void append(struct description *job, const char *piece)
{
    size_t used = strlen(job->text);
    snprintf(job->text + used, sizeof job->text - used, "%s\n", piece ? piece : "");
    job->known += piece && *piece;
}

static void append_variables(struct description *job, const char *const *variables)
{
    for (; *variables; variables++)
        append(job, getenv(*variables));
}

/*
 * MPICH's Hydra names the job in no variable. But the process at the other end of PMI_FD, its proxy on this
 * node, was told on its command line where mpiexec listens, which is the same on every node.
 */
static void append_hydra_address(struct description *job)
{
    struct ucred proxy;
    int connection = number_from("PMI_FD");
    if (connection < 0 || getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &proxy, &(socklen_t){sizeof proxy}))
        return;
    char path[64], *word = NULL;
    snprintf(path, sizeof path, "/proc/%d/cmdline", proxy.pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    size_t capacity = 0;
    for (bool is_next = false; getdelim(&word, &capacity, '\0', file) > 0;) {
        if (is_next)
            append(job, word);
        is_next = strcmp(word, "--control-port") == 0;
    }
    free(word);
    fclose(file);
}

static void name_job(struct sp_launch *launch, enum launcher launcher, int told_size)
{
    struct description job = {0};
    snprintf(job.text, sizeof job.text, "%d\n", told_size);
    append_variables(&job, mpirun_variables);
    append_hydra_address(&job);
    bool is_by_mpirun = launcher == OPEN_MPI_RUN || (job.known && (launcher == PMI || launcher == PMIX));
    if (!is_by_mpirun)
        append_variables(&job, step_variables);
    launch->is_distinct = job.known;
    append_variables(&job, allocation_variables);
    launch->job = sp_job_from_text(job.text);
}

/*
 * `srun -n 2 --pty bash` gives the terminal to its first task, whose shell keeps that task's variables. A
 * command that is typed there runs once. The shell's job control gives it a process group of its own, which
 * the task itself and its scripts do not have; and the tasks of a launcher that is typed there have no
 * terminal.
 */
static bool is_typed_into_srun(void)
{
    if (!getenv("SLURM_PTY_PORT") || getpgrp() == getsid(0))
        return false;
    int terminal = open("/dev/tty", O_RDONLY | O_NOCTTY | O_NONBLOCK | O_CLOEXEC);
    if (terminal >= 0)
        close(terminal);
    return terminal >= 0;
}

struct sp_launch sp_launch_from_environment(void)
{
    for (enum launcher i = 0; i < LAUNCHERS; i++) {
        int rank = number_from(launchers[i].rank), size = number_from(launchers[i].size);
        if (rank < 0 || (size <= rank && launchers[i].needs_size))
            continue;
        if (size == 1 || (rank == 0 && i != OPEN_MPI_RUN && is_typed_into_srun()))
            break;
        struct sp_launch launch = {
            .launched = true, .rank = rank, .world_size = size > rank ? size : rank + 1};
        name_job(&launch, i, size);
        return launch;
    }
    return (struct sp_launch){.world_size = 1, .job = sp_job_unique(), .is_distinct = true};
}

static void copy_variable(char *text, size_t size, const char *variable)
{
    const char *value = variable ? getenv(variable) : NULL;
    snprintf(text, size, "%s", value ? value : "");
}

struct sp_batch_job sp_batch_job_from_environment(void)
{
    /* Flux goes last, as it may run inside a job of any other. */
    static const struct {
        const char *system, *job, *array_job, *array_index;
        const char *no_index; /* the index of a job that is in no array */
    } systems[] = {
        {"Slurm", "SLURM_JOB_ID", "SLURM_ARRAY_JOB_ID", "SLURM_ARRAY_TASK_ID", ""},
        {"PBS", "PBS_JOBID", "PBS_ARRAY_ID", "PBS_ARRAY_INDEX", ""},
        {"LSF", "LSB_JOBID", NULL, "LSB_JOBINDEX", "0"},
        {"OAR", "OAR_JOB_ID", NULL, NULL, ""},
        {"Flux", "FLUX_JOB_ID", NULL, NULL, ""},
    };
    struct sp_batch_job batch = {0};
    for (size_t i = 0; i < SP_LENGTH(systems) && !batch.system; i++) {
        copy_variable(batch.job, sizeof batch.job, systems[i].job);
        if (!*batch.job)
            continue;
        batch.system = systems[i].system;
        copy_variable(batch.array_job, sizeof batch.array_job, systems[i].array_job);
        copy_variable(batch.array_index, sizeof batch.array_index, systems[i].array_index);
        if (strcmp(batch.array_index, systems[i].no_index) == 0)
            *batch.array_index = '\0';
    }
    return batch;
}

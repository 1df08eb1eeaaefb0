#include "store/launcher.h"

#include "store/profile_json.h"

#include <string.h>
#include <sys/socket.h>

/* The innermost launcher goes first: mpirun in a Slurm job leaves Slurm's variables in place. */
static const struct {
    const char *rank, *size;
    bool needs_size;
} launchers[] = {
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", true},
    {"PMI_RANK", "PMI_SIZE", true},
    /* A batch script has SLURM_PROCID and SLURM_NTASKS too, but only srun's tasks have a step. */
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", true},
    {"PMIX_RANK", "PMIX_SIZE", false},
};

/* Each is the same for all ranks of a job. Together they tell it from other jobs. */
static const char *const job_variables[] = {
    "PMIX_NAMESPACE",
    "OMPI_MCA_ess_base_jobid",
    "OMPI_MCA_orte_precondition_transports",
    "I_MPI_HYDRA_UUID",
    "PMI_JOBID",
    "SLURM_JOB_ID",
    "SLURM_RESTART_COUNT",
    "PBS_JOBID",
    "LSB_JOBID",
};

static int number_from(const char *variable)
{
    const char *text = getenv(variable);
    char *end = NULL;
    long number = text ? strtol(text, &end, 10) : -1;
    return end && end != text && !*end && number >= 0 && number < SP_MAX_RANKS ? (int)number : -1;
}

static void append(char *text, size_t size, const char *piece)
{
    size_t used = strlen(text);
    snprintf(text + used, size - used, "%s\n", piece ? piece : "");
}

/*
 * MPICH's Hydra names the job in no variable. But the process at the other end of PMI_FD, its proxy on this
 * node, was told on its command line where mpiexec listens, which is the same on every node.
 */
static void append_hydra_address(char *text, size_t size)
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
            append(text, size, word);
        is_next = strcmp(word, "--control-port") == 0;
    }
    free(word);
    fclose(file);
}

static struct sp_job job_of(int world_size, bool is_slurm_step)
{
    char text[2048];
    snprintf(text, sizeof text, "%d\n", world_size);
    for (size_t i = 0; i < SP_LENGTH(job_variables); i++)
        append(text, sizeof text, getenv(job_variables[i]));
    /* mpirun starts its remote ranks inside a step, and its local ones outside. */
    if (is_slurm_step)
        append(text, sizeof text, getenv("SLURM_STEP_ID"));
    append_hydra_address(text, sizeof text);
    return sp_job_from_text(text);
}

struct sp_launch sp_launch_from_environment(void)
{
    for (size_t i = 0; i < SP_LENGTH(launchers); i++) {
        int rank = number_from(launchers[i].rank), size = number_from(launchers[i].size);
        if (rank < 0 || (size <= rank && launchers[i].needs_size))
            continue;
        if (size == 1)
            break;
        return (struct sp_launch){.launched = true,
                                  .rank = rank,
                                  .world_size = size > rank ? size : rank + 1,
                                  .job = job_of(size, strcmp(launchers[i].rank, "SLURM_PROCID") == 0)};
    }
    return (struct sp_launch){.world_size = 1, .job = sp_job_unique()};
}

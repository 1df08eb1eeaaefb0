#include "world.h"
#include "core/base/array.h"
#include "core/base/text.h"

#include <math.h>
#include <starprof.h>
#include <starprof/chameleon.h>
#include <starpu.h>
#include <stdbool.h>
#include <unistd.h>
#if SP_WITH_MPI
#include <starprof/mpi.h>
#endif

struct world world = {.size = 1, .neighbours = 1};

/* The number in the first line of a file that has this form, or infinity. */
static double read_number(const char *path, const char *key)
{
    double number = INFINITY;
    char line[256], *end;
    FILE *file = fopen(path, "r");
    while (file && isinf(number) && fgets(line, sizeof line, file)) {
        if (strncmp(line, key, strlen(key)) != 0)
            continue;
        double found = strtod(line + strlen(key), &end);
        number = end > line + strlen(key) ? found : number;
    }
    if (file)
        fclose(file);
    return number;
}

/* What is free, within a container's limit. */
static double available_memory(void)
{
    return fmin(1024 * read_number("/proc/meminfo", "MemAvailable:"),
                read_number("/sys/fs/cgroup/memory.max", ""));
}

#if SP_WITH_MPI
static bool has_mpi;

/* On its own, MPI_Init takes longer than most runs and starts a daemon. */
static bool is_launched(void)
{
    static const char *const signs[] = {"OMPI_COMM_WORLD_SIZE", "PMIX_RANK",   "PMI_RANK",   "PMI_ID",
                                        "SLURM_STEP_ID",        "ALPS_APP_PE", "PALS_RANKID"};
    for (size_t i = 0; i < SP_LENGTH(signs); i++)
        if (getenv(signs[i]))
            return true;
    return false;
}

static void enter_mpi(int *argc, char ***argv)
{
    int level, neighbours;
    MPI_Comm machine;
    MPI_Init_thread(argc, argv, MPI_THREAD_MULTIPLE, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &world.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &world.size);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &machine);
    MPI_Comm_size(machine, &neighbours);
    MPI_Comm_free(&machine);
    MPI_Allreduce(&neighbours, &world.neighbours, 1, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
    double memory = world.memory;
    MPI_Allreduce(&memory, &world.memory, 1, MPI_DOUBLE, MPI_MIN, MPI_COMM_WORLD);
    has_mpi = true;
}
#endif

void world_enter(int *argc, char ***argv)
{
    world.memory = available_memory();
#if SP_WITH_MPI
    if (is_launched())
        enter_mpi(argc, argv);
#else
    (void)argc, (void)argv;
#endif
}

void world_leave(void)
{
#if SP_WITH_MPI
    if (has_mpi)
        MPI_Finalize();
#endif
}

int world_start_starpu(int workers, int gpus)
{
    /* StarPU lets its variable override its configuration, and -t and -g are to override both. */
    char count[16];
    snprintf(count, sizeof count, "%d", workers);
    if (workers)
        setenv("STARPU_NCPU", count, 1);
    snprintf(count, sizeof count, "%d", gpus);
    if (gpus || getenv("STARPU_NCUDA"))
        setenv("STARPU_NCUDA", count, 1);
    struct starpu_conf configuration;
    starpu_conf_init(&configuration);
    configuration.ncuda = gpus;
    configuration.nopencl = 0;
    /* StarPU's default would give a core tasks that take it a thousand times as long as they take a GPU. */
    if (gpus)
        configuration.sched_policy_name = "dmdas";
#if SP_WITH_MPI
    if (world.size > 1)
        return starpu_mpi_init_conf(NULL, NULL, 0, MPI_COMM_WORLD, &configuration);
#endif
    return starpu_init(&configuration);
}

int world_gpus(void)
{
    int devices[STARPU_NMAXWORKERS];
    int gpus = starpu_worker_get_devids(STARPU_CUDA_WORKER, devices, STARPU_NMAXWORKERS);
#if SP_WITH_MPI
    if (world.size > 1)
        MPI_Allreduce(MPI_IN_PLACE, &gpus, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
#endif
    return gpus;
}

void world_stop_starpu(void)
{
#if SP_WITH_MPI
    if (world.size > 1) {
        starpu_mpi_shutdown();
        return;
    }
#endif
    starpu_shutdown();
}

void world_open_window(void)
{
#if SP_WITH_MPI
    if (world.size > 1) {
        starprof_mpi_start(MPI_COMM_WORLD);
        return;
    }
#endif
    starprof_start();
}

/* Each rank prints Chameleon's lines for itself, which name no rank; the merged report does. */
void world_print_profile(void)
{
    RUNTIME_kernelprofile_display();
    RUNTIME_schedprofile_display();
    RUNTIME_stop_stats();
    RUNTIME_start_stats();
#if SP_WITH_MPI
    if (world.size > 1)
        starprof_mpi_report(MPI_COMM_WORLD, stderr);
#endif
}

void world_complain(const char *text)
{
    char line[SP_ESCAPE_GROWTH * sizeof(struct sp_error)];
    sp_text_escape(line, sizeof line, text, "");
    if (world.rank == 0)
        fprintf(stderr, "starprof-testing: %s\n", line);
}

void *world_allocate(size_t count, size_t size)
{
    void *memory = calloc(count ? count : 1, size);
    if (memory)
        return memory;
    fputs("starprof-testing: there is not enough memory: use smaller sizes, or leave out --check\n", stderr);
#if SP_WITH_MPI
    if (has_mpi)
        MPI_Abort(MPI_COMM_WORLD, EXIT_USAGE);
#endif
    _exit(EXIT_USAGE);
}

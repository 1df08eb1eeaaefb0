/*
 * A profile as plain data: one rank's, or several merged. A zeroed one is empty.
 *
 * Every row says which rank it is from, so merging loses nothing, and sums over ranks are taken when a
 * report asks (core/model/totals.h). Times are seconds. What is not known is NAN, -1 or NULL.
 *
 * The profile owns every text in it: set one with sp_profile_text. Rows are added through the functions
 * below, which find a row or create it, so threads, ranks and files all merge the same way. A pointer to a
 * row lasts until the next row is added to that list; an index lasts for good.
 *
 * Running out of memory sets `failed`, which stays set: check it once, after building.
 */
#ifndef SP_CORE_MODEL_PROFILE_H
#define SP_CORE_MODEL_PROFILE_H

#include "core/base/message.h"
#include "core/base/names.h"
#include "core/model/device_times.h"
#include "core/model/figures.h"
#include "core/model/hotspots.h"
#include "core/model/libraries.h"
#include "core/model/rivals.h"

#include <stdbool.h>

#define SP_MAX_REGION_DEPTH 128
#define SP_MAX_ITERATION_DEPTH 16

struct sp_setting {
    const char *name, *value;
};

struct sp_pruning {
    int64_t total, exec, comm, changed, pruned;
};

/* One process of the run. */
struct sp_rank {
    int rank;
    bool complete; /* false if the process was killed, or a file of it is damaged */
    bool traced;
    double wall; /* the windows' summed length */
    const char *command, *host, *starpu_version, *scheduler;
    const char *batch_system, *job;      /* "Slurm", and its number there */
    const char *array_job, *array_index; /* of the array that the job is part of */
    const char *topology;                /* hwloc's, in one line */
    const char *fxt_trace;               /* the path of FxT's raw file */
    const char *fxt_tool;                /* the starpu_fxt_tool that converts it */
    SP_ARRAY(struct sp_setting) settings;
    SP_ARRAY(struct sp_library) libraries;
    struct sp_pruning pruning;
    int64_t missed_tasks;     /* that StarPU ran and starprof did not see */
    int64_t missed_messages;  /* sent, and in no row of the traffic */
    bool misses_all_messages; /* as its StarPU-MPI is not known */
    SP_RANK_FIGURES(SP_FIGURE_MEMBER)
    const char *cores;      /* that it may use, each by the number of its first hardware thread: "0-3,8" */
    int64_t quota_group;    /* the same for a host's ranks that draw on one `cpu_quota` */
    bool knows_environment; /* its libraries were looked for, and `settings` has their variables */
    const char *huge_pages; /* the mode of transparent huge pages: "always", "madvise" or "never" */
    int vector_bits;        /* the widest that its processor has for floating point */

    /* Known only in a profile that was stored while the run went on. */
    int64_t waiting_tasks; /* submitted and not started */
    int pid;
    double stored_at; /* seconds since 1970, by the host's clock */

    /* Known only if `starprof run` saw it die. Its running tasks are then those of that instant. */
    int signal, exit_status;
    double ended_at;
};

/* A task that had started and not ended when its rank's profile was stored. */
struct sp_running_task {
    int rank, worker;
    const char *kernel;
    const char *name; /* the task's own, or NULL */
    double time;      /* so far */
};

enum sp_worker_state {
#define SP_STATE(state, ...) SP_WORKER_##state,
    SP_WORKER_STATE_ROWS(SP_STATE)
#undef SP_STATE
    SP_WORKER_STATES
};

struct sp_worker {
    int rank, id;
    const char *name;
    const char *kind;             /* "CPU", "CUDA", "OpenCL", ... */
    int core, package, numa_node; /* hwloc's logical indexes; -1 if the worker is not bound */
    int memory_node;              /* its id in the rank, or -1 */
    double total;
    double time[SP_WORKER_STATES]; /* adds up to at most the total */
    SP_WORKER_FIGURES(SP_FIGURE_MEMBER)
    const char *cpus; /* that its thread may run on, by the system's numbers: "0-3,8" */
};

#define SP_ROLE_SUBMITTING "submitting"
#define SP_ROLE_MPI "mpi"
#define SP_ROLE_STARPROF "starprof" /* the one that writes the trace */
#define SP_ROLE_OTHER "other"

/* A rank's threads that are no workers and have one role and one affinity. */
struct sp_threads {
    int rank;
    const char *role;
    const char *cpus; /* NULL for threads that ended before they were seen */
    double on_cpu, off_cpu;
};

struct sp_kernel_part {
    int rank, worker;
    struct sp_kernel_figures figures;
};

/* Those of a kernel's tasks that have one name of their own. They count in the kernel's parts too. */
struct sp_named_part {
    int rank;
    const char *name;
    struct sp_kernel_figures figures;
};

struct sp_kernel {
    const char *name;
    uint32_t colour; /* the codelet's 0xRRGGBB, or 0 */
    SP_ARRAY(struct sp_kernel_part) parts;
    SP_ARRAY(struct sp_named_part) named;
    struct sp_map part_index, named_index;
};

/* Iterations form a tree. A parent stands before its children. */
struct sp_iteration {
    uint32_t parent; /* or SP_NONE */
    uint64_t number;
    struct sp_task_figures tasks; /* submitted at this very path, on all ranks */
};

enum sp_timer_kind {
    SP_REGION,
    SP_PHASE,
    SP_GROUP,
    SP_TIMER_KINDS
};

struct sp_timer_part {
    int rank;
    struct sp_timer_figures figures;
    struct sp_task_figures tasks; /* submitted in this very region, not in its sub-regions */
};

/* A region, a phase or a group. Only regions have parents, which stand before their children. */
struct sp_timer {
    uint32_t parent; /* or SP_NONE */
    const char *name;
    const char *unit; /* of its work */
    SP_ARRAY(struct sp_timer_part) parts;
    struct sp_map part_index;
};

/* A place where StarPU keeps data: the main memory, a device's, a disk. Figures are bytes. */
struct sp_memory_node {
    int rank, id;
    const char *name;
    int64_t peak, limit; /* of what StarPU allocates there, which leaves out the program's own buffers */
    int64_t refetched;   /* that came again, although the node had held them unchanged */
    int64_t needed;      /* at one time, at least; 0 if not known. From the whole trace, and never stored. */
};

/* Transfers between two memory nodes of one rank. */
struct sp_bus {
    int rank;
    const char *source, *destination;
    uint64_t transfers, bytes;
};

/* What one rank sent to another. */
struct sp_traffic {
    int rank, destination;
    int64_t messages, bytes;
};

/*
 * The messages that one rank was seen to receive from another, each timed from the arrival of its envelope to
 * that of its last byte. So the time holds no wait for the sender's task or for the receiver's.
 */
struct sp_arrivals {
    int rank, source;
    int64_t messages;
    double time;
    double quickest;        /* of the largest messages: those within a power of two */
    int64_t quickest_bytes; /* the size of that one */
};

struct sp_profile {
    bool failed;
    const char *run;       /* the identity that the ranks share */
    int world_size;        /* the ranks that the run had, which may be more than are here */
    size_t ranks_left_out; /* of those, by the reader's choice; never stored */
    SP_ARRAY(struct sp_rank) ranks;
    SP_ARRAY(struct sp_worker) workers;
    SP_ARRAY(struct sp_kernel) kernels;
    SP_ARRAY(struct sp_iteration) iterations;
    SP_ARRAY(struct sp_timer) timers[SP_TIMER_KINDS];
    SP_ARRAY(struct sp_running_task) running;
    SP_ARRAY(struct sp_threads) threads;
    SP_ARRAY(struct sp_memory_node) memory_nodes;
    SP_ARRAY(struct sp_bus) buses;
    SP_ARRAY(struct sp_traffic) traffic;
    SP_ARRAY(struct sp_arrivals) arrivals;
    sp_device_functions device_functions;
    SP_ARRAY(struct sp_device_route) device_routes;
    SP_ARRAY(const char *) notes;     /* sentences on what was dropped or cannot be known */
    struct sp_rivals rivals_of_whole; /* in a profile that is narrowed to a part of its run; never stored */
    struct sp_hotspots hotspots;

    struct sp_names texts;
    struct sp_map rank_index, worker_index, kernel_index, iteration_index, timer_index[SP_TIMER_KINDS];
    struct sp_map memory_node_index, note_index;
};

void sp_profile_free(struct sp_profile *profile);

/* The profile's own copy of the text, made valid UTF-8. NULL for NULL. */
const char *sp_profile_text(struct sp_profile *profile, const char *text);

/* Each of these finds a row or adds it, with its figures empty or unknown. NULL or SP_NONE on failure. */
struct sp_rank *sp_profile_rank(struct sp_profile *profile, int rank);
struct sp_worker *sp_profile_worker(struct sp_profile *profile, int rank, int id);
struct sp_memory_node *sp_profile_memory_node(struct sp_profile *profile, int rank, int id);
uint32_t sp_profile_kernel(struct sp_profile *profile, const char *name, uint32_t colour);
uint32_t sp_profile_iteration(struct sp_profile *profile, uint32_t parent, uint64_t number);
uint32_t sp_profile_timer(struct sp_profile *profile, enum sp_timer_kind kind, uint32_t parent,
                          const char *name);

/* These add to what the row has. They do nothing for SP_NONE. */
void sp_profile_add_kernel_part(struct sp_profile *profile, uint32_t kernel,
                                const struct sp_kernel_part *part);
void sp_profile_add_named_part(struct sp_profile *profile, uint32_t kernel, const struct sp_named_part *part);
void sp_profile_add_iteration_tasks(struct sp_profile *profile, uint32_t iteration,
                                    const struct sp_task_figures *tasks);
void sp_profile_add_timer_part(struct sp_profile *profile, enum sp_timer_kind kind, uint32_t timer,
                               const struct sp_timer_part *part, const char *unit);

/* The rows that a task counts in. An index may be SP_NONE. */
struct sp_task_place {
    int rank, worker; /* the worker's id in its rank */
    uint32_t kernel, region, iteration;
    const char *name; /* the task's own, or NULL */
};

/* Adds one finished task to its kernel's, its name's, its region's and its iteration's figures. */
void sp_profile_add_task(struct sp_profile *profile, const struct sp_task_place *place,
                         const struct sp_task_sample *task);

/* These append a row, and copy its texts. A note that is there already is not added again. */
void sp_profile_add_setting(struct sp_profile *profile, int rank, const char *name, const char *value);
void sp_profile_add_running(struct sp_profile *profile, const struct sp_running_task *task);
void sp_profile_add_threads(struct sp_profile *profile, const struct sp_threads *threads);
void sp_profile_add_library(struct sp_profile *profile, int rank, const struct sp_library *library);
void sp_profile_add_bus(struct sp_profile *profile, const struct sp_bus *bus);
void sp_profile_add_traffic(struct sp_profile *profile, const struct sp_traffic *traffic);
void sp_profile_add_arrivals(struct sp_profile *profile, const struct sp_arrivals *arrivals);
void sp_profile_add_device_function(struct sp_profile *profile, const struct sp_device_function *function);
void sp_profile_add_device_route(struct sp_profile *profile, const struct sp_device_route *route);
void sp_profile_add_note(struct sp_profile *profile, const char *format, ...) SP_PRINTF(2);

/* Adds the total, the states and the declared figures. */
void sp_worker_merge(struct sp_worker *into, const struct sp_worker *from);

/* These only find. NULL or SP_NONE if there is no such row. */
const struct sp_rank *sp_profile_find_rank(const struct sp_profile *profile, int rank);
const struct sp_worker *sp_profile_find_worker(const struct sp_profile *profile, int rank, int id);
uint32_t sp_profile_find_memory_node(const struct sp_profile *profile, int rank, int id);
uint32_t sp_profile_find_iteration(const struct sp_profile *profile, uint32_t parent, uint64_t number);

/*
 * Adds the rows of `from`, which holds other ranks than `into`. Kernels meet by name, iterations and regions
 * by path. Takes time in proportion to `from`. Gives 0 or -ENOMEM.
 */
int sp_profile_merge(struct sp_profile *into, const struct sp_profile *from);

/* Whether some ranks are missing that nobody chose to leave out. */
static inline bool sp_lacks_ranks(const struct sp_profile *profile)
{
    return profile->ranks.count + profile->ranks_left_out < (size_t)profile->world_size;
}

/* Adds a note that names the ranks that the profile lacks, if any. */
void sp_note_missing_ranks(struct sp_profile *profile);

#endif

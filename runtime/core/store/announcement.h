/*
 * How a measured process tells the sampler of `starprof run --sample` where its run is stored: it appends a
 * record to a file that a private variable names. A `starprof run` in between, as under mpirun, leaves that
 * variable alone.
 */
#ifndef SP_CORE_STORE_ANNOUNCEMENT_H
#define SP_CORE_STORE_ANNOUNCEMENT_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define SP_ANNOUNCEMENTS_VARIABLE "SP_RUN_SAMPLER"

struct sp_announcement {
    uint64_t numbering; /* stands for the host and the namespace in which `process` is its number */
    uint32_t process;
    int rank;
    bool has_moved; /* with its files, from the run of its last announcement */
    bool is_local;  /* the reader knows the process by that number too */
    char run[32];
    char folder[PATH_MAX];
};

/* Does nothing unless this process is sampled. */
void sp_announce(const char *folder, int rank, const char *run, bool has_moved);

/* False if the file has no further one so far. */
bool sp_announcement_read(FILE *file, struct sp_announcement *announcement);

#endif

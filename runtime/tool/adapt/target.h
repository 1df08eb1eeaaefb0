/* Which StarPU and which MPI a program runs on, as the loader would find them now. Nothing of it is run. */
#ifndef SP_TOOL_ADAPT_TARGET_H
#define SP_TOOL_ADAPT_TARGET_H

#include <limits.h>
#include <stdbool.h>

/* Each text is empty if there is no such library. */
struct sp_target {
    char starpu[PATH_MAX];       /* with its links resolved */
    char mpi_name[NAME_MAX + 1]; /* such as libmpi.so.40, which stands for its binary interface */
    char mpi[PATH_MAX];          /* also empty if the loader does not find that name */
    bool uses_starpu_mpi;
};

/* These four give whether a StarPU was found. */

/* Of a program, which may be on PATH, or of a library. A library of StarPU's own stands for all that it has.
 */
bool sp_target_of_file(struct sp_target *target, const char *name);

/* Of the first program in the command that has one, since it may follow numactl, env or a launcher. */
bool sp_target_of_command(struct sp_target *target, char *const *words);

bool sp_target_of_prefix(struct sp_target *target, const char *prefix);

/* Of the StarPU that pkg-config finds. */
bool sp_target_of_pkg_config(struct sp_target *target);

/* The path of the StarPU-MPI that belongs to the target's StarPU, or NULL. */
char *sp_target_starpu_mpi(const struct sp_target *target);

/* The path of one of that StarPU's commands, or NULL. */
char *sp_target_command(const struct sp_target *target, const char *name);

#endif

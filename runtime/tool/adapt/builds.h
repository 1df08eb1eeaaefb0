/*
 * The builds of libstarprof for other StarPUs than the install's own. compile.sh makes one from the kit: the
 * sources of the thin part and archives of all the rest, which an install carries in lib/starprof/kit.
 *
 * A build's folder is named by a hash of all that it depends on, so a stale one is never found. It is looked
 * for in the install, where a site keeps it, and then in the user's cache.
 */
#ifndef SP_TOOL_ADAPT_BUILDS_H
#define SP_TOOL_ADAPT_BUILDS_H

#include "config.h"
#include "core/base/message.h"
#include "tool/adapt/target.h"

#define SP_KIT_FROM_COMMAND SP_BIN_TO_LIB "/starprof/kit"

/* The paths of what is to be preloaded. Each is NULL if there is none. */
struct sp_build {
    char *library, *mpi_library;
};

/* Whether the target's StarPU is the one that this install was built for, and has not changed since. */
bool sp_build_has_own_starpu(const struct sp_target *target);

/* The same, and the target's MPI, if it has one, too: it then needs no other build. */
bool sp_build_is_own(const struct sp_target *target);

/*
 * Finds the target's build, or compiles it and says so: into the install if `for_site`, else into the cache.
 * `kit` is NULL if the install has none. An error is two sentences, the cause and the cure; `library` is then
 * still set if only the MPI library is lacking. Free the build in either case.
 */
int sp_build_provide(struct sp_build *build, const struct sp_target *target, const char *kit, bool for_site,
                     struct sp_error *error);
void sp_build_free(struct sp_build *build);

/* The user's choice for programs that do not show their StarPU, as scripts do. A NULL target clears it. */
int sp_build_choose(const struct sp_target *target, struct sp_error *error);
bool sp_build_chosen(struct sp_target *target);

#endif

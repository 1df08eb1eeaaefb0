#include "tool/adapt/builds.h"

#include "config.h"
#include "core/base/text.h"
#include "core/store/folder.h"
#include "tool/adapt/helper.h"

#include <gnu/libc-version.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define CHOICE "chosen"
#define NO_CACHE                                                                                             \
    "There is no cache folder that the loader can name. Set STARPROF_CACHE to an absolute path with no "     \
    "colon"

bool sp_build_has_own_starpu(const struct sp_target *target)
{
    struct stat library;
    return stat(target->starpu, &library) == 0 && library.st_size == SP_STARPU_BYTES &&
           library.st_mtime == SP_STARPU_MODIFIED;
}

bool sp_build_is_own(const struct sp_target *target)
{
    if (!sp_build_has_own_starpu(target))
        return false;
    if (!*target->mpi_name || target->uses_starpu_mpi)
        return !*target->mpi_name || SP_HAVE_MPI;
    struct sp_target whole;
    sp_target_of_file(&whole, target->starpu);
    return !whole.uses_starpu_mpi || (SP_HAVE_MPI && strcmp(whole.mpi_name, target->mpi_name) == 0);
}

/*
 * A file in the user's cache, or NULL. LD_PRELOAD cannot hold a colon or a semicolon. There is a variable of
 * our own, since XDG_CACHE_HOME also moves StarPU's performance models.
 */
static char *in_cache(const char *name)
{
    static const char *const places[][2] = {
        {"STARPROF_CACHE", ""}, {"XDG_CACHE_HOME", "/starprof"}, {"HOME", "/.cache/starprof"}};
    for (size_t i = 0; i < SP_LENGTH(places); i++) {
        const char *folder = getenv(places[i][0]);
        if (folder && *folder)
            return *folder != '/' || strpbrk(folder, ":;")
                       ? NULL
                       : sp_text_format("%s%s/adapted/%s", folder, places[i][1], name);
    }
    return NULL;
}

static void describe_file(FILE *stream, const char *path)
{
    struct stat file;
    if (stat(path, &file) == 0)
        fprintf(stream, "%s %jd %jd.%ld\n", path, (intmax_t)file.st_size, (intmax_t)file.st_mtim.tv_sec,
                file.st_mtim.tv_nsec);
}

/* Hosts that share a home folder may have different C libraries. NULL if the kit is not whole. */
static char *name_build(const struct sp_target *target, const char *kit)
{
    char *path = sp_text_format("%s/identity", kit), *starpu_mpi = sp_target_starpu_mpi(target);
    char identity[80], *facts = NULL, *name = NULL;
    size_t size;
    FILE *file = path ? fopen(path, "re") : NULL;
    FILE *stream = file && fgets(identity, sizeof identity, file) ? open_memstream(&facts, &size) : NULL;
    if (stream) {
        fprintf(stream, "%s %s %s\n", kit, identity, gnu_get_libc_version());
        describe_file(stream, target->starpu);
        describe_file(stream, starpu_mpi ? starpu_mpi : "");
        if (fclose(stream) == 0)
            name = strdup(sp_job_from_text(facts).key);
    }
    if (file)
        fclose(file);
    free(facts);
    free(starpu_mpi);
    free(path);
    return name;
}

/* Takes over the path. A file system that is mounted noexec fails this too. */
static char *if_loadable(char *path)
{
    if (path && access(path, R_OK | X_OK) == 0)
        return path;
    free(path);
    return NULL;
}

/* Gives whether the folder has all that is wanted. */
static bool look_in(struct sp_build *build, const char *folder, const char *mpi_name)
{
    sp_build_free(build);
    build->library = folder ? if_loadable(sp_text_format("%s/libstarprof.so." SP_SOVERSION, folder)) : NULL;
    if (build->library && *mpi_name)
        build->mpi_library =
            if_loadable(sp_text_format("%s/%s/libstarprof_mpi.so." SP_SOVERSION, folder, mpi_name));
    return *mpi_name ? build->mpi_library : build->library;
}

static int compile(struct sp_build *build, const char *folder, const struct sp_target *target,
                   const char *mpi_name, const char *kit, struct sp_error *error)
{
    char *script = sp_text_format("%s/compile.sh", kit);
    const char *const words[] = {"bash", script, folder, target->starpu, mpi_name, target->mpi, NULL};
    char *failure = script ? sp_helper_output(words, true) : NULL;
    int status = 0;
    if (!look_in(build, folder, mpi_name))
        status = sp_fail(error, -ENOEXEC, "%s",
                         failure ? failure
                                 : "Compiling was interrupted, or found no bash. Try `starprof adapt` again");
    free(failure);
    free(script);
    return status;
}

int sp_build_provide(struct sp_build *build, const struct sp_target *target, const char *kit, bool for_site,
                     struct sp_error *error)
{
    *build = (struct sp_build){0};
    char *name = kit ? name_build(target, kit) : NULL;
    if (!name)
        return sp_fail(error, -ENOENT, "This install lacks its folder starprof/kit. Install starprof again");
    char *site = sp_text_format("%.*sadapted/%s", (int)(basename(kit) - kit), kit, name);
    char *cache = in_cache(name);
    char *starpu_mpi = sp_target_starpu_mpi(target);
    /* libstarprof_mpi cannot be compiled without the headers of StarPU-MPI. */
    const char *mpi_name = starpu_mpi ? target->mpi_name : "";
    const char *folder = for_site ? site : cache;
    int status = 0;
    if (!look_in(build, site, mpi_name) && !look_in(build, folder, mpi_name))
        status =
            folder ? compile(build, folder, target, mpi_name, kit, error) : sp_fail(error, -EINVAL, NO_CACHE);
    if (!build->library)
        look_in(build, site, "");
    free(starpu_mpi);
    free(cache);
    free(site);
    free(name);
    return status;
}

void sp_build_free(struct sp_build *build)
{
    free(build->library);
    free(build->mpi_library);
    build->library = build->mpi_library = NULL;
}

/* The choice is a link to StarPU's library. */
int sp_build_choose(const struct sp_target *target, struct sp_error *error)
{
    char *folder = in_cache(""), *link = in_cache(CHOICE);
    int status = 0;
    if (!folder || !link) {
        status = target ? sp_fail(error, -EINVAL, NO_CACHE) : 0;
    } else {
        status = unlink(link) != 0 && errno != ENOENT && errno != ENOTDIR ? -errno : 0;
        status = status || !target ? status : sp_folder_create(folder);
        if (!status && target && symlink(target->starpu, link) != 0 && errno != EEXIST)
            status = -errno;
        if (status)
            sp_error_set(error, "Cannot write %s: %s. Set STARPROF_CACHE to a folder of yours", link,
                         strerror(-status));
    }
    free(link);
    free(folder);
    return status;
}

bool sp_build_chosen(struct sp_target *target)
{
    char *link = in_cache(CHOICE);
    bool found = link && sp_target_of_file(target, link);
    free(link);
    return found;
}

#include "tool/adapt/target.h"

#include "core/base/text.h"
#include "tool/adapt/helper.h"

#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>
#include <unistd.h>

#define STARPU_LIBRARY "libstarpu-[0-9]*.so*"

enum {
    MOST_PROGRAMS = 8 /* of a command that are looked at: its arguments may be a whole folder of them */
};

static bool matches(const char *pattern, const char *name)
{
    return fnmatch(pattern, name, 0) == 0;
}

/* Takes over the path, and gives the real one. */
static char *if_there(char *path)
{
    char *found = path ? realpath(path, NULL) : NULL;
    free(path);
    return found;
}

/* The real path of the folder's last library of such a name: StarPU 1.4 also answers to the names of 1.3. */
static char *find_library(const char *folder, const char *pattern)
{
    char last[NAME_MAX + 1] = "";
    DIR *directory = folder ? opendir(folder) : NULL;
    if (!directory)
        return NULL;
    for (struct dirent *entry; (entry = readdir(directory));)
        if (matches(pattern, entry->d_name) && strcmp(entry->d_name, last) > 0)
            snprintf(last, sizeof last, "%s", entry->d_name);
    closedir(directory);
    return *last ? if_there(sp_text_format("%s/%s", folder, last)) : NULL;
}

static bool is_binary(const char *path)
{
    struct stat found;
    char magic[SELFMAG];
    int file = stat(path, &found) == 0 && S_ISREG(found.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    bool is_elf = file >= 0 && read(file, magic, SELFMAG) == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
    if (file >= 0)
        close(file);
    return is_elf;
}

/* Looks as execvp does. The links are resolved, since the loader takes $ORIGIN from the real file. */
static bool find_program(char *path, const char *name)
{
    if (strchr(name, '/'))
        return access(name, X_OK) == 0 && realpath(name, path);
    for (const char *folder = getenv("PATH"), *end; folder; folder = *end ? end + 1 : NULL) {
        end = strchrnul(folder, ':');
        char *candidate =
            sp_text_format("%.*s%s%s", (int)(end - folder), folder, end > folder ? "/" : "", name);
        struct stat found;
        bool is_there = candidate && stat(candidate, &found) == 0 && S_ISREG(found.st_mode) &&
                        access(candidate, X_OK) == 0 && realpath(candidate, path);
        free(candidate);
        if (is_there)
            return true;
    }
    return false;
}

/* 2 for an MPI's C library, 1 for what may be one, as Cray's libmpi_gnu is, or only its Fortran binding. */
static int likeness_to_mpi(const char *name)
{
    if (matches("libmpi.so*", name) || matches("libmpich.so*", name))
        return 2;
    return matches("libmpi_*", name) || matches("libmpich_*", name);
}

static void note_library(struct sp_target *target, const char *name, const char *path)
{
    if (matches(STARPU_LIBRARY, name) && !*target->starpu &&
        !(realpath(path, target->starpu) && matches(STARPU_LIBRARY, basename(target->starpu))))
        *target->starpu = '\0';
    target->uses_starpu_mpi |= matches("libstarpumpi-*", name);
    if (likeness_to_mpi(name) > likeness_to_mpi(target->mpi_name)) {
        snprintf(target->mpi_name, sizeof target->mpi_name, "%s", name);
        snprintf(target->mpi, sizeof target->mpi, "%s", path);
    }
}

/* A line is "NAME => PATH (ADDRESS)", "NAME => not found", or "PATH (ADDRESS)". */
static void read_libraries(struct sp_target *target, const char *file)
{
    static const char arrow[] = " => ";
    char *list = sp_helper_output((const char *const[]){"ldd", file, NULL}, false);
    for (char *rest = list, *line; (line = strsep(&rest, "\n"));) {
        line += strspn(line, "\t ");
        char *address = strrchr(line, '('), *path = strstr(line, arrow);
        if (address && address > line)
            address[-1] = '\0';
        if (path)
            *path = '\0';
        note_library(target, basename(line), !address ? "" : path ? path + strlen(arrow) : line);
    }
    free(list);
}

static bool examine(struct sp_target *target, const char *path)
{
    *target = (struct sp_target){0};
    if (!is_binary(path))
        return false;
    if (!matches(STARPU_LIBRARY, basename(path))) {
        read_libraries(target, path);
        return *target->starpu;
    }
    snprintf(target->starpu, sizeof target->starpu, "%s", path);
    char *starpu_mpi = sp_target_starpu_mpi(target);
    target->uses_starpu_mpi = starpu_mpi;
    if (starpu_mpi)
        read_libraries(target, starpu_mpi);
    free(starpu_mpi);
    return true;
}

bool sp_target_of_file(struct sp_target *target, const char *name)
{
    char path[PATH_MAX];
    return examine(target, realpath(name, path) || find_program(path, name) ? path : "");
}

bool sp_target_of_command(struct sp_target *target, char *const *words)
{
    char path[PATH_MAX];
    for (int programs = 0; *words && programs < MOST_PROGRAMS; words++) {
        if (**words == '-' || !find_program(path, *words))
            continue;
        if (examine(target, path))
            return true;
        programs++;
    }
    *target = (struct sp_target){0};
    return false;
}

/* Takes over the folder's name, which may be NULL. */
static bool examine_folder(struct sp_target *target, char *folder)
{
    char *path = find_library(folder, STARPU_LIBRARY);
    bool found = path && examine(target, path);
    free(path);
    free(folder);
    return found;
}

bool sp_target_of_prefix(struct sp_target *target, const char *prefix)
{
    struct utsname system;
    uname(&system);
    return examine_folder(target, sp_text_format("%s/lib", prefix)) ||
           examine_folder(target, sp_text_format("%s/lib64", prefix)) ||
           examine_folder(target, sp_text_format("%s/lib/%s-linux-gnu", prefix, system.machine));
}

static char *folder_of_module(const char *module)
{
    return sp_helper_output((const char *const[]){"pkg-config", "--variable=libdir", module, NULL}, false);
}

bool sp_target_of_pkg_config(struct sp_target *target)
{
    return examine_folder(target, folder_of_module("starpu-1.4")) ||
           examine_folder(target, folder_of_module("starpu-1.3"));
}

char *sp_target_starpu_mpi(const struct sp_target *target)
{
    const char *name = basename(target->starpu), *series = name + strlen("libstarpu");
    char *folder = strndup(target->starpu, (size_t)(name - target->starpu));
    char *pattern =
        sp_text_format("libstarpumpi%.*s.so.*[0-9]", (int)(strstr(series, ".so") - series), series);
    char *path = pattern ? find_library(folder, pattern) : NULL;
    free(pattern);
    free(folder);
    return path;
}

char *sp_target_command(const struct sp_target *target, const char *name)
{
    int folder = (int)(basename(target->starpu) - target->starpu);
    char *path = if_there(sp_text_format("%.*s../bin/%s", folder, target->starpu, name));
    return path ? path : if_there(sp_text_format("%.*s../../bin/%s", folder, target->starpu, name));
}

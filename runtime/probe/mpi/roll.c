/*
 * Each rank leaves a mark in a folder before MPI_Init, which returns once all have entered it. The first to
 * count the marks writes the verdict as a symbolic link, which appears whole and only once, also over NFS.
 */
#include "probe/mpi/roll.h"

#include "core/base/text.h"
#include "core/store/launcher.h"
#include "probe/mpi/real.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static enum sp_roll presumed;
static bool is_local;
static char *folder, *mark, *verdict;

static bool variable_is(const char *name, const char *value)
{
    const char *found = getenv(name);
    return found && value && strcmp(found, value) == 0;
}

/* On one machine. Open MPI has a folder for the job, which it removes; MPICH has none. */
static char *local_folder(const struct sp_launch *launch)
{
    const char *scratch = getenv("PMIX_SERVER_TMPDIR"), *temporary = getenv("TMPDIR");
    if (scratch && variable_is("OMPI_COMM_WORLD_LOCAL_SIZE", getenv("OMPI_COMM_WORLD_SIZE")))
        return sp_text_format("%s/starprof-%s", scratch, launch->job.key);
    if (launch->is_distinct && variable_is("MPI_LOCALNRANKS", getenv("PMI_SIZE")))
        return sp_text_format("%s/starprof-%u-%s", temporary && *temporary ? temporary : P_tmpdir, getuid(),
                              launch->job.key);
    return NULL;
}

/* Every rank must choose alike, so only what is the same on all of them counts. */
static void choose_folder(const struct sp_launch *launch)
{
    folder = local_folder(launch);
    is_local = folder;
    if (folder)
        return;
    bool linked = sp_mpi_is_linked();
    if (variable_is("OMPI_NUM_APP_CTX", "1") && (linked || variable_is("OMPI_COMMAND", "starprof"))) {
        presumed = SP_ROLL_ALL;
    } else if (!linked) {
        /* The marks of two launches in one folder could give the ranks of one different verdicts, and hang
         * it. */
        const char *run = launch->is_distinct ? sp_mpi.core->open_output() : NULL;
        folder = run ? sp_folder_first_of_job(run, &launch->job) : NULL;
        presumed = SP_ROLL_SOME;
    }
}

void sp_roll_answer(void)
{
    struct sp_launch launch = sp_launch_from_environment();
    if (!launch.launched || folder)
        return;
    choose_folder(&launch);
    if (!folder)
        return;
    presumed = SP_ROLL_SOME;
    verdict = sp_text_format("%s/roll", folder);
    /* A verdict in someone else's folder is not to be believed. */
    struct stat found;
    bool is_ours = !sp_folder_create(folder) && !lstat(folder, &found) && found.st_uid == geteuid();
    mark = verdict && (is_ours || !is_local) ? sp_folder_file(folder, launch.rank, "present") : NULL;
    int file = mark ? open(mark, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    if (file >= 0)
        close(file);
}

static bool write_verdict(int world_size)
{
    sp_numbers ranks = {0};
    bool all = !sp_folder_list_ranks(folder, "present", &ranks) && ranks.count == (size_t)world_size;
    sp_array_free(&ranks);
    return symlink(all ? "all" : "some", verdict) == 0 || errno == EEXIST;
}

enum sp_roll sp_roll_result(int world_size)
{
    if (!mark)
        return presumed;
    char word[8] = "";
    ssize_t length = readlink(verdict, word, sizeof word - 1);
    if (length < 0 && write_verdict(world_size))
        length = readlink(verdict, word, sizeof word - 1);
    unlink(mark);
    return length > 0 && strcmp(word, "all") == 0 ? SP_ROLL_ALL : SP_ROLL_SOME;
}

void sp_roll_clear(void)
{
    if (verdict && unlink(verdict) == 0)
        rmdir(folder); /* if it is empty: a temporary one, or a run that all ranks have left */
}

/*
 * Each rank leaves a mark in a folder before MPI_Init, which as a rule returns once all have entered it. The
 * first to return writes the list of marks as a symbolic link, which appears whole and only once, also over
 * NFS. A rank is listed only if it marked that very folder, and so reads that very list: ranks that come
 * late, or see another folder, are left out and not waited for. The list goes only when no mark is left.
 */
#include "probe/ranks/roll_call.h"

#include "core/base/text.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    LIST_SIZE = 1000 /* some file systems take no longer link */
};

static const char nobody[] = "nobody";

static char *folder, *list_path;
static char *mark; /* NULL unless this rank has left it */
static int marked_rank;
static bool is_in_public_folder;

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool are_equal(const char *name, const char *other_name)
{
    const char *value = variable(name);
    const char *other = variable(other_name);
    return value && other && strcmp(value, other) == 0;
}

/* The place that most ranks are likely to share. StarPU itself writes into the last one. */
static char *choose_folder(const char *key)
{
    const char *job_folder = variable("PMIX_SERVER_TMPDIR");
    if (job_folder && are_equal("OMPI_COMM_WORLD_LOCAL_SIZE", "OMPI_COMM_WORLD_SIZE"))
        return sp_text_format("%s/starprof-%s", job_folder, key);
    is_in_public_folder = are_equal("MPI_LOCALNRANKS", "PMI_SIZE");
    const char *temporary = variable("TMPDIR");
    if (is_in_public_folder)
        return sp_text_format("%s/starprof-%u-%s", temporary ? temporary : P_tmpdir, getuid(), key);
    const char *output = variable("STARPROF_OUTPUT");
    if (output)
        return sp_text_format("%s/starprof-%s", output, key);
    const char *home = variable(variable("STARPU_HOME") ? "STARPU_HOME" : "HOME");
    return home ? sp_text_format("%s/.starpu/starprof-%s", home, key) : NULL;
}

static bool is_another_users(const char *path)
{
    struct stat found;
    return is_in_public_folder && lstat(path, &found) == 0 && found.st_uid != geteuid();
}

static void write_list(const char *text)
{
    (void)!symlink(text, list_path); /* unless another rank has */
}

static bool read_list(char text[LIST_SIZE])
{
    ssize_t length = readlink(list_path, text, LIST_SIZE - 1);
    text[length > 0 && !is_another_users(list_path) ? length : 0] = '\0';
    return length > 0;
}

static bool leave_mark(const char *path)
{
    char text[LIST_SIZE];
    if (sp_folder_create(folder) || is_another_users(folder) || read_list(text))
        return false;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (file >= 0)
        close(file);
    else if (errno == EEXIST) /* from a launch that was killed, or a launcher that numbers ranks wrongly */
        write_list(nobody);
    return file >= 0;
}

void sp_roll_call_answer(const struct sp_launch *launch)
{
    /* The marks of another launch would stand for ranks that never answer. */
    if (!launch->launched || !launch->is_distinct || folder)
        return;
    folder = choose_folder(launch->job.key);
    list_path = folder ? sp_text_format("%s.ranks", folder) : NULL;
    char *path = list_path ? sp_folder_file(folder, launch->rank, "present") : NULL;
    marked_rank = launch->rank;
    if (path && leave_mark(path))
        mark = path;
    else
        free(path);
}

/* As "0-3 5-5 ". False if they are too scattered for that. */
static bool format_ranges(const sp_numbers *ranks, char text[LIST_SIZE])
{
    size_t length = 0;
    size_t first = 0;
    for (int count = 0; first < ranks->count && count < SP_MOST_RANK_RANGES && length < LIST_SIZE; count++) {
        size_t last = first;
        while (last + 1 < ranks->count && ranks->items[last + 1] == ranks->items[last] + 1)
            last++;
        length += (size_t)snprintf(text + length, LIST_SIZE - length, "%d-%d ", ranks->items[first],
                                   ranks->items[last]);
        first = last + 1;
    }
    return first == ranks->count && length < LIST_SIZE;
}

static void list_marks(int rank, int world_size)
{
    char text[LIST_SIZE];
    sp_numbers ranks = {0};
    bool is_sound = rank == marked_rank && !sp_folder_list_ranks(folder, "present", &ranks) && ranks.count &&
                    ranks.items[ranks.count - 1] < world_size && format_ranges(&ranks, text);
    write_list(is_sound ? text : nobody);
    sp_array_free(&ranks);
}

static struct sp_present_ranks parse_ranges(char *text, int rank)
{
    struct sp_present_ranks present = {0};
    bool has_rank = false;
    while (*text >= '0' && *text <= '9' && present.range_count < SP_MOST_RANK_RANGES) {
        int *range = present.ranges[present.range_count++];
        range[0] = (int)strtol(text, &text, 10);
        range[1] = (int)-strtol(text, &text, 10);
        range[2] = 1;
        text += *text == ' ';
        present.count += range[1] - range[0] + 1;
        has_rank |= range[0] <= rank && rank <= range[1];
    }
    return has_rank ? present : (struct sp_present_ranks){0};
}

/* Reading the list takes neither memory nor a descriptor: the listed ranks count on this one. */
struct sp_present_ranks sp_roll_call_close(int rank, int world_size)
{
    char text[LIST_SIZE] = "";
    if (mark) {
        if (!read_list(text)) {
            list_marks(rank, world_size);
            read_list(text);
        }
        if (unlink(mark) == 0 && rmdir(folder) == 0)
            unlink(list_path);
    }
    free(mark);
    mark = NULL;
    return parse_ranges(text, rank);
}

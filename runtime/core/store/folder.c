#include "core/store/folder.h"

#include "core/base/text.h"
#include "core/store/profile_json.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* Nine digits: a number always fits an int. */
enum {
    MAX_NUMBER = 999999999
};

char *sp_folder_file(const char *folder, int rank, const char *extension)
{
    return sp_text_format("%s/rank-%d.%s", folder, rank, extension);
}

char *sp_folder_of_run(const char *directory, int number)
{
    return sp_text_format("%s/run-%d", directory, number);
}

/* The number in a name like PREFIX12SUFFIX, or -1. */
static int number_in(const char *name, const char *prefix, const char *suffix)
{
    if (strncmp(name, prefix, strlen(prefix)) != 0)
        return -1;
    const char *digits = name + strlen(prefix);
    size_t length = strspn(digits, "0123456789");
    if (!length || length > 9 || (length > 1 && *digits == '0') || strcmp(digits + length, suffix) != 0)
        return -1;
    return (int)strtol(digits, NULL, 10);
}

int sp_folder_number(const char *folder)
{
    const char *slash = strrchr(folder, '/');
    return number_in(slash ? slash + 1 : folder, "run-", "");
}

static int compare_numbers(const void *left, const void *right)
{
    return SP_COMPARE(*(const int *)left, *(const int *)right);
}

static int list(const char *path, const char *prefix, const char *suffix, sp_numbers *numbers)
{
    numbers->count = 0;
    DIR *directory = opendir(path);
    if (!directory)
        return -errno;
    int status = 0;
    for (struct dirent *entry; !status && (entry = readdir(directory));) {
        int number = number_in(entry->d_name, prefix, suffix);
        if (number >= 0 && !(status = sp_array_reserve(numbers, numbers->count + 1)))
            numbers->items[numbers->count++] = number;
    }
    closedir(directory);
    sp_array_sort(numbers, compare_numbers);
    return status;
}

int sp_folder_list_runs(const char *directory, sp_numbers *numbers)
{
    return list(directory, "run-", "", numbers);
}

int sp_folder_list_sweeps(const char *directory, sp_numbers *numbers)
{
    return list(directory, "sweep-", "", numbers);
}

int sp_folder_list_ranks(const char *folder, const char *extension, sp_numbers *ranks)
{
    char suffix[16];
    snprintf(suffix, sizeof suffix, ".%s", extension);
    return list(folder, "rank-", suffix, ranks);
}

int sp_folder_create(const char *path)
{
    char *copy = sp_text_format("%s/", path);
    int status = copy ? 0 : -ENOMEM;
    for (char *slash = copy; !status && (slash = strchr(slash + 1, '/'));) {
        struct stat found;
        *slash = '\0';
        if (mkdir(copy, 0777) != 0)
            status = errno == EEXIST ? -ENOTDIR : -errno;
        if (status && stat(copy, &found) == 0 && S_ISDIR(found.st_mode))
            status = 0;
        *slash = '/';
    }
    free(copy);
    return status;
}

struct sp_job sp_job_from_text(const char *text)
{
    struct sp_job job = {.is_shared = true};
    snprintf(job.key, sizeof job.key, "%016" PRIx64, sp_names_hash(text));
    return job;
}

struct sp_job sp_job_unique(void)
{
    char host[256] = "", text[sizeof host + 64];
    gethostname(host, sizeof host - 1);
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    snprintf(text, sizeof text, "%s %d %lld.%09ld", host, getpid(), (long long)now.tv_sec, now.tv_nsec);
    struct sp_job job = sp_job_from_text(text);
    job.is_shared = false;
    return job;
}

/* Frees the path. */
static struct sp_job read_key(char *path)
{
    FILE *file = path ? fopen(path, "re") : NULL;
    struct sp_job found = {0};
    if (file && !fgets(found.key, sizeof found.key, file))
        *found.key = '\0';
    if (file)
        fclose(file);
    free(path);
    return found;
}

struct sp_job sp_folder_job(const char *folder)
{
    return read_key(sp_text_format("%s/job", folder));
}

static int write_key(const char *path, const struct sp_job *job)
{
    FILE *file = fopen(path, "wxe");
    if (!file)
        return -errno;
    fprintf(file, "%s\n", job->key);
    return fclose(file) ? -errno : 0;
}

/* Starts the run folder for the job, unless someone else does first: renaming replaces no folder in use. */
static int start_run(const char *folder, const struct sp_job *job)
{
    char *draft = sp_text_format("%s.%s", folder, sp_job_unique().key);
    char *key_path = draft ? sp_text_format("%s/job", draft) : NULL;
    int status = !key_path ? -ENOMEM : mkdir(draft, 0777) ? -errno : write_key(key_path, job);
    if (!status && rename(draft, folder) != 0)
        status = -errno;
    if (status && key_path) {
        unlink(key_path);
        rmdir(draft);
    }
    free(key_path);
    free(draft);
    return status && access(folder, F_OK) != 0 ? status : 0;
}

static int remove_file(const char *folder, int rank, const char *extension)
{
    char *path = sp_folder_file(folder, rank, extension);
    int status = !path ? -ENOMEM : unlink(path) ? -errno : 0;
    free(path);
    return status;
}

void sp_folder_offer(const char *folder, int rank)
{
    char *path = sp_folder_file(folder, rank, "idle");
    struct sp_job program = sp_job_from_text(program_invocation_name);
    if (path)
        write_key(path, &program);
    free(path);
}

int sp_folder_withdraw(const char *folder, int rank)
{
    return remove_file(folder, rank, "idle");
}

/* Only one process can remove the offer. Gives -EEXIST if the place is not to be had. */
static int take_offered_place(const char *folder, int rank, const char *path)
{
    struct sp_job program = sp_job_from_text(program_invocation_name);
    if (strcmp(read_key(sp_folder_file(folder, rank, "idle")).key, program.key) == 0 ||
        sp_folder_withdraw(folder, rank))
        return -EEXIST;
    remove_file(folder, rank, "trace");
    remove_file(folder, rank, "samples");
    return truncate(path, 0) ? -errno : 0;
}

/* Gives -EEXIST if the folder has this rank already. */
static int join_run(const char *folder, int rank)
{
    char *path = sp_folder_file(folder, rank, "json");
    if (!path)
        return -ENOMEM;
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int status = file < 0 ? -errno : close(file);
    if (status == -EEXIST)
        status = take_offered_place(folder, rank, path);
    free(path);
    return status;
}

struct search {
    const char *directory;
    const struct sp_job *job;
    int rank;
    int own_runs; /* met so far. Unlike a number, this is the same in folders that nodes do not share. */
    struct sp_claim *claim;
};

/* Gives -EEXIST if the run is another job's or has this rank, and -ENOENT if there is none and it may not
 * start. */
static int try_run(struct search *search, int number, bool may_start)
{
    char *folder = sp_folder_of_run(search->directory, number);
    if (!folder)
        return -ENOMEM;
    int status = 0;
    if (access(folder, F_OK) != 0)
        status = may_start ? start_run(folder, search->job) : -ENOENT;
    if (!status && strcmp(sp_folder_job(folder).key, search->job->key) != 0)
        status = -EEXIST;
    if (!status) {
        search->own_runs++;
        status = join_run(folder, search->rank);
    }
    if (status) {
        free(folder);
        return status;
    }
    search->claim->folder = folder;
    snprintf(search->claim->run, sizeof search->claim->run, "%s-%d", search->job->key, search->own_runs);
    return 0;
}

static int last_run(const char *directory, int *last)
{
    sp_numbers runs = {0};
    int status = sp_folder_list_runs(directory, &runs);
    *last = runs.count ? runs.items[runs.count - 1] : 0;
    sp_array_free(&runs);
    return status;
}

/* -1 if there is no such link. */
static int number_in_link(const char *path)
{
    char text[16] = "";
    return readlink(path, text, sizeof text - 1) > 0 ? number_in(text, "", "") : -1;
}

/* A link appears whole and only once, also over NFS. Where there can be none, any run may be the job's. */
static int first_possible_run(const char *directory, const struct sp_job *job)
{
    char *folder = sp_text_format("%s/.jobs", directory);
    char *link = folder ? sp_text_format("%s/%s", folder, job->key) : NULL;
    int first = link ? number_in_link(link) : 0;
    int last;
    if (link && first < 0 && !last_run(directory, &last)) {
        char text[16];
        snprintf(text, sizeof text, "%d", last + 1);
        mkdir(folder, 0777);
        first = symlink(text, link) == 0 ? last + 1 : number_in_link(link);
    }
    free(link);
    free(folder);
    return first > 0 ? first : 0;
}

/* Tries the runs from that number up to `last`, between which users may have removed some. */
static int try_listed_runs(struct search *search, int first, int last)
{
    sp_numbers runs = {0};
    int status = sp_folder_list_runs(search->directory, &runs);
    if (!status)
        status = -EEXIST;
    for (size_t i = 0; status == -EEXIST && i < runs.count && runs.items[i] <= last; i++) {
        if (runs.items[i] >= first)
            status = try_run(search, runs.items[i], false);
        if (status == -ENOENT)
            status = -EEXIST;
    }
    sp_array_free(&runs);
    return status;
}

static int claim_under(struct search *search)
{
    int next = search->job->is_shared ? first_possible_run(search->directory, search->job) : 0;
    int status = -ENOENT;
    while (next && next <= MAX_NUMBER && (status = try_run(search, next, false)) == -EEXIST)
        next++;
    if (status != -ENOENT)
        return status;

    /* A listing may miss a folder that appears meanwhile, but a second one has all up to the first's last. */
    int last;
    status = last_run(search->directory, &last);
    if (status)
        return status;
    status = search->job->is_shared && last >= next ? try_listed_runs(search, next, last) : -EEXIST;
    /* The bound ends the search where no folder can be read back, as when descriptors have run out. */
    next = next > last ? next : last + 1;
    for (int number = next; status == -EEXIST && number <= MAX_NUMBER && number - next < 10000; number++)
        status = try_run(search, number, true);
    return status;
}

int sp_folder_claim(const char *directory, const struct sp_job *job, int rank, struct sp_claim *claim)
{
    int status = sp_folder_create(directory);
    if (status)
        return status;
    char *absolute = realpath(directory, NULL);
    status = absolute ? claim_under(&(struct search){absolute, job, rank, 0, claim}) : -errno;
    free(absolute);
    return status;
}

static int write_profile(const char *path, const struct sp_profile *profile)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return -errno;
    int status = sp_profile_write(file, profile);
    if (fclose(file) != 0 && !status)
        status = -errno;
    return status;
}

int sp_folder_save(const char *folder, int rank, const struct sp_profile *profile)
{
    char *path = sp_folder_file(folder, rank, "json"), *draft = sp_folder_file(folder, rank, "json.part");
    int status = path && draft ? write_profile(draft, profile) : -ENOMEM;
    if (!status && rename(draft, path) != 0)
        status = -errno;
    if (status && draft)
        unlink(draft);
    free(draft);
    free(path);
    return status;
}

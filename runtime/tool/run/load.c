#include "tool/run/load.h"

#include "core/base/text.h"
#include "core/store/folder.h"
#include "core/store/live.h"
#include "core/store/profile_json.h"

#include <libgen.h>
#include <string.h>
#include <sys/stat.h>

enum {
    MAX_NAMED_DAMAGE = 20
};

static int lack_memory(const char *path, struct sp_error *error)
{
    return sp_fail(error, -ENOMEM, "there is not enough memory to read %s", path);
}

static bool has_ranks(const char *folder)
{
    sp_numbers ranks = {0};
    bool any = !sp_folder_list_ranks(folder, "json", &ranks) && ranks.count;
    any = any || (!sp_folder_list_ranks(folder, "trace", &ranks) && ranks.count);
    sp_array_free(&ranks);
    return any;
}

static int find_from_file(const char *path, char **folder, struct sp_error *error)
{
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char *copy = strdup(path);
    *folder = copy ? strdup(dirname(copy)) : NULL;
    free(copy);
    if (*folder && strncmp(name, "rank-", 5) == 0 && has_ranks(*folder))
        return 0;
    if (strstr(name, ".rec") || strstr(name, "prof_file"))
        return sp_fail(error, -EINVAL,
                       "%s is not a stored run; store it first with: starprof import %s -o DIR", path, path);
    return sp_fail(error, -EINVAL,
                   "%s is a file, not a stored run; give the folder that the run was stored in", path);
}

static int find_newest(const char *path, char **folder, size_t *run_count, struct sp_error *error)
{
    sp_numbers runs = {0};
    int status = sp_folder_list_runs(path, &runs);
    if (status) {
        sp_error_set(error, "cannot open %s: %s", path, strerror(-status));
    } else if (runs.count) {
        char *directory = strdup(path);
        for (size_t end = strlen(path); directory && end > 1 && directory[end - 1] == '/';)
            directory[--end] = '\0';
        *folder = directory ? sp_folder_of_run(directory, runs.items[runs.count - 1]) : NULL;
        *run_count = runs.count;
        free(directory);
    } else {
        status = sp_fail(error, -ENOENT,
                         "%s holds no stored run; store one with \"starprof run -o DIR -- PROGRAM\", or with "
                         "STARPROF_OUTPUT=DIR STARPU_PROFILING=1",
                         path);
    }
    sp_array_free(&runs);
    return status;
}

int sp_run_find(struct sp_run *run, const char *path, struct sp_error *error)
{
    struct stat found;
    int status = 0;
    *run = (struct sp_run){.run_count = 1};
    if (stat(path, &found) == 0 && !S_ISDIR(found.st_mode))
        status = find_from_file(path, &run->folder, error);
    else if (has_ranks(path))
        run->folder = strdup(path);
    else
        status = find_newest(path, &run->folder, &run->run_count, error);
    return !status && !run->folder ? lack_memory(path, error) : status;
}

static int read_rank(const char *path, int rank, struct sp_profile *profile, struct sp_error *error)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return sp_fail(error, -EIO, "cannot open %s: %s", path, strerror(errno));
    int status = sp_profile_read(file, path, profile, error);
    fclose(file);
    if (!status && (profile->ranks.count != 1 || profile->ranks.items[0].rank != rank))
        return sp_fail(error, -EINVAL, "%s does not hold rank %d alone; give it back its own name", path,
                       rank);
    return status;
}

int sp_run_add_rank(const char *folder, int rank, struct sp_profile *profile, struct sp_error *error)
{
    struct sp_profile part = {0};
    char *path = sp_folder_file(folder, rank, "json");
    int status = path ? read_rank(path, rank, &part, error) : -ENOMEM;
    if (!status)
        status = sp_live_update(folder, &part);
    if (!status && profile->run && part.run && strcmp(profile->run, part.run) != 0)
        status = sp_fail(error, -EXDEV, "%s is from another run than rank %d beside it; move it away", path,
                         profile->ranks.items[0].rank);
    if (!status)
        status = sp_profile_merge(profile, &part);
    if (status == -ENOMEM)
        lack_memory(folder, error);
    sp_profile_free(&part);
    free(path);
    return status;
}

static bool is_chosen(const sp_rank_choice *choice, int rank)
{
    SP_EACH (range, *choice)
        if (range->least <= rank && rank <= range->most)
            return true;
    return !choice->count;
}

static void count_left_out(struct sp_profile *profile, const sp_rank_choice *choice)
{
    for (int rank = 0; choice->count && rank < profile->world_size; rank++)
        profile->ranks_left_out += !is_chosen(choice, rank);
}

/* Passes over damaged files, and leaves the last one's cause in the error. */
static int load_profiles(struct sp_run *run, const sp_rank_choice *choice, struct sp_error *error)
{
    sp_numbers ranks = {0};
    int status = sp_folder_list_ranks(run->folder, "json", &ranks), damaged = 0;
    if (status)
        sp_error_set(error, "cannot open %s: %s", run->folder, strerror(-status));
    else if (choice->count && ranks.count)
        sp_error_set(error, "%s has none of those ranks: its ranks go from %d to %d", run->folder,
                     ranks.items[0], ranks.items[ranks.count - 1]);
    else
        sp_error_set(error, "%s holds no rank-N.json; give the folder of another run", run->folder);
    for (size_t i = 0; !status && i < ranks.count; i++) {
        if (is_chosen(choice, ranks.items[i]))
            status = sp_run_add_rank(run->folder, ranks.items[i], &run->profile, error);
        if (status == -EINVAL || status == -EIO) {
            if (damaged++ < MAX_NAMED_DAMAGE)
                sp_profile_add_note(&run->profile, "%s.", error->text);
            status = 0;
        }
    }
    sp_array_free(&ranks);
    count_left_out(&run->profile, choice);
    return status;
}

/* Copying a run over another of the same number leaves the files that the new one lacks. */
static int refuse_strays(const struct sp_profile *profile, const struct sp_trace_file *files, size_t count,
                         struct sp_error *error)
{
    for (size_t i = 0; i < count; i++) {
        const struct sp_rank *rank = sp_profile_find_rank(profile, files[i].rank);
        if (rank && !rank->traced)
            return sp_fail(error, -EXDEV, "%s is from another run, as this one was not traced; move it away",
                           files[i].path);
    }
    return 0;
}

int sp_run_list_files(const char *folder, const char *extension, sp_trace_files *files)
{
    sp_numbers ranks = {0};
    int status = sp_folder_list_ranks(folder, extension, &ranks);
    if (!status)
        status = sp_array_extend(files, ranks.count);
    for (size_t i = 0; !status && i < files->count; i++) {
        files->items[i].rank = ranks.items[i];
        files->items[i].path = sp_folder_file(folder, ranks.items[i], extension);
        status = files->items[i].path ? 0 : -ENOMEM;
    }
    sp_array_free(&ranks);
    return status;
}

void sp_run_free_files(sp_trace_files *files)
{
    SP_EACH (file, *files)
        free((char *)file->path);
    sp_array_free(files);
}

static void keep_chosen(sp_trace_files *files, const sp_rank_choice *choice)
{
    size_t kept = 0;
    SP_EACH (file, *files) {
        if (is_chosen(choice, file->rank))
            files->items[kept++] = *file;
        else
            free((char *)file->path);
    }
    files->count = kept;
}

/* Gives 0 also if there is no trace. */
static int load_traces(struct sp_run *run, enum sp_trace_need need, const sp_rank_choice *choice,
                       struct sp_error *error)
{
    sp_trace_files files = {0};
    int status = sp_run_list_files(run->folder, "trace", &files);
    keep_chosen(&files, choice);
    if (status) {
        sp_error_set(error, "cannot list the traces in %s: %s", run->folder, strerror(-status));
    } else if (files.count) {
        status = refuse_strays(&run->profile, files.items, files.count, error);
        if (!status)
            status =
                sp_large_trace_open(&run->large, &run->trace, &run->profile, files.items, files.count, error);
        if (!status && !sp_run_is_large(run) && need != SP_TRACE_IF_LARGE)
            status = sp_trace_load(&run->trace, &run->profile, files.items, files.count, error);
        run->traced = !status;
    }
    sp_run_free_files(&files);
    return status;
}

static bool is_complete(const struct sp_profile *profile)
{
    bool complete = profile->ranks.count && !sp_lacks_ranks(profile);
    SP_EACH (rank, profile->ranks)
        complete &= rank->complete;
    return complete;
}

/* Unless the trace is required, the figures are still worth a report without it. */
static int add_trace(struct sp_run *run, enum sp_trace_need need, const sp_rank_choice *choice,
                     struct sp_error *error)
{
    struct sp_error cause;
    int status = load_traces(run, need, choice, &cause);
    if (status == -ENOTSUP || status == -EXDEV || (status && need == SP_TRACE_REQUIRED)) {
        *error = cause;
        return status;
    }
    bool was_traced = false;
    SP_EACH (rank, run->profile.ranks) {
        was_traced |= rank->traced;
        rank->complete &= !status || status == -ENOMEM || status == -ECANCELED;
    }
    if (run->traced || !run->profile.ranks.count)
        return 0;
    if (need == SP_TRACE_REQUIRED)
        return sp_fail(error, -ENOENT, "%s has no trace%s; record one with: starprof run --trace -- PROGRAM",
                       run->folder, was_traced ? " (its rank-N.trace files are missing)" : "");
    if (status)
        sp_profile_add_note(&run->profile, "The trace is left out: %s.", cause.text);
    else if (was_traced)
        sp_profile_add_note(&run->profile, "The run was traced, but %s has no rank-N.trace.", run->folder);
    return 0;
}

int sp_run_load(struct sp_run *run, const char *path, enum sp_trace_need need, struct sp_error *error)
{
    return sp_run_load_ranks(run, path, need, &(sp_rank_choice){0}, error);
}

int sp_run_load_ranks(struct sp_run *run, const char *path, enum sp_trace_need need,
                      const sp_rank_choice *choice, struct sp_error *error)
{
    int status = sp_run_find(run, path, error);
    if (!status)
        status = load_profiles(run, choice, error);
    bool has_figures = run->profile.ranks.count;
    if (!status && (need != SP_TRACE_IF_INCOMPLETE || !is_complete(&run->profile)))
        status = add_trace(run, need, choice, error);
    if (status)
        return status;
    if (!has_figures && !sp_run_is_large(run) && !run->trace.tasks.count && !run->trace.spans.count)
        return -EINVAL;
    sp_note_missing_ranks(&run->profile);
    run->trace.complete &= is_complete(&run->profile);
    return run->profile.failed ? lack_memory(run->folder, error) : 0;
}

bool sp_run_is_complete(const struct sp_run *run)
{
    return is_complete(&run->profile);
}

uint64_t sp_run_size(const char *folder, const char *extension)
{
    sp_trace_files files = {0};
    uint64_t size = 0;
    sp_run_list_files(folder, extension, &files);
    SP_EACH (file, files) {
        struct stat found;
        if (file->path && stat(file->path, &found) == 0)
            size += (uint64_t)found.st_size;
    }
    sp_run_free_files(&files);
    return size;
}

void sp_run_free(struct sp_run *run)
{
    free(run->folder);
    sp_trace_free(&run->trace);
    sp_large_trace_free(&run->large);
    sp_profile_free(&run->profile);
    *run = (struct sp_run){0};
}

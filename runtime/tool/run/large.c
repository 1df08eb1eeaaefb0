#include "tool/run/large.h"

#include "core/base/text.h"
#include "tool/model/parallel.h"
#include "tool/store/cache.h"

#include <string.h>
#include <sys/stat.h>

struct opening {
    struct sp_indexed_file file;
    bool is_cached;
    int status;
    struct sp_error *error; /* only if it failed */
};

char *sp_path_beside(const struct sp_indexed_file *file, const char *extension)
{
    return sp_text_format("%.*s%s", (int)(strlen(file->path) - strlen("trace")), file->path, extension);
}

static int index_file(void *context, size_t job, void *error)
{
    struct opening *opening = (struct opening *)context + job;
    struct sp_indexed_file *file = &opening->file;
    char *cache = sp_path_beside(file, "index");
    if (!cache)
        return -ENOMEM;
    file->stamp = sp_cache_stamp(file->path, 0);
    opening->is_cached = sp_index_read(&file->index, cache, file->stamp);
    free(cache);
    opening->status = opening->is_cached ? 0 : sp_index_build(&file->index, file->path, error);
    if (opening->status && (opening->error = malloc(sizeof *opening->error)))
        *opening->error = *(struct sp_error *)error;
    return opening->status && !opening->error ? -ENOMEM : 0;
}

static int cache_index(void *context, size_t job, void *state)
{
    (void)state;
    const struct opening *opening = (const struct opening *)context + job;
    char *cache = opening->status || opening->is_cached ? NULL : sp_path_beside(&opening->file, "index");
    if (cache)
        sp_index_write(&opening->file.index, cache, opening->file.stamp);
    free(cache);
    return 0;
}

/* A rank that is read alone stands for the job's others, so that its own `starprof run` can prepare it. */
static bool exceeds(double amount, const struct sp_profile *profile, size_t count)
{
    return amount * (double)(count + profile->ranks_left_out) / (double)count > (double)sp_most_records();
}

/* A record takes more than a byte, so the size of most files shows that they need no index. */
static bool may_be_large(const struct sp_profile *profile, const struct sp_trace_file *files, size_t count)
{
    double bytes = 0;
    struct stat found;
    for (size_t i = 0; i < count; i++)
        bytes += stat(files[i].path, &found) ? 0 : (double)found.st_size;
    return exceeds(bytes, profile, count);
}

static bool is_large(const struct sp_profile *profile, const struct opening *openings, size_t count)
{
    double records = 0;
    for (size_t i = 0; i < count; i++) {
        if (openings[i].file.index.facts.frame.flags & SP_FRAME_RESOLVED)
            return false;
        records += openings[i].status ? 0 : (double)openings[i].file.index.facts.weight;
    }
    return exceeds(records, profile, count);
}

/* As in sp_trace_load, a file that does not open is passed over. */
static int keep_file(struct sp_large_trace *large, struct sp_profile *profile, struct opening *opening,
                     struct sp_error *error)
{
    struct sp_indexed_file *file = &opening->file;
    if (opening->status == -ENOTSUP || opening->status == -ENOMEM || opening->status == -EFBIG) {
        *error = *opening->error;
        return opening->status;
    }
    if (opening->status) {
        sp_profile_add_note(profile, "%s.", opening->error->text);
        if (sp_profile_find_rank(profile, file->rank))
            sp_profile_rank(profile, file->rank)->complete = false;
        return 0;
    }
    const char *run = file->index.facts.run;
    if (profile->run && *run && strcmp(sp_trace_label_of(profile->run).run, run) != 0)
        return sp_fail(error, -EXDEV, "%s is from another run than the files beside it; move it away",
                       file->path);
    if (!profile->run && *run)
        profile->run = sp_profile_text(profile, run);
    large->files.items[large->files.count++] = *file;
    *file = (struct sp_indexed_file){0};
    return 0;
}

void sp_clip_bursts(sp_bursts *bursts, const struct sp_trace *outline)
{
    struct sp_extent measured = SP_NO_EXTENT;
    SP_EACH (window, outline->windows)
        sp_extent_widen(&measured, window->begin, window->end);
    size_t kept = 0;
    SP_EACH (burst, *bursts) {
        if (burst->end < measured.least || burst->start > measured.most)
            continue;
        burst->start = sp_clamp(burst->start, measured.least, INT64_MAX);
        burst->begin = sp_clamp(burst->begin, measured.least, burst->start);
        burst->end = sp_clamp(burst->end, burst->start, measured.most);
        bursts->items[kept++] = *burst;
    }
    bursts->count = kept;
}

static int load_outline(struct sp_large_trace *large, struct sp_trace *outline, struct sp_profile *profile,
                        struct opening *openings, size_t count, struct sp_error *error)
{
    sp_run_jobs(&(struct sp_jobs){
        .count = count, .threads = sp_usable_threads(), .context = openings, .work = cache_index});
    int status = sp_array_reserve(&large->files, count);
    for (size_t i = 0; !status && i < count; i++)
        status = keep_file(large, profile, &openings[i], error);
    if (!status)
        status =
            sp_load_outline(outline, &large->stale, profile, large->files.items, large->files.count, error);
    if (!status)
        status = sp_gather_bursts(&large->bursts, large->files.items, large->files.count);
    if (!status)
        sp_clip_bursts(&large->bursts, outline);
    return status;
}

int sp_large_trace_open(struct sp_large_trace *large, struct sp_trace *outline, struct sp_profile *profile,
                        const struct sp_trace_file *files, size_t count, struct sp_error *error)
{
    if (!may_be_large(profile, files, count))
        return 0;
    struct opening *openings = calloc(count, sizeof *openings);
    int status = openings ? 0 : -ENOMEM;
    for (size_t i = 0; !status && i < count; i++) {
        openings[i].file = (struct sp_indexed_file){.rank = files[i].rank, .path = strdup(files[i].path)};
        status = openings[i].file.path ? 0 : -ENOMEM;
    }
    if (!status)
        status = sp_run_jobs(&(struct sp_jobs){.count = count,
                                               .threads = sp_usable_threads(),
                                               .state_size = sizeof(struct sp_error),
                                               .context = openings,
                                               .work = index_file});
    if (!status && is_large(profile, openings, count))
        status = load_outline(large, outline, profile, openings, count, error);
    if (status == -ENOMEM || status == -ECANCELED)
        sp_error_set(error, "cannot index %s: %s", files->path, strerror(-status));
    if (status)
        sp_large_trace_free(large);
    for (size_t i = 0; openings && i < count; i++) {
        free(openings[i].file.path);
        sp_index_free(&openings[i].file.index);
        free(openings[i].error);
    }
    free(openings);
    return status;
}

void sp_large_trace_free(struct sp_large_trace *large)
{
    SP_EACH (file, large->files) {
        free(file->path);
        sp_index_free(&file->index);
    }
    sp_array_free(&large->files);
    sp_array_free(&large->bursts);
    sp_map_free(&large->stale);
}

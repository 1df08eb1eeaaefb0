/*
 * A rank's summary: its slices, measured. It cuts at its own stages, which its node can know alone, and at
 * the run's. So after each node has stored its summary, only a few slices with no task are left to measure.
 */
#include "tool/analysis/slices/steps.h"
#include "tool/analysis/sort.h"
#include "tool/model/parallel.h"

#include <math.h>
#include <string.h>

struct summariser {
    struct sp_rank_summary *summary;
    const struct sp_profile *profile;
    struct sp_indexed_file file; /* with the rank's start as the zero of its axis */
    struct sp_path_ends path_ends;
    struct sp_error *error;
    bool has_failed, has_measured;
};

static int compare_instants(const void *left, const void *right)
{
    return SP_COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

static int add_ends(sp_instants *cuts, const struct sp_stages *stages, int64_t shift)
{
    for (size_t i = 0; i < 2 * stages->count; i++) {
        const struct sp_stage *stage = &stages->items[i / 2];
        int64_t *cut = sp_array_push(cuts);
        if (!cut)
            return -ENOMEM;
        *cut = (i % 2 ? stage->end : stage->start - 1) - shift;
    }
    return 0;
}

static int find_own_cuts(sp_instants *cuts, const struct sp_indexed_file *file, const sp_bursts *bursts)
{
    struct sp_stages own;
    int status = sp_stages_of_files(&own, bursts, file, 1);
    for (size_t i = 0; !status && i < own.count; i++)
        status = sp_find_cuts(cuts, file, 1, (struct sp_extent){own.items[i].start, own.items[i].end},
                              sp_slice_records());
    return status ? status : add_ends(cuts, &own, 0);
}

/* What the rank did in one stage. */
struct share {
    int64_t first_start, last_submit, last_end;
};

static struct share share_of(const sp_bursts *bursts, int64_t start, int64_t end)
{
    struct share share = {INT64_MAX, INT64_MIN, INT64_MIN};
    SP_EACH (burst, *bursts)
        if (burst->end >= start && burst->start <= end)
            share = (struct share){sp_earlier(share.first_start, burst->start),
                                   sp_later(share.last_submit, burst->last_submit),
                                   sp_later(share.last_end, burst->end)};
    return share;
}

static int add_slices(struct sp_rank_summary *summary, const sp_instants *cuts, const sp_bursts *bursts,
                      const struct sp_stages *stages)
{
    int64_t shift = summary->file->clock.shift;
    size_t place = 0;
    for (size_t i = 1; i < cuts->count; i++) {
        int64_t after = cuts->items[i - 1], until = cuts->items[i];
        while (place < stages->count && stages->items[place].end - shift < until)
            place++;
        if (after == until || place == stages->count || until < stages->items->start - shift)
            continue;
        struct sp_slice_summary *slice = sp_array_push(&summary->slices);
        if (!slice)
            return -ENOMEM;
        const struct sp_stage *stage = &stages->items[place];
        struct share share = share_of(bursts, stage->start - shift, stage->end - shift);
        slice->stage = until < stage->start - shift ? SP_NONE : (uint32_t)place;
        slice->key =
            (struct sp_slice_key){after, until, sp_clamp(share.last_submit, after, until),
                                  sp_clamp(share.last_end, after, until), share.first_start <= after};
    }
    return 0;
}

static int plan_slices(struct summariser *summariser, const struct sp_trace *outline,
                       const struct sp_stages *stages)
{
    sp_bursts bursts = {0};
    sp_instants cuts = {0};
    int status = sp_gather_bursts(&bursts, &summariser->file, 1);
    sp_clip_bursts(&bursts, outline);
    status = status ? status : find_own_cuts(&cuts, &summariser->file, &bursts);
    status = status ? status : add_ends(&cuts, stages, summariser->summary->file->clock.shift);
    sp_array_sort(&cuts, compare_instants);
    status = status ? status : add_slices(summariser->summary, &cuts, &bursts, stages);
    sp_array_free(&bursts);
    sp_array_free(&cuts);
    return status;
}

/* Both lists are in order of time. */
static void take_cached(struct sp_rank_summary *summary, struct sp_bytes *cache)
{
    size_t next = 0;
    while (cache->taken < cache->all.count && !cache->failed) {
        struct sp_slice_summary cached = {.is_measured = true};
        sp_bytes_take(cache, &cached.key, sizeof cached.key);
        sp_bytes_take(cache, &cached.paths, sizeof cached.paths);
        SP_BYTES_TAKE_ARRAY(cache, &cached.sums.all);
        while (next < summary->slices.count && summary->slices.items[next].key.after < cached.key.after)
            next++;
        if (cache->failed || next == summary->slices.count ||
            memcmp(&summary->slices.items[next].key, &cached.key, sizeof cached.key) != 0) {
            sp_array_free(&cached.sums.all);
            continue;
        }
        cached.stage = summary->slices.items[next].stage;
        summary->slices.items[next++] = cached;
    }
}

static void write_cache(const struct sp_rank_summary *summary, const char *path, uint64_t stamp)
{
    struct sp_bytes cache = {0};
    SP_EACH (slice, summary->slices) {
        sp_bytes_put(&cache, &slice->key, sizeof slice->key);
        sp_bytes_put(&cache, &slice->paths, sizeof slice->paths);
        SP_BYTES_PUT_ARRAY(&cache, &slice->sums.all);
    }
    sp_cache_write(&cache, path, stamp);
    sp_array_free(&cache.all);
}

struct measuring {
    struct sp_profile profile; /* loading adds texts to it */
    struct sp_trace trace;
    struct sp_analysis analysis;
    struct sp_error error;
};

static int measure_slice(void *context, size_t job, void *state)
{
    struct summariser *summariser = context;
    struct measuring *own = state;
    struct sp_slice_summary *slice = &summariser->summary->slices.items[job];
    if (slice->is_measured)
        return 0;
    int status = sp_profile_merge(&own->profile, summariser->profile);
    if (!status)
        status = sp_load_rank_slice(&own->trace, &own->profile, &summariser->file, &slice->key, &own->error);
    status = status ? status : sp_measure(&own->analysis, &own->profile, &own->trace);
    if (!status)
        sp_put_slice_sums(&slice->sums, &own->analysis, &own->profile, &own->trace);
    return status ? status : slice->sums.failed ? -ENOMEM : 0;
}

static int finish_slice(void *context, size_t job, void *state, int status)
{
    struct summariser *summariser = context;
    struct measuring *own = state;
    struct sp_slice_summary *slice = &summariser->summary->slices.items[job];
    if (!status && !slice->is_measured)
        status = sp_continue_paths(&slice->paths, &summariser->path_ends, &own->analysis, &own->trace);
    summariser->has_measured |= !slice->is_measured;
    if (status && !summariser->has_failed)
        *summariser->error = own->error;
    summariser->has_failed |= status != 0;
    sp_analysis_free(&own->analysis);
    sp_trace_free(&own->trace);
    sp_profile_free(&own->profile);
    return status;
}

/* The rank's own profile, with the rows that its trace defines. A rank may have stored no figures. */
static int load_alone(struct summariser *summariser, struct sp_trace *outline, const struct sp_run *run)
{
    struct sp_profile *profile = &summariser->summary->profile;
    struct sp_error ignored;
    if (run->profile.ranks.count == 1 && !run->large.is_narrowed) {
        summariser->profile = &run->profile;
        return 0;
    }
    if (sp_run_add_rank(run->folder, summariser->file.rank, profile, &ignored) == -ENOMEM)
        return -ENOMEM;
    profile->ranks_left_out = (size_t)sp_later(profile->world_size, summariser->file.rank + 1) - 1;
    summariser->profile = profile;
    struct sp_indexed_file file = summariser->file;
    return sp_load_outline(outline, NULL, profile, &file, 1, summariser->error);
}

int sp_summarise(struct sp_rank_summary *summary, const struct sp_run *run, const struct sp_stages *stages,
                 size_t threads, struct sp_error *error)
{
    struct summariser summariser = {.summary = summary, .file = *summary->file, .error = error};
    summariser.file.clock.shift = 0;
    summariser.file.first_number = 0;
    struct sp_trace outline = {0};
    struct sp_bytes cache = {0};
    char *figures = sp_path_beside(summary->file, "json"), *path = sp_path_beside(summary->file, "summary");
    uint64_t drift = (uint64_t)llround(summary->file->clock.drift * 1e15);
    uint64_t stamp = figures ? sp_cache_stamp(figures, summary->file->stamp + drift) : 0;
    int status = figures && path ? load_alone(&summariser, &outline, run) : -ENOMEM;
    if (!status)
        status = plan_slices(&summariser, summary->profile.ranks.count ? &outline : &run->trace, stages);
    /* The paths of a cached slice begin where the run does. */
    if (!status && !run->large.is_narrowed && sp_cache_read(&cache, path, stamp))
        take_cached(summary, &cache);
    sp_array_free(&cache.all);
    if (!status)
        status = sp_run_jobs(&(struct sp_jobs){summary->slices.count, threads, sizeof(struct measuring),
                                               &summariser, measure_slice, finish_slice});
    if (!status && summariser.has_measured && !run->large.is_narrowed)
        write_cache(summary, path, stamp);
    sp_path_ends_free(&summariser.path_ends);
    sp_trace_free(&outline);
    free(figures);
    free(path);
    return status;
}

void sp_rank_summary_free(struct sp_rank_summary *summary)
{
    SP_EACH (slice, summary->slices)
        sp_array_free(&slice->sums.all);
    sp_array_free(&summary->slices);
    sp_profile_free(&summary->profile);
}

void sp_summarise_rank(const char *folder, int rank)
{
    struct sp_run run;
    struct sp_error ignored;
    struct sp_stages stages;
    struct sp_extent only = {rank, rank};
    if (!sp_run_load_ranks(&run, folder, SP_TRACE_IF_LARGE, &(sp_rank_choice){&only, 1, 1}, &ignored) &&
        sp_run_is_large(&run) && !sp_outline_stages(&stages, &run)) {
        struct sp_rank_summary summary = {.file = run.large.files.items};
        sp_summarise(&summary, &run, &stages, sp_usable_threads(), &ignored);
        sp_rank_summary_free(&summary);
    }
    sp_run_free(&run);
}

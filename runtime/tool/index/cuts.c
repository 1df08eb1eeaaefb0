/* What the indexes tell without a frame being read: how dense a run is over time, and where it drains. */
#include "tool/index/part.h"

#include <math.h>

/* At some 300 bytes each, with their analysis. */
#define MOST_RECORDS (1U << 20)

/* Few enough for a processor's cache and for eight threads' memory; many beside a frame's 4,000. */
#define SLICE_RECORDS (1U << 16)

static uint64_t records_or(uint64_t usual)
{
    const char *given = getenv("STARPROF_SLICE");
    long long records = given ? strtoll(given, NULL, 10) : 0;
    return records > 0 ? (uint64_t)records : usual;
}

uint64_t sp_most_records(void)
{
    return records_or(MOST_RECORDS);
}

uint64_t sp_slice_records(void)
{
    return records_or(SLICE_RECORDS);
}

/* A frame's records are taken to end evenly from its first to its last: so many a nanosecond. */
static double density_of(const struct sp_indexed_file *file, const struct sp_indexed_frame *frame,
                         struct sp_extent interval, struct sp_extent *inside)
{
    if (frame->ends.least > frame->ends.most)
        return 0;
    struct sp_extent ends = {sp_rank_instant(&file->clock, frame->ends.least) - 1,
                             sp_rank_instant(&file->clock, frame->ends.most)};
    *inside = (struct sp_extent){sp_clamp(ends.least, interval.least, interval.most),
                                 sp_clamp(ends.most, interval.least, interval.most)};
    return inside->least < inside->most ? frame->weight / (double)(ends.most - ends.least) : 0;
}

double sp_weigh_part(const struct sp_indexed_file *files, size_t count, struct sp_extent interval)
{
    double weight = 0;
    for (size_t i = 0; i < count; i++) {
        SP_EACH (frame, files[i].index.frames) {
            struct sp_extent inside = {0};
            double density = density_of(&files[i], frame, interval, &inside);
            weight += density * (double)(inside.most - inside.least);
        }
    }
    return weight;
}

int64_t sp_nearest_task_end(const struct sp_indexed_file *files, size_t count, struct sp_extent interval,
                            int64_t instant)
{
    int64_t nearest = interval.most;
    for (size_t i = 0; i < count; i++) {
        SP_EACH (frame, files[i].index.frames) {
            struct sp_extent ends = frame->task_ends;
            for (int side = 0; side < 2 && ends.least <= ends.most; side++) {
                int64_t end = sp_rank_instant(&files[i].clock, side ? ends.most : ends.least);
                if (end >= interval.least && end < interval.most &&
                    llabs(end - instant) < llabs(nearest - instant))
                    nearest = end;
            }
        }
    }
    return nearest;
}

struct change {
    int64_t instant;
    double density;
};

static int compare_changes(const void *left, const void *right)
{
    return SP_COMPARE(((const struct change *)left)->instant, ((const struct change *)right)->instant);
}

static int cut_evenly(sp_instants *cuts, const struct change *changes, size_t count, double weight)
{
    long double density = 0;
    double lacking = weight;
    for (size_t i = 0; i + 1 < count; i++) {
        density += changes[i].density;
        int64_t at = changes[i].instant, end = changes[i + 1].instant;
        for (; density * (end - at - 1) > lacking; lacking = weight) {
            at += 1 + (int64_t)(fmax(lacking, 0) / density);
            int64_t *cut = sp_array_push(cuts);
            if (!cut)
                return -ENOMEM;
            *cut = at;
            if (at >= end)
                break;
        }
        lacking -= (double)(density * (end - at));
    }
    return 0;
}

int sp_find_cuts(sp_instants *cuts, const struct sp_indexed_file *files, size_t count,
                 struct sp_extent interval, uint64_t weight)
{
    SP_ARRAY(struct change) changes = {0};
    int status = 0;
    for (size_t i = 0; i < count; i++) {
        SP_EACH (frame, files[i].index.frames) {
            struct sp_extent inside;
            double density = density_of(&files[i], frame, interval, &inside);
            if (!(density > 0) || (status = status ? status : sp_array_reserve(&changes, changes.count + 2)))
                continue;
            changes.items[changes.count++] = (struct change){inside.least, density};
            changes.items[changes.count++] = (struct change){inside.most, -density};
        }
    }
    sp_array_sort(&changes, compare_changes);
    /* Slices of one size, so that the last is no sliver. */
    double all = sp_weigh_part(files, count, interval), slices = ceil(all / (double)weight);
    size_t first = cuts->count;
    if (!status && slices > 1)
        status = cut_evenly(cuts, changes.items, changes.count, all / slices);
    while (cuts->count > first &&
           ((double)(cuts->count - first) >= slices || cuts->items[cuts->count - 1] >= interval.most))
        cuts->count--;
    sp_array_free(&changes);
    return status;
}

/* Ranks number their kernels as they meet them, so each name gets one bit for all. */
static int name_bits(uint64_t bits[64], struct sp_map *names, const struct sp_index *index)
{
    SP_EACH (kernel, index->kernels) {
        uint32_t number = sp_map_get(names, kernel->hash);
        if (number == SP_NONE && sp_map_put(names, kernel->hash, number = (uint32_t)names->count))
            return -ENOMEM;
        bits[(uint64_t)kernel->id % 64] |= UINT64_C(1) << number % 64;
    }
    return 0;
}

static struct sp_burst aligned(struct sp_burst burst, const struct sp_rank_clock *clock,
                               const uint64_t bits[64])
{
    int64_t *instants[] = {&burst.begin, &burst.end, &burst.start, &burst.last_submit, &burst.awaited};
    for (size_t i = 0; i < SP_LENGTH(instants); i++)
        *instants[i] = sp_rank_instant(clock, *instants[i]);
    uint64_t own = burst.kernels;
    for (burst.kernels = 0; own; own &= own - 1)
        burst.kernels |= bits[__builtin_ctzll(own)];
    return burst;
}

int sp_gather_bursts(sp_bursts *bursts, const struct sp_indexed_file *files, size_t count)
{
    struct sp_map names = {0};
    int status = 0;
    for (size_t i = 0; !status && i < count; i++) {
        uint64_t bits[64] = {0};
        status = name_bits(bits, &names, &files[i].index);
        SP_EACH (own, files[i].index.bursts) {
            struct sp_burst burst = aligned(*own, &files[i].clock, bits);
            status = status ? status : sp_bursts_add(bursts, &burst);
        }
    }
    sp_bursts_settle(bursts);
    sp_map_free(&names);
    return status;
}

#include "tool/analysis/sort.h"

#include <stdbool.h>
#include <string.h>

enum {
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    FEW = 48
};

static void sort_by_insertion(struct sp_pair *pairs, size_t count)
{
    for (size_t i = 1; i < count; i++) {
        struct sp_pair pair = pairs[i];
        size_t at = i;
        for (; at && pairs[at - 1].key > pair.key; at--)
            pairs[at] = pairs[at - 1];
        pairs[at] = pair;
    }
}

static bool is_sorted(const struct sp_pair *pairs, size_t count)
{
    for (size_t i = 1; i < count; i++)
        if (pairs[i - 1].key > pairs[i].key)
            return false;
    return true;
}

/* Highest digit first, so that all passes but the first work inside the cache. At most 8 calls deep. */
static void sort_by_digits(struct sp_pair *pairs, struct sp_pair *spare, size_t count)
{
    if (count <= FEW) {
        sort_by_insertion(pairs, count);
        return;
    }
    if (is_sorted(pairs, count))
        return;
    int64_t least = INT64_MAX, most = INT64_MIN;
    for (size_t i = 0; i < count; i++) {
        least = sp_earlier(least, pairs[i].key);
        most = sp_later(most, pairs[i].key);
    }
    uint64_t base = (uint64_t)least;
    unsigned shift = 0;
    while (((uint64_t)most - base) >> shift >= DIGITS)
        shift++;

    size_t next[DIGITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        next[(((uint64_t)pairs[i].key - base) >> shift) + 1]++;
    for (size_t digit = 1; digit < DIGITS; digit++)
        next[digit] += next[digit - 1];
    for (size_t i = 0; i < count; i++)
        spare[next[((uint64_t)pairs[i].key - base) >> shift]++] = pairs[i];
    memcpy(pairs, spare, count * sizeof *pairs);
    for (size_t digit = 0, first = 0; digit < DIGITS; first = next[digit++])
        sort_by_digits(pairs + first, spare, next[digit] - first);
}

int sp_sort_pairs(struct sp_pair *pairs, size_t count)
{
    if (count < 2 || is_sorted(pairs, count))
        return 0;
    struct sp_pair *spare = malloc(count * sizeof *spare);
    if (!spare)
        return -ENOMEM;
    sort_by_digits(pairs, spare, count);
    free(spare);
    return 0;
}

/* Moves the samples below `bound` to the front, and counts them. Has no branch to mispredict. */
static size_t partition(int64_t *samples, size_t count, int64_t bound)
{
    size_t below = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t sample = samples[i];
        samples[i] = samples[below];
        samples[below] = sample;
        below += sample < bound;
    }
    return below;
}

int64_t sp_percentile(int64_t *samples, size_t count, unsigned percent)
{
    size_t wanted = percent ? (count * percent - 1) / 100 : 0;
    for (uint64_t random = count; count > 1;) {
        random = random * 6364136223846793005U + 1442695040888963407U;
        int64_t pivot = samples[(random >> 24) % count];
        size_t below = partition(samples, count, pivot);
        if (wanted < below) {
            count = below;
            continue;
        }
        /* The pivot is the least: without setting its equals aside, nothing would shrink. */
        if (!below && (pivot == INT64_MAX || wanted < (below = partition(samples, count, pivot + 1))))
            return pivot;
        samples += below;
        count -= below;
        wanted -= below;
    }
    return samples[0];
}

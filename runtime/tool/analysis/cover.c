#include "tool/analysis/cover.h"

void sp_cover_add(struct sp_cover *cover, int64_t begin, int64_t end)
{
    if (begin >= end)
        return;
    /* Tasks come nearly in order of time, so joining with the latest pieces leaves little to sort. */
    for (; cover->pieces.count; cover->pieces.count--) {
        const struct sp_pair *last = &cover->pieces.items[cover->pieces.count - 1];
        if (last->key > end || last->value < begin)
            break;
        begin = sp_earlier(begin, last->key);
        end = sp_later(end, last->value);
    }
    if (sp_array_reserve(&cover->pieces, cover->pieces.count + 1))
        cover->failed = true;
    else
        cover->pieces.items[cover->pieces.count++] = (struct sp_pair){begin, end};
}

void sp_cover_include(struct sp_cover *cover, const struct sp_cover *other)
{
    for (size_t piece = 0; piece < other->pieces.count; piece++)
        sp_cover_add(cover, sp_cover_begin(other, piece), sp_cover_end(other, piece));
}

int sp_cover_close(struct sp_cover *cover)
{
    struct sp_pair *pieces = cover->pieces.items;
    if (cover->failed || sp_sort_pairs(pieces, cover->pieces.count))
        return -ENOMEM;
    size_t kept = 0;
    int64_t length = 0;
    for (size_t i = 0; i < cover->pieces.count;) {
        int64_t begin = pieces[i].key, end = pieces[i].value;
        for (i++; i < cover->pieces.count && pieces[i].key <= end; i++)
            end = sp_later(end, pieces[i].value);
        length += end - begin;
        pieces[kept++] = (struct sp_pair){begin, length};
    }
    cover->pieces.count = kept;
    return 0;
}

size_t sp_cover_seek(struct sp_cover *cover, int64_t instant)
{
    const struct sp_pair *pieces = cover->pieces.items;
    size_t low = cover->cursor, high = cover->cursor, count = cover->pieces.count;
    for (size_t step = 1; low && pieces[low - 1].key > instant; step *= 2) {
        high = low - 1;
        low = low > step ? low - step : 0;
    }
    for (size_t step = 1; high < count && pieces[high].key <= instant; step *= 2) {
        low = high + 1;
        high = count - high > step ? high + step : count;
    }
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (pieces[middle].key <= instant)
            low = middle + 1;
        else
            high = middle;
    }
    return cover->cursor = low;
}

int64_t sp_cover_until(struct sp_cover *cover, int64_t instant)
{
    size_t count = sp_cover_seek(cover, instant);
    return count
               ? cover->pieces.items[count - 1].value - sp_later(0, sp_cover_end(cover, count - 1) - instant)
               : 0;
}

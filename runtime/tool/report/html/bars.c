/* The bars that split each worker's time. */
#include "tool/report/html/parts.h"
#include "tool/report/sections/diagnosis.h"

#include <math.h>

enum {
    MOST_WORKER_BARS = 1024
};

_Static_assert(SP_WORKER_STATES < (int)SP_CAUSES, "a split has room for the states and for what they leave");

json_t *sp_html_split(const struct sp_analysis *analysis, const struct sp_split *split)
{
    json_t *times = json_array();
    for (int cause = 0; cause < SP_CAUSES; cause++)
        times = sp_json_append(
            times, sp_json_real(analysis ? sp_known_time(analysis, split, cause) : split->time[cause]));
    return times;
}

static struct sp_split states_of(const struct sp_worker *worker)
{
    struct sp_split split = {0};
    for (int state = 0; state < SP_WORKER_STATES; state++)
        split.time[state] = fmax(worker->time[state], 0); /* what is not known falls to the rest */
    split.time[SP_WORKER_STATES] = fmax(worker->total - sp_split_total(&split), 0);
    return split;
}

static json_t *bar_of(const struct sp_analysis *analysis, json_t *name, int rank,
                      const struct sp_split *split)
{
    return SP_JSON_OBJECT({"name", name}, {"rank", json_integer(rank)},
                          {"times", sp_html_split(analysis, split)});
}

json_t *sp_html_worker_bars(const struct sp_page *page, const struct sp_analysis *analysis)
{
    json_t *workers = json_array(), *ranks = json_array();
    const struct sp_worker *const *list = page->totals->workers.items;
    size_t count = page->totals->workers.count;
    struct sp_split of_rank = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t index = (uint32_t)(list[i] - page->profile->workers.items);
        int rank = list[i]->rank;
        struct sp_split split = analysis ? analysis->workers.items[index].split : states_of(list[i]);
        for (int part = 0; part < SP_CAUSES; part++)
            of_rank.time[part] += split.time[part];
        if (count <= MOST_WORKER_BARS) {
            json_t *name = sp_html_name(sp_worker_label(page->profile, index).text);
            workers = sp_json_append(workers, bar_of(analysis, name, rank, &split));
        }
        if (i + 1 == count || list[i + 1]->rank != rank) {
            ranks = sp_json_append(ranks, bar_of(analysis, json_sprintf("rank %d", rank), rank, &of_rank));
            of_rank = (struct sp_split){0};
        }
    }
    return SP_JSON_OBJECT({"byCause", json_boolean(analysis)}, {"workers", workers}, {"ranks", ranks});
}

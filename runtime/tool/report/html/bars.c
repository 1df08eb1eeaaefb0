/* The bars that split each worker's time. */
#include "tool/report/html/parts.h"
#include "tool/report/sections/diagnosis.h"

enum {
    MOST_WORKER_BARS = 1024
};

_Static_assert((int)SP_CAUSES <= SP_WORKER_PARTS, "a worker's time has room for the causes");

json_t *sp_html_split(const struct sp_analysis *analysis, const struct sp_split *split)
{
    json_t *times = json_array();
    for (int cause = 0; cause < SP_CAUSES; cause++)
        times = sp_json_append(times, sp_json_real(sp_known_time(analysis, split, cause)));
    return times;
}

/* With an analysis, the parts are its causes. */
static struct sp_worker_time time_of(const struct sp_page *page, const struct sp_analysis *analysis,
                                     uint32_t worker)
{
    if (!analysis)
        return sp_worker_time_of(page->report, &page->profile->workers.items[worker], NULL);
    struct sp_worker_time time = {0};
    for (int cause = 0; cause < SP_CAUSES; cause++)
        time.of[cause] = sp_known_time(analysis, &analysis->workers.items[worker].split, cause);
    return time;
}

static json_t *bar_of(const struct sp_analysis *analysis, json_t *name, int rank,
                      const struct sp_worker_time *time)
{
    json_t *times = json_array();
    for (int part = 0; part < (analysis ? (int)SP_CAUSES : SP_WORKER_PARTS); part++)
        times = sp_json_append(times, sp_json_real(time->of[part]));
    return SP_JSON_OBJECT({"name", name}, {"rank", json_integer(rank)}, {"times", times});
}

json_t *sp_html_worker_bars(const struct sp_page *page, const struct sp_analysis *analysis)
{
    json_t *workers = json_array(), *ranks = json_array();
    const struct sp_worker *const *list = page->totals->workers.items;
    size_t count = page->totals->workers.count;
    struct sp_worker_time of_rank = {0};
    for (size_t i = 0; i < count; i++) {
        uint32_t index = (uint32_t)(list[i] - page->profile->workers.items);
        int rank = list[i]->rank;
        struct sp_worker_time time = time_of(page, analysis, index);
        for (int part = 0; part < SP_WORKER_PARTS; part++)
            of_rank.of[part] += time.of[part];
        if (count <= MOST_WORKER_BARS) {
            json_t *name = sp_html_name(sp_worker_label(page->profile, index).text);
            workers = sp_json_append(workers, bar_of(analysis, name, rank, &time));
        }
        if (i + 1 == count || list[i + 1]->rank != rank) {
            ranks = sp_json_append(ranks, bar_of(analysis, json_sprintf("rank %d", rank), rank, &of_rank));
            of_rank = (struct sp_worker_time){0};
        }
    }
    return SP_JSON_OBJECT({"byCause", json_boolean(analysis)}, {"workers", workers}, {"ranks", ranks});
}

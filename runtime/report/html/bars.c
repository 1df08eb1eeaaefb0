/* The bars that split each worker's time. */
#include "report/html/parts.h"
#include "report/sections/diagnosis.h"

#include <math.h>

enum {
    MOST_WORKER_BARS = 1024
};

_Static_assert(SP_WORKER_STATES < (int)SP_CAUSES, "a split has room for the states and for what they leave");

static bool has_causes(const struct sp_report *report)
{
    return report->analysis && report->analysis->task_count;
}

json_t *sp_html_split(const struct sp_analysis *analysis, const struct sp_split *split)
{
    json_t *times = json_array();
    for (int cause = 0; cause < SP_CAUSES; cause++)
        times = sp_json_append(
            times, sp_json_real(analysis ? sp_known_time(analysis, split, cause) : split->time[cause]));
    return times;
}

static struct sp_split split_of(const struct sp_report *report, const struct sp_worker *worker)
{
    if (has_causes(report))
        return report->analysis->workers.items[worker - report->profile->workers.items].split;
    struct sp_split split = {0};
    for (int state = 0; state < SP_WORKER_STATES; state++)
        split.time[state] = fmax(worker->time[state], 0); /* what is not known falls to the rest */
    split.time[SP_WORKER_STATES] = fmax(worker->total - sp_split_total(&split), 0);
    return split;
}

static json_t *bar_of(const struct sp_report *report, json_t *name, const struct sp_split *split)
{
    return SP_JSON_OBJECT({"name", name},
                          {"times", sp_html_split(has_causes(report) ? report->analysis : NULL, split)});
}

json_t *sp_html_worker_bars(const struct sp_report *report, const struct sp_totals *totals)
{
    json_t *workers = json_array(), *ranks = json_array();
    const struct sp_worker *const *list = totals->workers.items;
    struct sp_split of_rank = {0};
    for (size_t i = 0; i < totals->workers.count; i++) {
        struct sp_split split = split_of(report, list[i]);
        for (int part = 0; part < SP_CAUSES; part++)
            of_rank.time[part] += split.time[part];
        if (totals->workers.count <= MOST_WORKER_BARS) {
            uint32_t index = (uint32_t)(list[i] - report->profile->workers.items);
            json_t *name = sp_html_name(sp_worker_label(report->profile, index).text);
            workers = sp_json_append(workers, bar_of(report, name, &split));
        }
        if (i + 1 == totals->workers.count || list[i + 1]->rank != list[i]->rank) {
            ranks = sp_json_append(ranks, bar_of(report, json_sprintf("rank %d", list[i]->rank), &of_rank));
            of_rank = (struct sp_split){0};
        }
    }
    return SP_JSON_OBJECT({"byCause", json_boolean(has_causes(report))}, {"workers", workers},
                          {"ranks", ranks});
}

/* What the ranks sent each other, as a matrix. In a large job, neighbouring ranks share a row and a column.
 */
#include "core/account/links.h"
#include "tool/report/html/parts.h"

#include <math.h>

enum {
    MOST_ROWS = 64
};

struct cell {
    double messages, bytes;
    double mean_time; /* of its slowest link, which a mean over all would hide; 0 if none was timed */
};

static json_t *cells_json(const struct sp_page *page, const struct cell *cells)
{
    json_t *list = json_array();
    for (int i = 0; i < MOST_ROWS * MOST_ROWS; i++)
        if (cells[i].messages != 0 || cells[i].bytes != 0)
            list = sp_json_append(list, SP_HTML_RECORD(page->layouts, "traffic",
                                                       {"from", json_integer(i / MOST_ROWS)},
                                                       {"to", json_integer(i % MOST_ROWS)},
                                                       {"messages", sp_json_real(cells[i].messages)},
                                                       {"size", sp_json_real(cells[i].bytes)},
                                                       {"meanTime", sp_json_real(1e9 * cells[i].mean_time)}));
    return list;
}

static double count_or_unknown(int64_t count)
{
    return count < 0 ? NAN : (double)count;
}

json_t *sp_html_traffic(const struct sp_page *page)
{
    int ranks = page->profile->world_size, group = (ranks - 1) / MOST_ROWS + 1;
    if (!page->profile->traffic.count || ranks < 2 || !(page->report->sections & SP_SECTION_TRANSFERS))
        return json_null();
    sp_rank_links links;
    struct cell *cells = calloc((size_t)MOST_ROWS * MOST_ROWS, sizeof *cells);
    bool failed = sp_rank_links_of(&links, page->profile) || !cells;
    SP_EACH (link, links) {
        int from = link->sent->rank, to = link->sent->destination;
        if (failed || from < 0 || from >= ranks || to < 0 || to >= ranks)
            continue;
        struct cell *cell = &cells[from / group * MOST_ROWS + to / group];
        cell->messages += count_or_unknown(link->sent->messages);
        cell->bytes += count_or_unknown(link->sent->bytes);
        cell->mean_time = fmax(cell->mean_time, sp_ratio(link->timed.time, (double)link->timed.messages));
    }
    json_t *traffic = failed ? NULL
                             : SP_JSON_OBJECT({"ranks", json_integer(ranks)}, {"group", json_integer(group)},
                                              {"cells", cells_json(page, cells)});
    sp_array_free(&links);
    free(cells);
    return traffic;
}

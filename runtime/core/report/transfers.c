/* Data that moved between memory nodes, and between ranks. */
#include "core/report/sections.h"

#include "core/account/links.h"
#include "core/model/labels.h"

#include <math.h>

static int compare_buses(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_bus *)right)->bytes, ((const struct sp_bus *)left)->bytes);
}

/* A reader gets the sum over ranks of the buses between nodes of the same names. */
static void add_buses(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {{"rank", "rank", SP_UNIT_COUNT},
                                               {"from", "source", SP_UNIT_TEXT},
                                               {"to", "destination", SP_UNIT_TEXT},
                                               {"transfers", "transfers", SP_UNIT_COUNT},
                                               {"size", "bytes", SP_UNIT_BYTES},
                                               {"mean size", "mean_bytes", SP_UNIT_BYTES},
                                               {"GB/s of wall", "gbytes_per_s", SP_UNIT_NUMBER}};
    bool by_rank = input->report->per_rank || input->report->every_row;
    SP_ARRAY(struct sp_bus) sums = {0};
    tables->failed |= sp_array_reserve(&sums, input->profile->buses.count) != 0;
    SP_EACH (bus, input->profile->buses) {
        if (!sums.items || !bus->transfers)
            continue;
        struct sp_bus *sum = sums.items + (by_rank ? sums.count : 0), *end = sums.items + sums.count;
        while (sum < end && (sum->source != bus->source || sum->destination != bus->destination))
            sum++;
        if (sum == end)
            sums.items[sums.count++] =
                (struct sp_bus){by_rank ? bus->rank : -1, bus->source, bus->destination, 0, 0};
        sum->transfers += bus->transfers;
        sum->bytes += bus->bytes;
    }

    SP_BEGIN_TABLE(tables, "transfers", "Bus transfers", columns);
    if (input->is_brief && !sp_lists_whole(input, sums.count)) {
        sp_array_sort(&sums, compare_buses);
        sp_tables_remark(tables, "These %d carried the most, of %zu.", SP_BRIEF_ROWS, sums.count);
        sums.count = SP_BRIEF_ROWS;
    }
    SP_EACH (sum, sums) {
        sp_cell_rank(tables, input, sum->rank);
        sp_cell_text(tables, sum->source);
        sp_cell_text(tables, sum->destination);
        sp_cell_count(tables, sum->transfers);
        sp_cell_number(tables, (double)sum->bytes);
        sp_cell_number(tables, (double)sum->bytes / (double)sum->transfers);
        sp_cell_number(tables, sp_ratio((double)sum->bytes / 1e9, input->totals->wall));
    }
    sp_array_free(&sums);
}

static double bytes_or_unknown(int64_t bytes)
{
    return bytes < 0 ? NAN : (double)bytes;
}

/* A reader is spared a rank's one node, unless it was nearly full; and of very many, all but the fullest. */
static void add_memory_nodes(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {{"rank", "rank", SP_UNIT_COUNT},
                                               {NULL, "id", SP_UNIT_COUNT},
                                               {"node", "name", SP_UNIT_TEXT},
                                               {"peak", "peak_bytes", SP_UNIT_BYTES},
                                               {"limit", "limit_bytes", SP_UNIT_BYTES},
                                               {"full", "peak_share", SP_UNIT_SHARE},
                                               {"fetched again", "refetched_bytes", SP_UNIT_BYTES},
                                               {"needed", "needed_bytes", SP_UNIT_BYTES}};
    const struct sp_profile *profile = input->profile;
    bool every_row = input->report->every_row;
    bool listed = sp_lists_whole(input, profile->memory_nodes.count);
    const struct sp_memory_node *fullest[SP_LISTED_ROWS] = {0}; /* by id */
    SP_EACH (node, profile->memory_nodes)
        if (node->id < SP_LISTED_ROWS && (!fullest[node->id] || node->peak > fullest[node->id]->peak))
            fullest[node->id] = node;

    SP_BEGIN_TABLE(tables, "memory_nodes", "Memory nodes", columns);
    bool any = false;
    SP_EACH (node, profile->memory_nodes) {
        double full = sp_ratio(bytes_or_unknown(node->peak), bytes_or_unknown(node->limit));
        if ((!every_row && !fullest[1] && !(full >= 0.5)) ||
            (!listed && (node->id >= SP_LISTED_ROWS || fullest[node->id] != node)))
            continue;
        any = true;
        sp_cell_rank(tables, input, node->rank);
        sp_cell_index(tables, node->id);
        sp_cell_text(tables, sp_node_name(node).text);
        sp_cell_number(tables, bytes_or_unknown(node->peak));
        sp_cell_number(tables, bytes_or_unknown(node->limit));
        sp_cell_number(tables, full);
        sp_cell_number(tables, bytes_or_unknown(node->refetched));
        sp_cell_number(tables, node->needed && node->needed > (node->limit > 0 ? node->limit : node->peak)
                                   ? (double)node->needed
                                   : NAN);
    }
    if (any)
        sp_tables_remark(
            tables,
            "The peak is of what StarPU allocated, without the buffers that the program registered.%s",
            listed ? "" : " Each node is shown for the rank with the highest.");
}

void sp_section_transfers(struct sp_tables *tables, const struct sp_section_input *input)
{
    add_memory_nodes(tables, input);
    add_buses(tables, input);
}

static void add_link(struct sp_tables *tables, const struct sp_rank_link *link)
{
    sp_cell_index(tables, link->sent->rank);
    sp_cell_index(tables, link->sent->destination);
    sp_cell_index(tables, link->sent->messages);
    sp_cell_number(tables, bytes_or_unknown(link->sent->bytes));
    sp_cell_number(tables, sp_ratio(link->timed.time, (double)link->timed.messages));
    sp_cell_number(tables, link->timed.quickest);
    sp_cell_number(tables, bytes_or_unknown(link->timed.quickest_bytes));
}

void sp_section_traffic(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {
        {"from rank", "rank", SP_UNIT_COUNT},         {"to rank", "destination", SP_UNIT_COUNT},
        {"messages", "messages", SP_UNIT_COUNT},      {"size", "bytes", SP_UNIT_BYTES},
        {"mean time", "mean_s", SP_UNIT_SECONDS},     {"quickest", "quickest_s", SP_UNIT_SECONDS},
        {"its size", "quickest_bytes", SP_UNIT_BYTES}};
    sp_rank_links links;
    tables->failed |= sp_rank_links_of(&links, input->profile) != 0;
    bool listed = sp_lists_whole(input, links.count);
    double bytes = 0;
    const struct sp_traffic *largest = NULL;
    const struct sp_arrivals *longest = NULL;
    SP_BEGIN_TABLE(tables, "traffic", "Sent between ranks", columns);
    SP_EACH (link, links) {
        if (listed)
            add_link(tables, link);
        bytes += bytes_or_unknown(link->sent->bytes);
        largest = !largest || link->sent->bytes > largest->bytes ? link->sent : largest;
        longest = link->timed.time > (longest ? longest->time : 0) ? &link->timed : longest;
    }
    if (largest)
        sp_tables_remark(tables, "%s in all; the most, %s, went from rank %d to rank %d.",
                         sp_shown(SP_UNIT_BYTES, bytes).text,
                         sp_shown(SP_UNIT_BYTES, (double)largest->bytes).text, largest->rank,
                         largest->destination);
    if (longest && !listed)
        sp_tables_remark(tables, "Messages took the most time from rank %d to rank %d: %s each.",
                         longest->source, longest->rank,
                         sp_shown(SP_UNIT_SECONDS, sp_ratio(longest->time, (double)longest->messages)).text);
    sp_array_free(&links);
}

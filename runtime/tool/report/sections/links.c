/* The links that data crossed, the data that moved most, and the messages that repeated some. */
#include "tool/report/sections/diagnosis.h"

#include <math.h>

static int compare_busiest(const void *left, const void *right)
{
    const struct sp_link_analysis *a = left, *b = right;
    return a->bytes != b->bytes
               ? SP_COMPARE(b->bytes, a->bytes)
               : SP_COMPARE(sp_map_pair(a->source, a->destination), sp_map_pair(b->source, b->destination));
}

static void add_links(struct sp_tables *tables, const struct sp_section_input *input,
                      const struct sp_movement_analysis *movement)
{
    static const struct sp_column columns[] = {{"rank", "rank", SP_UNIT_COUNT},
                                               {"from", "source", SP_UNIT_TEXT},
                                               {"to", "destination", SP_UNIT_TEXT},
                                               {NULL, "transfers", SP_UNIT_COUNT},
                                               {NULL, "bytes", SP_UNIT_BYTES},
                                               {"busy", "busy_s", SP_UNIT_SECONDS},
                                               {"of makespan", "busy_share", SP_UNIT_SHARE},
                                               {"GB/s while busy", "busy_gbytes_per_s", SP_UNIT_NUMBER},
                                               {"hidden", "hidden_share", SP_UNIT_SHARE}};
    SP_ARRAY(struct sp_link_analysis) links = {0};
    tables->failed |= sp_array_reserve(&links, movement->links.count) != 0;
    if (!links.items)
        return;
    bool exact = true;
    SP_EACH (link, movement->links) {
        links.items[links.count++] = *link;
        exact &= link->exact;
    }
    if (!input->report->every_row && !input->report->per_rank && links.count > SP_LISTED_ROWS) {
        sp_array_sort(&links, compare_busiest);
        links.count = SP_MOST_MOVED;
    }
    SP_BEGIN_TABLE(tables, "links", "Links", columns);
    SP_EACH (link, links) {
        const struct sp_memory_node *nodes = input->profile->memory_nodes.items;
        sp_cell_rank(tables, input, nodes[link->source].rank);
        sp_cell_text(tables, sp_node_name(&nodes[link->source]).text);
        sp_cell_text(tables, sp_node_name(&nodes[link->destination]).text);
        sp_cell_count(tables, link->transfers);
        sp_cell_number(tables, link->bytes);
        sp_cell_number(tables, link->busy);
        sp_cell_number(tables, link->share);
        sp_cell_number(tables, link->rate / 1e9);
        sp_cell_number(tables, link->hidden);
    }
    if (links.count < movement->links.count)
        sp_tables_remark(tables, "These %zu carried the most, of %zu links.", links.count,
                         movement->links.count);
    if (!isnan(movement->hidden))
        sp_tables_remark(tables, "%s of the transfers' time was hidden behind kernels.",
                         sp_shown(SP_UNIT_SHARE, movement->hidden).text);
    if (!exact)
        sp_tables_remark(tables,
                         "A transfer counts from its queueing until StarPU was seen to have the data, so a "
                         "link was at most this busy, and at least this fast.");
    sp_array_free(&links);
}

static void add_moved_data(struct sp_tables *tables, const struct sp_section_input *input,
                           const struct sp_movement_analysis *movement)
{
    static const struct sp_column columns[] = {{"rank", "rank", SP_UNIT_COUNT},
                                               {"data", "name", SP_UNIT_TEXT},
                                               {"size", "size_bytes", SP_UNIT_BYTES},
                                               {"transfers", "transfers", SP_UNIT_COUNT},
                                               {"moved", "bytes", SP_UNIT_BYTES},
                                               {"fetched again", "refetched_bytes", SP_UNIT_BYTES},
                                               {"round trips", "round_trips", SP_UNIT_COUNT}};
    size_t count = input->report->every_row || movement->most.count < SP_MOST_MOVED / 2 ? movement->most.count
                                                                                        : SP_MOST_MOVED / 2;
    SP_BEGIN_TABLE(tables, "moved_data", "Data that moved most", columns);
    double bytes = 0;
    for (const struct sp_moved_data *data = movement->most.items; data < movement->most.items + count;
         data++) {
        sp_cell_rank(tables, input, data->rank);
        sp_cell_text(tables, data->label.text);
        sp_cell_number(tables, data->size);
        sp_cell_count(tables, data->transfers);
        sp_cell_number(tables, data->bytes);
        sp_cell_number(tables, data->refetched);
        sp_cell_index(tables, data->round_trips);
        bytes += data->bytes;
    }
    if (count < movement->data)
        sp_tables_remark(tables, "These %zu of %zu pieces of data made up %s of the bytes that moved.", count,
                         movement->data, sp_shown(SP_UNIT_SHARE, sp_ratio(bytes, movement->bytes)).text);
}

static void add_repeats(struct sp_tables *tables, const struct sp_repeats *repeats)
{
    static const struct sp_column columns[] = {{"messages", "messages", SP_UNIT_COUNT},
                                               {"repeats", "repeated", SP_UNIT_COUNT},
                                               {"their bytes", "repeated_bytes", SP_UNIT_BYTES},
                                               {"most of all", "most_repeated", SP_UNIT_TEXT},
                                               {"from rank", "source", SP_UNIT_COUNT}};
    SP_BEGIN_TABLE(tables, "repeated_messages", "Messages that repeat unchanged data", columns);
    sp_cell_count(tables, repeats->messages);
    sp_cell_count(tables, repeats->repeated);
    sp_cell_number(tables, repeats->repeated_bytes);
    sp_cell_text(tables, repeats->worst.label.text);
    sp_cell_index(tables, repeats->worst.rank);
}

void sp_section_links(struct sp_tables *tables, const struct sp_section_input *input)
{
    const struct sp_analysis *analysis = input->report->analysis;
    if (analysis && analysis->movement.links.count) {
        add_links(tables, input, &analysis->movement);
        add_moved_data(tables, input, &analysis->movement);
    }
    if (analysis && analysis->movement.messages.repeated)
        add_repeats(tables, &analysis->movement.messages);
}

/* Data that moved between memory nodes, and between ranks. */
#include "report/sections/sections.h"

#include <math.h>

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

static void add_traffic_row(struct sp_tables *tables, const struct sp_traffic *traffic)
{
    sp_cell_index(tables, traffic->rank);
    sp_cell_index(tables, traffic->destination);
    sp_cell_index(tables, traffic->messages);
    sp_cell_number(tables, traffic->bytes < 0 ? NAN : (double)traffic->bytes);
}

static void add_traffic(struct sp_tables *tables, const struct sp_section_input *input)
{
    static const struct sp_column columns[] = {{"from rank", "rank", SP_UNIT_COUNT},
                                               {"to rank", "destination", SP_UNIT_COUNT},
                                               {"messages", "messages", SP_UNIT_COUNT},
                                               {"size", "bytes", SP_UNIT_BYTES}};
    const struct sp_report *report = input->report;
    bool listed = report->every_row || report->per_rank || input->profile->traffic.count <= SP_LISTED_ROWS;
    double bytes = 0;
    const struct sp_traffic *largest = NULL;
    SP_BEGIN_TABLE(tables, "traffic", "Sent between ranks", columns);
    SP_EACH (traffic, input->profile->traffic) {
        if (listed)
            add_traffic_row(tables, traffic);
        bytes += traffic->bytes < 0 ? NAN : (double)traffic->bytes;
        largest = !largest || traffic->bytes > largest->bytes ? traffic : largest;
    }
    if (largest)
        sp_tables_remark(tables, "%s in all; the most, %s, went from rank %d to rank %d.",
                         sp_shown(SP_UNIT_BYTES, bytes).text,
                         sp_shown(SP_UNIT_BYTES, (double)largest->bytes).text, largest->rank,
                         largest->destination);
}

void sp_section_transfers(struct sp_tables *tables, const struct sp_section_input *input)
{
    add_buses(tables, input);
    add_traffic(tables, input);
}

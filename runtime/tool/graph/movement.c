/* The records of memory nodes, data and transfers: taken from a file, which is not trusted, and written. */
#include "core/trace/sink.h"
#include "tool/graph/parser.h"
#include "tool/model/sites.h"

#include <string.h>

static uint32_t define_node(struct sp_parser *parser, int64_t id, int rank, int number)
{
    size_t known = parser->profile->memory_nodes.count;
    struct sp_memory_node *node = sp_profile_memory_node(parser->profile, rank, number);
    if (node && parser->profile->memory_nodes.count > known && !parser->resolved)
        node->refetched = 0;
    return sp_parser_define(parser, SP_TABLE_NODES, id,
                            node ? (uint32_t)(node - parser->profile->memory_nodes.items) : SP_NONE);
}

/* Another thread's record may stand before the one that names the node. SP_NONE if the id is invalid. */
uint32_t sp_parser_node(struct sp_parser *parser, int64_t id)
{
    uint32_t node = sp_parser_find(parser, SP_TABLE_NODES, id);
    if (node != SP_NONE || parser->resolved || !sp_is_below(id, SP_MAX_MEMORY_NODES))
        return node;
    return define_node(parser, id, parser->rank->rank, (int)id);
}

int sp_take_node(struct sp_parser *parser, const struct sp_record *record)
{
    int rank = sp_parser_rank(parser, record->node.rank);
    if (rank < 0 || !sp_is_below(record->node.number, SP_MAX_MEMORY_NODES))
        return -EINVAL;
    uint32_t index = define_node(parser, record->node.id, rank, (int)record->node.number);
    if (index == SP_NONE)
        return 0;
    struct sp_memory_node *node = &parser->profile->memory_nodes.items[index];
    if (!node->name && *record->text)
        node->name = sp_profile_text(parser->profile, record->text);
    if (node->limit < 0 && record->node.limit > 0)
        node->limit = record->node.limit;
    return 0;
}

uint32_t sp_parser_datum(struct sp_parser *parser, int64_t id)
{
    struct sp_movement *movement = &parser->trace->movement;
    uint32_t datum = sp_map_get(&parser->tables[SP_TABLE_DATA], (uint64_t)id);
    if (datum != SP_NONE)
        return datum;
    datum = (uint32_t)movement->data.count;
    parser->loader->failed |= datum >= SP_MAX_DATA;
    SP_LOADER_ADD(parser->loader, &movement->data, 0);
    return parser->loader->failed ? SP_NONE : sp_parser_define(parser, SP_TABLE_DATA, id, datum);
}

int sp_take_datum(struct sp_parser *parser, const struct sp_record *record)
{
    if (!sp_is_instant(record->datum.instant))
        return -EINVAL;
    uint32_t index = sp_parser_datum(parser, record->datum.id);
    if (index == SP_NONE)
        return 0;
    struct sp_datum *datum = &parser->trace->movement.data.items[index];
    datum->number = (uint32_t)record->datum.number;
    datum->site = record->datum.site ? sp_parser_find(parser, SP_TABLE_NAMES, record->datum.site) + 1 : 0;
    if (*record->text)
        datum->label = sp_profile_text(parser->profile, record->text);
    if (record->datum.handle && !parser->resolved)
        sp_parser_add_event(parser, SP_EVENT_DATUM, record->datum.instant, index,
                            sp_parser_object(parser, SP_SPACE_HANDLE, (uint64_t)record->datum.handle));
    return 0;
}

/* By name: the words for the site's first line, and for that with its caller. */
struct origin {
    const char *line, *with_caller;
};

/* The keys of `callers` are the words met so far. A line has 1 there once it has had several callers. */
static int word_origin(struct sp_parser *parser, struct origin *origin, const char *site,
                       struct sp_map *callers)
{
    origin->line = sp_profile_text(parser->profile, sp_site_brief(site, 1).text);
    origin->with_caller = sp_profile_text(parser->profile, sp_site_brief(site, 2).text);
    if (!origin->line || !origin->with_caller)
        return -ENOMEM;
    if (origin->with_caller == origin->line || sp_map_get(callers, (uintptr_t)origin->with_caller) != SP_NONE)
        return 0;
    uint32_t others = sp_map_get(callers, (uintptr_t)origin->line);
    if (sp_map_put(callers, (uintptr_t)origin->with_caller, 0))
        return -ENOMEM;
    return sp_map_put(callers, (uintptr_t)origin->line, others == SP_NONE ? 0 : 1);
}

/* Where one line makes the data of several callers, the caller is named too. */
void sp_parser_name_origins(struct sp_parser *parser)
{
    struct sp_loader *loader = parser->loader;
    const struct sp_trace *trace = parser->trace;
    struct sp_datum *data = trace->movement.data.items;
    size_t count = trace->movement.data.count, first = count - parser->tables[SP_TABLE_DATA].count;
    struct sp_map callers = {0};
    struct origin *origins = calloc(trace->names.count + 1, sizeof *origins);
    loader->failed |= !origins;
    for (size_t i = first; origins && !loader->failed && i < count; i++)
        if (data[i].site && !origins[data[i].site].line)
            loader->failed = word_origin(parser, &origins[data[i].site], trace->names.items[data[i].site - 1],
                                         &callers) != 0;
    for (size_t i = first; origins && !loader->failed && i < count; i++) {
        const struct origin *origin = &origins[data[i].site];
        data[i].origin =
            sp_map_get(&callers, (uintptr_t)origin->line) == 1 ? origin->with_caller : origin->line;
    }
    free(origins);
    sp_map_free(&callers);
}

int sp_take_transfer(struct sp_parser *parser, const struct sp_record *record)
{
    const struct sp_transfer_fields *fields = &record->transfer;
    uint32_t source = sp_parser_node(parser, fields->source),
             destination = sp_parser_node(parser, fields->destination);
    const struct sp_memory_node *nodes = parser->profile->memory_nodes.items;
    if (!sp_is_interval(fields->end, fields->duration) || fields->bytes < 0 || source == SP_NONE ||
        destination == SP_NONE || nodes[source].rank != nodes[destination].rank)
        return -EINVAL;
    struct sp_transfer transfer = {.start = fields->end - fields->duration,
                                   .end = fields->end,
                                   .bytes = (uint64_t)fields->bytes,
                                   .data = sp_parser_datum(parser, fields->data),
                                   .flags = fields->flags & SP_TRANSFER_FLAGS};
    parser->loader->failed |= sp_movement_add(&parser->trace->movement, source, destination, transfer) != 0;
    sp_parser_reach(parser, fields->end);
    return 0;
}

int sp_take_use(struct sp_parser *parser, const struct sp_record *record)
{
    uint32_t node = sp_parser_node(parser, record->use.node);
    if (node == SP_NONE || !sp_is_instant(record->use.instant) || record->use.bytes < 0)
        return -EINVAL;
    SP_LOADER_ADD(parser->loader, &parser->trace->movement.uses, record->use.instant,
                  (uint64_t)record->use.bytes, node);
    return 0;
}

void sp_loader_clip_movement(struct sp_loader *loader)
{
    struct sp_movement *movement = &loader->trace->movement;
    size_t transfers = 0, uses = 0;
    SP_EACH (rank, loader->ranks) {
        for (size_t i = rank->first_transfer; i < rank->transfer_end; i++) {
            int64_t start = movement->transfers.items[i].start;
            if (sp_loader_in_windows(rank, &start, &start))
                movement->transfers.items[transfers++] = movement->transfers.items[i];
        }
        /* Each window begins with a reading of its own. */
        for (size_t i = rank->first_use; i < rank->use_end; i++) {
            int64_t instant = movement->uses.items[i].instant;
            if (sp_loader_in_windows(rank, &instant, &instant))
                movement->uses.items[uses++] = movement->uses.items[i];
        }
    }
    movement->transfers.count = transfers;
    movement->uses.count = uses;
    loader->failed |= sp_movement_settle(movement) != 0;
}

void sp_put_movement(struct sp_sink *sink, const struct sp_movement *movement,
                     const struct sp_profile *profile)
{
    SP_EACH (node, profile->memory_nodes) {
        struct sp_record record = {
            .type = SP_RECORD_NODE,
            .node = {node - profile->memory_nodes.items, node->rank, node->id, node->limit}};
        sp_sink_put_text(sink, record, node->name ? node->name : "");
    }
    SP_EACH (datum, movement->data)
        sp_sink_put_text(
            sink,
            (struct sp_record){.type = SP_RECORD_DATUM,
                               .datum = {.id = datum - movement->data.items, .number = datum->number}},
            sp_datum_is_known(datum) ? sp_datum_label(*datum).text : "");
    SP_EACH (transfer, movement->transfers) {
        const struct sp_memory_link *link = &movement->links.items[transfer->link];
        sp_sink_put(sink,
                    &(struct sp_record){.type = SP_RECORD_TRANSFER,
                                        .transfer = {transfer->end, transfer->end - transfer->start,
                                                     (int64_t)transfer->bytes, transfer->data, link->source,
                                                     link->destination, transfer->flags}});
    }
    SP_EACH (use, movement->uses)
        sp_sink_put(sink, &(struct sp_record){.type = SP_RECORD_USE,
                                              .use = {use->instant, use->node, (int64_t)use->bytes}});
}

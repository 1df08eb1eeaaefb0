#include "tool/model/movement.h"

#include "tool/model/sites.h"

#include <stdio.h>
#include <string.h>

int sp_movement_add(struct sp_movement *movement, uint32_t source, uint32_t destination,
                    struct sp_transfer transfer)
{
    uint64_t key = sp_map_pair(source, destination);
    uint32_t link = sp_map_get(&movement->link_index, key);
    if (link == SP_NONE) {
        link = (uint32_t)movement->links.count;
        if (link == SP_MAX_LINKS || sp_array_extend(&movement->links, (size_t)link + 1) ||
            sp_map_put(&movement->link_index, key, link))
            return -ENOMEM;
        movement->links.items[link] = (struct sp_memory_link){.source = source, .destination = destination};
    }
    if (sp_array_reserve(&movement->transfers, movement->transfers.count + 1))
        return -ENOMEM;
    transfer.link = link & (SP_MAX_LINKS - 1);
    movement->transfers.items[movement->transfers.count++] = transfer;
    return 0;
}

static int compare_links(const void *left, const void *right)
{
    const struct sp_memory_link *a = left, *b = right;
    return SP_COMPARE(sp_map_pair(a->source, a->destination), sp_map_pair(b->source, b->destination));
}

const struct sp_memory_link *sp_link_back(const struct sp_movement *movement,
                                          const struct sp_memory_link *link)
{
    return bsearch(&(struct sp_memory_link){.source = link->destination, .destination = link->source},
                   movement->links.items, movement->links.count, sizeof *link, compare_links);
}

static int compare_transfers(const void *left, const void *right)
{
    const struct sp_transfer *a = left, *b = right;
    return a->link != b->link     ? SP_COMPARE(a->link, b->link)
           : a->start != b->start ? SP_COMPARE(a->start, b->start)
                                  : SP_COMPARE(a->end, b->end);
}

static int compare_uses(const void *left, const void *right)
{
    const struct sp_memory_use *a = left, *b = right;
    return a->node != b->node         ? SP_COMPARE(a->node, b->node)
           : a->instant != b->instant ? SP_COMPARE(a->instant, b->instant)
                                      : SP_COMPARE(a->bytes, b->bytes);
}

int sp_movement_settle(struct sp_movement *movement)
{
    uint32_t *places = calloc(movement->links.count + 1, sizeof *places); /* by a link's former place */
    if (!places)
        return -ENOMEM;
    struct sp_memory_link *links = movement->links.items;
    for (size_t i = 0; i < movement->links.count; i++)
        links[i] = (struct sp_memory_link){links[i].source, links[i].destination, .first_transfer = i};
    SP_EACH (transfer, movement->transfers)
        links[transfer->link].transfer_count++;
    sp_array_sort(&movement->links, compare_links);

    size_t kept = 0, first = 0;
    SP_EACH (link, movement->links) {
        if (!link->transfer_count)
            continue;
        places[link->first_transfer] = (uint32_t)kept;
        link->first_transfer = first;
        first += link->transfer_count;
        links[kept++] = *link;
    }
    movement->links.count = kept;
    SP_EACH (transfer, movement->transfers)
        transfer->link = places[transfer->link] & (SP_MAX_LINKS - 1);
    free(places);
    sp_array_sort(&movement->transfers, compare_transfers);
    sp_array_sort(&movement->uses, compare_uses);
    sp_map_free(&movement->link_index);
    return 0;
}

static int narrow_uses(struct sp_movement *part, const struct sp_movement *whole, int64_t from, int64_t to)
{
    SP_EACH (use, whole->uses) {
        bool is_last = use + 1 == whole->uses.items + whole->uses.count || use[1].node != use->node;
        if (use->instant > to || (!is_last && use[1].instant <= from))
            continue;
        struct sp_memory_use *copy = sp_array_push(&part->uses);
        if (!copy)
            return -ENOMEM;
        *copy = (struct sp_memory_use){use->instant > from ? use->instant : from, use->bytes, use->node};
    }
    return 0;
}

int sp_movement_narrow(struct sp_movement *part, const struct sp_movement *whole, int64_t from, int64_t to)
{
    if (sp_array_reserve(&part->data, whole->data.count))
        return -ENOMEM;
    SP_EACH (datum, whole->data)
        part->data.items[part->data.count++] = *datum;
    SP_EACH (transfer, whole->transfers) {
        if (transfer->start < from || transfer->start > to)
            continue;
        const struct sp_memory_link *link = &whole->links.items[transfer->link];
        if (sp_movement_add(part, link->source, link->destination, *transfer))
            return -ENOMEM;
    }
    return narrow_uses(part, whole, from, to) ? -ENOMEM : sp_movement_settle(part);
}

static bool is_among(const struct sp_map *ranks, int rank)
{
    return !ranks || sp_map_get(ranks, (uint32_t)rank) != SP_NONE;
}

static void add_bytes(int64_t *sum, uint64_t bytes)
{
    if (__builtin_add_overflow(*sum, bytes, sum))
        *sum = INT64_MAX;
}

void sp_movement_forget(struct sp_profile *profile, const struct sp_map *ranks)
{
    size_t kept = 0;
    SP_EACH (bus, profile->buses)
        if (!is_among(ranks, bus->rank))
            profile->buses.items[kept++] = *bus;
    profile->buses.count = kept;
    SP_EACH (node, profile->memory_nodes) {
        if (!is_among(ranks, node->rank))
            continue;
        node->peak = -1;
        node->refetched = node->refetched < 0 ? -1 : 0;
    }
}

static void add_to_bus(struct sp_profile *profile, const struct sp_bus *bus, bool is_first)
{
    for (size_t i = 0; !is_first && i < profile->buses.count; i++) {
        struct sp_bus *row = &profile->buses.items[i];
        if (row->rank == bus->rank && row->source == bus->source && row->destination == bus->destination) {
            row->transfers += bus->transfers;
            row->bytes += bus->bytes;
            return;
        }
    }
    sp_profile_add_bus(profile, bus);
}

int sp_movement_count(const struct sp_movement *movement, struct sp_profile *profile,
                      const struct sp_map *ranks, bool is_first)
{
    SP_EACH (use, movement->uses) {
        struct sp_memory_node *node = &profile->memory_nodes.items[use->node];
        if (is_among(ranks, node->rank) && (int64_t)use->bytes > node->peak)
            node->peak = (int64_t)use->bytes;
    }
    SP_EACH (link, movement->links) {
        struct sp_memory_node *to = &profile->memory_nodes.items[link->destination];
        if (!is_among(ranks, to->rank))
            continue;
        int64_t bytes = 0;
        SP_EACH_TRANSFER (transfer, movement, link) {
            add_bytes(&bytes, transfer->bytes);
            if (transfer->flags & SP_TRANSFER_REFETCHED && to->refetched >= 0)
                add_bytes(&to->refetched, transfer->bytes);
        }
        add_to_bus(profile,
                   &(struct sp_bus){to->rank, profile->memory_nodes.items[link->source].name, to->name,
                                    link->transfer_count, (uint64_t)bytes},
                   is_first);
    }
    return profile->failed ? -ENOMEM : 0;
}

/* A datum needs room on a node from its first transfer to or from there until its last. */
struct change {
    int64_t instant;
    double bytes; /* negative at the last */
};

static int compare_changes(const void *left, const void *right)
{
    const struct change *a = left, *b = right;
    return a->instant != b->instant ? SP_COMPARE(a->instant, b->instant) : SP_COMPARE(b->bytes, a->bytes);
}

static int find_need(const struct sp_movement *movement, uint32_t node, int64_t *needed)
{
    SP_ARRAY(struct change) changes = {0}; /* two for each datum */
    struct sp_map places = {0};
    int status = 0;
    SP_EACH (link, movement->links) {
        if (link->source != node && link->destination != node)
            continue;
        SP_EACH_TRANSFER (transfer, movement, link) {
            uint32_t place = sp_map_get(&places, transfer->data);
            if (place == SP_NONE) {
                place = (uint32_t)changes.count;
                if (sp_array_extend(&changes, changes.count + 2) ||
                    sp_map_put(&places, transfer->data, place)) {
                    status = -ENOMEM;
                    goto done;
                }
                changes.items[place] = (struct change){INT64_MAX, (double)transfer->bytes};
                changes.items[place + 1] = (struct change){INT64_MIN, -(double)transfer->bytes};
            }
            struct change *first = &changes.items[place], *last = first + 1;
            first->instant = transfer->start < first->instant ? transfer->start : first->instant;
            last->instant = transfer->start > last->instant ? transfer->start : last->instant;
        }
    }
    sp_array_sort(&changes, compare_changes);
    double live = 0, most = 0;
    SP_EACH (change, changes)
        most = fmax(most, live += change->bytes);
    *needed = most < 0x1p63 ? (int64_t)most : INT64_MAX;
done:
    sp_array_free(&changes);
    sp_map_free(&places);
    return status;
}

int sp_movement_find_needs(const struct sp_movement *movement, struct sp_profile *profile)
{
    SP_EACH (link, movement->links) {
        struct sp_memory_node *node = &profile->memory_nodes.items[link->destination];
        if (node->refetched > 0 && !node->needed && find_need(movement, link->destination, &node->needed))
            return -ENOMEM;
    }
    return 0;
}

struct sp_data_label sp_datum_label(struct sp_datum datum)
{
    static const char from[] = " from ";
    struct sp_data_label label;
    char *end = datum.label && strlen(datum.label) < sizeof label.text
                    ? stpcpy(label.text, datum.label)
                    : label.text + snprintf(label.text, sizeof label.text, "data %u", datum.number);
    for (unsigned frames = 2; datum.origin && frames; frames--) {
        size_t length = sp_site_length(datum.origin, frames);
        if (length + sizeof from <= sizeof label.text - (size_t)(end - label.text)) {
            *(char *)mempcpy(stpcpy(end, from), datum.origin, length) = 0;
            break;
        }
    }
    return label;
}

struct sp_node_label sp_node_label(const struct sp_profile *profile, uint32_t node)
{
    struct sp_node_label label = sp_node_name(&profile->memory_nodes.items[node]);
    size_t length = strlen(label.text);
    if (profile->ranks.count > 1)
        snprintf(label.text + length, sizeof label.text - length, " of rank %d",
                 profile->memory_nodes.items[node].rank);
    return label;
}

void sp_movement_free(struct sp_movement *movement)
{
    sp_array_free(&movement->links);
    sp_array_free(&movement->transfers);
    sp_array_free(&movement->data);
    sp_array_free(&movement->uses);
    sp_map_free(&movement->link_index);
}

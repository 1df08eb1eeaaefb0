/* From the transfers and memory nodes of paje.trace to the trace's movement. */
#include "tool/import/order.h"

static int compare_nodes(const void *left, const void *right)
{
    const struct sp_memory_node *a = left, *b = right;
    return a->rank != b->rank ? SP_COMPARE(a->rank, b->rank) : SP_COMPARE(a->id, b->id);
}

void sp_import_order_nodes(const struct sp_import *graph, struct sp_profile *profile)
{
    SP_ARRAY(struct sp_memory_node) nodes = {0};
    profile->failed |= sp_array_reserve(&nodes, graph->known.memory_nodes.count) != 0;
    for (; nodes.items && nodes.count < graph->known.memory_nodes.count; nodes.count++)
        nodes.items[nodes.count] = graph->known.memory_nodes.items[nodes.count];
    sp_array_sort(&nodes, compare_nodes);
    SP_EACH (node, nodes)
        sp_profile_memory_node(profile, node->rank, node->id);
    sp_array_free(&nodes);
}

static int compare_starts(const void *left, const void *right)
{
    return SP_COMPARE(((const struct sp_import_transfer *)left)->start,
                      ((const struct sp_import_transfer *)right)->start);
}

/* By handle. */
struct holders {
    uint32_t datum;
    uint64_t nodes; /* that have had it since a task last wrote it */
};

static bool comes_again(const struct sp_import *graph, const struct sp_import_transfer *transfer,
                        struct holders *all)
{
    struct holders *holders = &all[graph->data.items[transfer->datum].handle];
    uint64_t before = holders->datum == transfer->datum ? holders->nodes : 0;
    if (transfer->source >= 64 || transfer->destination >= 64)
        return false;
    *holders = (struct holders){transfer->datum, before | UINT64_C(1) << transfer->source |
                                                     UINT64_C(1) << transfer->destination};
    return before >> transfer->destination & 1;
}

static int add_transfers(struct sp_import *graph, const struct sp_import_order *order,
                         const struct sp_profile *profile, struct sp_movement *movement, int64_t origin)
{
    struct holders *holders = calloc(graph->handles.count + 1, sizeof *holders);
    int status = holders ? 0 : -ENOMEM;
    sp_array_sort(&graph->transfers, compare_starts);
    size_t next = 0;
    for (size_t i = 0; !status && i < graph->transfers.count; i++) {
        const struct sp_import_transfer *transfer = &graph->transfers.items[i];
        for (;
             next < order->jobs.count && graph->jobs.items[order->jobs.items[next]].start <= transfer->start;
             next++) {
            const struct sp_import_job *job = &graph->jobs.items[order->jobs.items[next]];
            for (uint32_t j = job->first_access; j < job->first_access + job->access_count; j++)
                if (sp_mode_writes(graph->accesses.items[j].mode))
                    holders[graph->accesses.items[j].handle].nodes = 0;
        }
        bool is_named = transfer->datum != SP_NONE;
        struct sp_transfer copy = {transfer->start - origin, transfer->end - origin, transfer->bytes,
                                   is_named ? transfer->datum : (uint32_t)graph->data.count,
                                   .flags = SP_TRANSFER_ANONYMOUS};
        if (is_named)
            copy.flags = comes_again(graph, transfer, holders) ? SP_TRANSFER_REFETCHED : 0;
        status = sp_movement_add(
            movement, sp_profile_find_memory_node(profile, transfer->rank, transfer->source),
            sp_profile_find_memory_node(profile, transfer->rank, transfer->destination), copy);
    }
    free(holders);
    return status;
}

/*
 * FxT does not show what the program writes between tasks. So data counts as fetched again only on a node
 * that must have evicted some, since more was needed there than it ever held. Elsewhere a doubt leaves it
 * unknown.
 */
static int confirm_refetches(const struct sp_import *graph, struct sp_profile *profile,
                             struct sp_movement *movement)
{
    SP_EACH (node, profile->memory_nodes)
        node->refetched = graph->accesses.count ? 0 : -1;
    sp_movement_forget(profile, NULL);
    if (sp_movement_count(movement, profile, NULL, true) || sp_movement_find_needs(movement, profile))
        return -ENOMEM;
    SP_EACH (transfer, movement->transfers) {
        struct sp_memory_node *node =
            &profile->memory_nodes.items[movement->links.items[transfer->link].destination];
        if (transfer->flags & SP_TRANSFER_ANONYMOUS ||
            (node->refetched && !(node->peak > 0 && node->needed > node->peak)))
            node->refetched = -1;
    }
    SP_EACH (transfer, movement->transfers)
        if (profile->memory_nodes.items[movement->links.items[transfer->link].destination].refetched < 0)
            transfer->flags &= SP_TRANSFER_ANONYMOUS;
    return 0;
}

int sp_import_movement(struct sp_import *graph, const struct sp_import_order *order,
                       struct sp_profile *profile, struct sp_movement *movement, int64_t origin, int64_t end)
{
    if (!profile->memory_nodes.count)
        return 0;
    struct sp_movement whole = {0};
    int status = sp_array_reserve(&whole.uses, graph->uses.count);
    for (size_t i = 0; !status && i < graph->uses.count; i++) {
        const struct sp_import_use *use = &graph->uses.items[i];
        whole.uses.items[whole.uses.count++] = (struct sp_memory_use){
            use->instant - origin, use->bytes, sp_profile_find_memory_node(profile, use->rank, use->node)};
    }
    status = status ? status : sp_movement_settle(&whole);
    status = status ? status : sp_movement_narrow(movement, &whole, 0, end - origin);
    sp_movement_free(&whole);
    status = status ? status : add_transfers(graph, order, profile, movement, origin);
    status = status ? status : sp_movement_settle(movement);
    return status ? status : confirm_refetches(graph, profile, movement);
}

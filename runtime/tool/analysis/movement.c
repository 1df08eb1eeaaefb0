#include "tool/analysis/movement.h"

#include "core/base/clock.h"
#include "tool/analysis/kinds.h"

#include <string.h>

/* Fewer are what any data does that one kind of worker makes and another finishes. */
#define BOUNCING_ROUND_TRIPS 2

struct node {
    bool has_workers, is_device;
    struct sp_cover moving;           /* a transfer to or from it was under way */
    struct sp_cover waiting, engaged; /* its workers waited for data; or did that, or ran a kernel */
};

struct datum {
    double bytes, refetched, bounced;
    uint32_t transfers, round_trips;
    uint32_t changes[2]; /* on the link at hand, and on the link back */
};

/* The transfers of about one size on a link. */
struct size {
    int64_t quickest, transfers;
};

struct measuring {
    struct sp_movement_analysis *analysis;
    const struct sp_profile *profile;
    const struct sp_movement *movement;
    struct node *nodes;
    struct sp_cover *busy; /* by link */
    struct datum *data;
};

/* Free of queueing, and of the delay with which StarPU's threads notice an end while they run kernels. */
static int find_least_time(const struct sp_movement *movement, const struct sp_memory_link *link,
                           double *least)
{
    SP_ARRAY(struct size) sizes = {0};
    struct sp_map places = {0};
    int status = 0;
    SP_EACH_TRANSFER (transfer, movement, link) {
        if (transfer->flags & SP_TRANSFER_UNENDED)
            continue;
        uint32_t size_class = sp_size_class(transfer->bytes), place = sp_map_get(&places, size_class);
        if (place == SP_NONE) {
            place = (uint32_t)sizes.count;
            if ((status =
                     sp_array_extend(&sizes, place + 1U) ? -ENOMEM : sp_map_put(&places, size_class, place)))
                break;
        }
        struct size *size = &sizes.items[place];
        int64_t time = transfer->end - transfer->start;
        size->quickest = size->transfers++ ? sp_earlier(size->quickest, time) : time;
    }
    *least = 0;
    SP_EACH (size, sizes)
        *least += sp_seconds(size->quickest) * (double)size->transfers;
    sp_array_free(&sizes);
    sp_map_free(&places);
    return status;
}

static int sum_link(struct measuring *measuring, size_t index)
{
    const struct sp_memory_link *link = &measuring->movement->links.items[index];
    struct sp_link_analysis *sum = &measuring->analysis->links.items[index];
    struct sp_cover *busy = &measuring->busy[index];
    *sum = (struct sp_link_analysis){link->source, link->destination, link->transfer_count, .exact = true};
    double timed = 0;
    bool knows_refetches = measuring->profile->memory_nodes.items[link->destination].refetched >= 0;
    SP_EACH_TRANSFER (transfer, measuring->movement, link) {
        double bytes = (double)transfer->bytes, again = transfer->flags & SP_TRANSFER_REFETCHED ? bytes : 0;
        struct datum *datum = &measuring->data[transfer->data];
        if (!(transfer->flags & SP_TRANSFER_ANONYMOUS)) {
            datum->transfers++;
            datum->bytes += bytes;
            datum->refetched += knows_refetches ? again : NAN;
            measuring->analysis->transfers++;
            measuring->analysis->refetches += again > 0;
            measuring->analysis->refetched += again;
        }
        sum->bytes += bytes;
        sum->refetched += again;
        sum->largest = fmax(sum->largest, bytes);
        sum->blocking += transfer->flags & SP_TRANSFER_BLOCKING ? bytes : 0;
        sum->exact &= (transfer->flags & SP_TRANSFER_EXACT) != 0;
        if (transfer->flags & SP_TRANSFER_UNENDED)
            continue;
        timed += bytes;
        sp_cover_add(busy, transfer->start, transfer->end);
    }
    if (sp_cover_close(busy) || find_least_time(measuring->movement, link, &sum->least))
        return -ENOMEM;
    sum->busy = 2 * timed < sum->bytes ? NAN : sp_seconds(sp_cover_length(busy));
    sum->least = sum->exact ? sum->busy : fmin(sum->least, sum->busy);
    sum->rate = sp_ratio(timed, sum->busy);
    measuring->analysis->bytes += sum->bytes;
    sp_cover_include(&measuring->nodes[link->source].moving, busy);
    sp_cover_include(&measuring->nodes[link->destination].moving, busy);
    return 0;
}

static struct node *node_of(const struct measuring *measuring, uint32_t worker)
{
    const struct sp_worker *row = &measuring->profile->workers.items[worker];
    uint32_t node = sp_profile_find_memory_node(measuring->profile, row->rank, row->memory_node);
    return node == SP_NONE ? NULL : &measuring->nodes[node];
}

/* Only what meets a transfer is kept, so the covers grow with the transfers and not with the tasks. */
static int cover_workers(struct measuring *measuring, const struct sp_trace *trace)
{
    const struct sp_profile *profile = measuring->profile;
    for (size_t i = 0; i < profile->memory_nodes.count; i++)
        if (sp_cover_close(&measuring->nodes[i].moving))
            return -ENOMEM;
    for (uint32_t i = 0; i < profile->workers.count; i++) {
        struct node *node = node_of(measuring, i);
        const char *kind = profile->workers.items[i].kind;
        if (node) {
            node->has_workers = true;
            node->is_device |= kind && strcmp(kind, "CPU") != 0;
        }
    }
    SP_EACH (task, trace->tasks) {
        struct node *node = task->kind == SP_TASK_EXECUTED ? node_of(measuring, task->worker) : NULL;
        int64_t taken = task->start - task->fetch;
        if (!node || !sp_cover_between(&node->moving, taken, task->end))
            continue;
        measuring->analysis->waited += sp_seconds(sp_cover_between(&node->moving, taken, task->start));
        sp_cover_add(&node->waiting, taken, task->start);
        sp_cover_add(&node->engaged, taken, task->end);
    }
    for (size_t i = 0; i < profile->memory_nodes.count; i++)
        if (sp_cover_close(&measuring->nodes[i].waiting) || sp_cover_close(&measuring->nodes[i].engaged))
            return -ENOMEM;
    return 0;
}

static int64_t overlap(const struct sp_cover *few, struct sp_cover *other)
{
    int64_t time = 0;
    for (size_t piece = 0; piece < few->pieces.count; piece++)
        time += sp_cover_between(other, sp_cover_begin(few, piece), sp_cover_end(few, piece));
    return time;
}

/* A link serves the device at one of its ends, or else the end that has workers; the destination first. */
static struct node *served_node(const struct measuring *measuring, const struct sp_memory_link *link)
{
    struct node *from = &measuring->nodes[link->source], *to = &measuring->nodes[link->destination];
    return to->is_device ? to : from->is_device || !to->has_workers ? from : to;
}

static int share_of_makespan(const struct sp_cover *busy, const struct sp_cover *other, struct sp_axis *axis,
                             double *share)
{
    struct sp_cover either = {0};
    sp_cover_include(&either, busy);
    if (other)
        sp_cover_include(&either, other);
    int status = sp_cover_close(&either);
    *share = status ? NAN : sp_ratio((double)overlap(&either, &axis->stretches), (double)axis->length);
    sp_cover_free(&either);
    return status;
}

static int time_links(struct measuring *measuring, struct sp_axis *axis)
{
    const struct sp_memory_link *links = measuring->movement->links.items;
    double all_hidden = 0, all_busy = 0;
    for (size_t i = 0; i < measuring->movement->links.count; i++) {
        struct sp_link_analysis *sum = &measuring->analysis->links.items[i];
        const struct sp_cover *busy = &measuring->busy[i];
        sum->share = sum->both_ways = sum->hidden = NAN;
        if (isnan(sum->busy))
            continue;
        const struct sp_memory_link *back = sp_link_back(measuring->movement, &links[i]);
        if (share_of_makespan(busy, NULL, axis, &sum->share) ||
            share_of_makespan(busy, back ? &measuring->busy[back - links] : NULL, axis, &sum->both_ways))
            return -ENOMEM;
        struct node *to = &measuring->nodes[links[i].destination];
        sum->waited =
            sp_seconds(overlap(busy, &(to->has_workers ? to : &measuring->nodes[links[i].source])->waiting));
        struct node *node = served_node(measuring, &links[i]);
        if (!node->has_workers)
            continue;
        double hidden = sp_seconds(overlap(busy, &node->engaged) - overlap(busy, &node->waiting));
        sum->hidden = sp_ratio(hidden, sum->busy);
        all_hidden += hidden;
        all_busy += sum->busy;
    }
    measuring->analysis->hidden = sp_ratio(all_hidden, all_busy);
    return 0;
}

static void count_round_trips(struct measuring *measuring, const struct sp_memory_link *link,
                              const struct sp_memory_link *back)
{
    const struct sp_memory_link *ways[] = {link, back};
    for (int way = 0; way < 2; way++)
        SP_EACH_TRANSFER (transfer, measuring->movement, ways[way])
            measuring->data[transfer->data].changes[way] += !(transfer->flags & SP_TRANSFER_REFETCHED);
    for (int way = 0; way < 2; way++)
        SP_EACH_TRANSFER (transfer, measuring->movement, ways[way]) {
            struct datum *datum = &measuring->data[transfer->data];
            uint32_t trips = datum->changes[0] < datum->changes[1] ? datum->changes[0] : datum->changes[1];
            datum->changes[0] = datum->changes[1] = 0;
            datum->round_trips += trips;
            if (trips >= BOUNCING_ROUND_TRIPS && !isnan(datum->refetched))
                datum->bounced += 2.0 * trips * (double)transfer->bytes;
        }
}

static struct sp_moved_data describe(const struct measuring *measuring, uint32_t index)
{
    const struct datum *datum = &measuring->data[index];
    const struct sp_transfer *transfer = measuring->movement->transfers.items;
    while (transfer->data != index)
        transfer++;
    uint32_t node = measuring->movement->links.items[transfer->link].source;
    return (struct sp_moved_data){.label = sp_data_label(measuring->movement, index),
                                  .rank = measuring->profile->memory_nodes.items[node].rank,
                                  .transfers = datum->transfers,
                                  .round_trips = isnan(datum->refetched) ? -1 : (int64_t)datum->round_trips,
                                  .size = datum->bytes / datum->transfers,
                                  .bytes = datum->bytes,
                                  .refetched = datum->refetched};
}

static int rank_data(struct measuring *measuring)
{
    struct sp_movement_analysis *analysis = measuring->analysis;
    const struct datum *data = measuring->data;
    uint32_t most[SP_MOST_MOVED + 1], bounciest = 0, most_refetched = SP_NONE;
    size_t count = 0;
    for (uint32_t i = 0; i < measuring->movement->data.count; i++) {
        if (!data[i].transfers)
            continue;
        analysis->data++;
        analysis->bounced += data[i].bounced;
        bounciest = data[i].bounced > data[bounciest].bounced ? i : bounciest;
        if (data[i].refetched > (most_refetched == SP_NONE ? 0 : data[most_refetched].refetched))
            most_refetched = i;
        size_t place = count;
        for (; place && data[most[place - 1]].bytes < data[i].bytes; place--)
            most[place] = most[place - 1];
        most[place] = i;
        count += count < SP_MOST_MOVED;
    }
    if (analysis->bounced > 0)
        analysis->bounciest = describe(measuring, bounciest);
    if (most_refetched != SP_NONE)
        analysis->most_refetched = describe(measuring, most_refetched);
    if (sp_array_extend(&analysis->most, count))
        return -ENOMEM;
    for (size_t i = 0; i < count; i++)
        analysis->most.items[i] = describe(measuring, most[i]);
    return 0;
}

int sp_measure_movement(struct sp_movement_analysis *analysis, const struct sp_profile *profile,
                        const struct sp_trace *trace, struct sp_axis *axis)
{
    const struct sp_movement *movement = &trace->movement;
    *analysis = (struct sp_movement_analysis){.hidden = NAN};
    if (sp_find_repeats(&analysis->messages, trace))
        return -ENOMEM;
    if (!movement->transfers.count)
        return 0;
    struct measuring measuring = {analysis,
                                  profile,
                                  movement,
                                  calloc(profile->memory_nodes.count, sizeof *measuring.nodes),
                                  calloc(movement->links.count, sizeof *measuring.busy),
                                  calloc(movement->data.count, sizeof *measuring.data)};
    int status = measuring.nodes && measuring.busy && measuring.data
                     ? sp_array_extend(&analysis->links, movement->links.count)
                     : -ENOMEM;
    for (size_t i = 0; !status && i < movement->links.count; i++)
        status = sum_link(&measuring, i);
    for (size_t i = 0; !status && i < movement->links.count; i++) {
        const struct sp_memory_link *link = &movement->links.items[i], *back = sp_link_back(movement, link);
        if (back && back > link)
            count_round_trips(&measuring, link, back);
    }
    status = status ? status : cover_workers(&measuring, trace);
    status = status ? status : time_links(&measuring, axis);
    status = status ? status : rank_data(&measuring);

    for (size_t i = 0; measuring.nodes && i < profile->memory_nodes.count; i++) {
        sp_cover_free(&measuring.nodes[i].moving);
        sp_cover_free(&measuring.nodes[i].waiting);
        sp_cover_free(&measuring.nodes[i].engaged);
    }
    for (size_t i = 0; measuring.busy && i < movement->links.count; i++)
        sp_cover_free(&measuring.busy[i]);
    free(measuring.nodes);
    free(measuring.busy);
    free(measuring.data);
    return status;
}

void sp_movement_analysis_free(struct sp_movement_analysis *analysis)
{
    sp_array_free(&analysis->links);
    sp_array_free(&analysis->most);
    sp_repeats_free(&analysis->messages);
}

/* The records of a GPU's own clock: they give tasks their time on the device, and transfers their real times.
 */
#include "tool/graph/parser.h"

#include <math.h>
#include <string.h>

/* How many transfers of a link may begin, on other threads, between a transfer's start and its call of CUDA.
 */
#define OVERTAKING_TRANSFERS 8

/* A program may submit one task many times, but not twice at one instant. */
static uint64_t key_of_run(uint64_t identity, int64_t submit)
{
    return identity * 0x9e3779b97f4a7c15U + (uint64_t)submit;
}

/* CUPTI gives these instants, so a wrong one says nothing against the records around it. */
static int leave_out(struct sp_parser *parser)
{
    sp_profile_add_note(parser->profile,
                        "Some of the GPUs' own times in the trace cannot be right, and are left out.");
    return 0;
}

int sp_take_device_work(struct sp_parser *parser, const struct sp_record *record)
{
    int64_t end = record->device_work.end, duration = record->device_work.duration;
    if (!sp_is_interval(end, duration))
        return leave_out(parser);
    SP_LOADER_ADD(parser->loader, &parser->device_work,
                  key_of_run((uint64_t)record->device_work.identity, record->device_work.submit),
                  end - duration, end);
    return 0;
}

int sp_take_device_copy(struct sp_parser *parser, const struct sp_record *record)
{
    const struct sp_device_copy_fields *copy = &record->device_copy;
    if (!sp_is_interval(copy->end, copy->duration) || !sp_is_instant(copy->called) || copy->bytes < 0 ||
        copy->end - copy->duration < copy->called - SP_DEVICE_CLOCK_SLACK)
        return leave_out(parser);
    SP_LOADER_ADD(parser->loader, &parser->rank->device_copies, copy->end, copy->duration, copy->called,
                  copy->source, copy->destination, copy->bytes);
    return 0;
}

static int by_run(const void *first, const void *second)
{
    const struct sp_device_work *a = first, *b = second;
    return a->run != b->run ? SP_COMPARE(a->run, b->run) : SP_COMPARE(a->start, b->start);
}

/* Of the neighbours that are of one run, and may overlap. */
static int64_t time_covered(const struct sp_device_work *work, const struct sp_device_work *end)
{
    int64_t time = 0, reached = work->start;
    for (uint64_t run = work->run; work < end && work->run == run; work++) {
        if (work->end > reached)
            time += work->end - (work->start > reached ? work->start : reached);
        reached = work->end > reached ? work->end : reached;
    }
    return time;
}

void sp_parser_time_tasks(struct sp_parser *parser)
{
    if (!parser->device_work.count || !parser->identities.count || parser->loader->failed)
        return;
    sp_array_sort(&parser->device_work, by_run);
    const struct sp_device_work *work = parser->device_work.items;
    struct sp_map firsts = {0};
    for (size_t i = parser->device_work.count; i-- && !parser->loader->failed;)
        parser->loader->failed = sp_map_put(&firsts, work[i].run, (uint32_t)i) != 0;

    struct sp_task *tasks =
        parser->trace->tasks.items + parser->trace->tasks.count - parser->identities.count;
    for (size_t i = 0; i < parser->identities.count; i++) {
        /* The profile tells whether the records are whole: a process that was killed leaves them behind. */
        if (tasks[i].kind != SP_TASK_EXECUTED ||
            isnan(parser->profile->workers.items[tasks[i].worker].device))
            continue;
        uint32_t first = sp_map_get(&firsts, key_of_run(parser->identities.items[i], tasks[i].submit));
        if (first != SP_NONE)
            tasks[i].device = time_covered(work + first, work + parser->device_work.count);
    }
    sp_map_free(&firsts);
}

/* StarPU copies directly only between a GPU and the host or another GPU. */
static int device_of(const struct sp_memory_node *node)
{
    static const char prefix[] = "CUDA ";
    return node->name && strncmp(node->name, prefix, strlen(prefix)) == 0
               ? (int)strtol(node->name + strlen(prefix), NULL, 10)
               : SP_HOST;
}

/* The copies that one transfer has been given so far. */
struct share {
    uint64_t bytes;
    int64_t start, end;
};

/* The link's latest transfer that was under way at the call, and has room for the copy; or NULL. */
static const struct sp_transfer *find_transfer(const struct sp_movement *movement,
                                               const struct sp_memory_link *link, const struct share *shares,
                                               const struct sp_device_copy_fields *copy)
{
    size_t low = link->first_transfer;
    for (size_t high = low + link->transfer_count; low < high;) {
        size_t middle = (low + high) / 2;
        if (movement->transfers.items[middle].start <= copy->called)
            low = middle + 1;
        else
            high = middle;
    }
    for (int tried = 0; tried <= OVERTAKING_TRANSFERS && low-- > link->first_transfer; tried++) {
        const struct sp_transfer *transfer = &movement->transfers.items[low];
        if (transfer->end >= copy->called && transfer->bytes - shares[low].bytes >= (uint64_t)copy->bytes)
            return transfer;
    }
    return NULL;
}

/* A host may have several memory nodes, and CUDA does not tell which one a copy came from. */
static void share_out(const struct sp_loader *loader, int rank, const struct sp_device_copy_fields *copy,
                      const int *devices, struct share *shares)
{
    const struct sp_movement *movement = &loader->trace->movement;
    const struct sp_transfer *latest = NULL;
    SP_EACH (link, movement->links) {
        if (loader->profile->memory_nodes.items[link->source].rank != rank ||
            devices[link->source] != copy->source || devices[link->destination] != copy->destination)
            continue;
        const struct sp_transfer *transfer = find_transfer(movement, link, shares, copy);
        latest = transfer && (!latest || transfer->start > latest->start) ? transfer : latest;
    }
    if (!latest)
        return;
    struct share *share = &shares[latest - movement->transfers.items];
    int64_t start = copy->end - copy->duration;
    share->start = share->bytes && share->start < start ? share->start : start;
    share->end = share->bytes && share->end > copy->end ? share->end : copy->end;
    share->bytes += (uint64_t)copy->bytes;
}

static int by_call(const void *a, const void *b)
{
    return SP_COMPARE(((const struct sp_device_copy_fields *)a)->called,
                      ((const struct sp_device_copy_fields *)b)->called);
}

/*
 * A transfer makes its calls at once, so they fill it before a copy of the program's own can. Only one whose
 * bytes are all accounted for gets the device's times.
 */
static void time_transfers(struct sp_loader *loader, int *devices, struct share *shares)
{
    struct sp_movement *movement = &loader->trace->movement;
    for (size_t node = 0; node < loader->profile->memory_nodes.count; node++)
        devices[node] = device_of(&loader->profile->memory_nodes.items[node]);
    SP_EACH (rank, loader->ranks) {
        sp_array_sort(&rank->device_copies, by_call);
        SP_EACH (copy, rank->device_copies)
            if (copy->source != copy->destination && copy->end <= rank->last + SP_DEVICE_CLOCK_SLACK)
                share_out(loader, rank->rank, copy, devices, shares);
    }
    SP_EACH (transfer, movement->transfers) {
        const struct share *share = &shares[transfer - movement->transfers.items];
        if (!share->bytes || share->bytes != transfer->bytes)
            continue;
        transfer->start = share->start;
        transfer->end = share->end;
        transfer->flags =
            ((transfer->flags & ~(unsigned)SP_TRANSFER_UNENDED) | SP_TRANSFER_EXACT) & UINT8_MAX;
    }
    loader->failed |= sp_movement_settle(movement) != 0;
}

void sp_loader_time_transfers(struct sp_loader *loader)
{
    size_t copies = 0, transfers = loader->trace->movement.transfers.count;
    SP_EACH (rank, loader->ranks)
        copies += rank->device_copies.count;
    if (!copies || !transfers)
        return;
    int *devices = calloc(loader->profile->memory_nodes.count, sizeof *devices);
    struct share *shares = calloc(transfers, sizeof *shares);
    if (devices && shares)
        time_transfers(loader, devices, shares);
    else
        loader->failed = true;
    free(devices);
    free(shares);
}

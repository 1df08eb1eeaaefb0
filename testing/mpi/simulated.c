#include "simulated.h"

#include <math.h>
#include <string.h>
#include <time.h>

/* What a rank has sent, which is all for one other. */
struct outbox {
    SP_ARRAY(char) bytes;
    size_t read;
    int to;
    double sent; /* on the sender's clock */
};

struct turn {
    struct outbox *outboxes;
    double origin; /* of this rank's clock, which a wait moves back */
    int senders;
};

static double processor_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static int put(const struct sp_link *link, int to, const void *bytes, size_t length)
{
    struct turn *turn = link->state;
    struct outbox *outbox = &turn->outboxes[link->rank];
    if ((outbox->bytes.count && outbox->to != to) ||
        sp_array_reserve(&outbox->bytes, outbox->bytes.count + length))
        abort();
    memcpy(outbox->bytes.items + outbox->bytes.count, bytes, length);
    outbox->bytes.count += length;
    outbox->to = to;
    outbox->sent = processor_time() - turn->origin;
    return 0;
}

/* A real rank would wait for ever where this aborts. */
static int take(const struct sp_link *link, int from, void *bytes, size_t length)
{
    struct turn *turn = link->state;
    struct outbox *outbox = &turn->outboxes[from];
    if (outbox->to != link->rank || outbox->read + length > outbox->bytes.count)
        abort();
    if (!outbox->read) {
        turn->senders++;
        turn->origin = fmin(turn->origin, processor_time() - outbox->sent);
    }
    memcpy(bytes, outbox->bytes.items + outbox->read, length);
    outbox->read += length;
    if (outbox->read == outbox->bytes.count)
        sp_array_free(&outbox->bytes);
    return 0;
}

void simulate(struct simulation *simulation)
{
    struct outbox *outboxes = calloc((size_t)simulation->size, sizeof *outboxes);
    if (!outboxes)
        abort();
    for (int rank = simulation->size - 1; rank >= 0; rank--) {
        sp_profile_free(&simulation->merged.profile);
        simulation->merged = (struct sp_share){0};
        simulation->fill(&simulation->merged, rank, simulation);
        struct turn turn = {outboxes, processor_time(), 0};
        sp_tree_merge(&(struct sp_link){rank, simulation->size, put, take, &turn}, &simulation->merged);
        simulation->seconds = processor_time() - turn.origin;
        if (turn.senders > simulation->most_senders)
            simulation->most_senders = turn.senders;
    }
    for (int rank = 0; rank < simulation->size; rank++) {
        simulation->unread +=
            outboxes[rank].bytes.items ? outboxes[rank].bytes.count - outboxes[rank].read : 0;
        sp_array_free(&outboxes[rank].bytes);
    }
    free(outboxes);
}

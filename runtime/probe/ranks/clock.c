#include "probe/ranks/clock.h"

#include "core/base/clock.h"

enum {
    EXCHANGES = 12
};

/*
 * The parent reads its clock between our question and its answer, which bounds the offset on both sides,
 * however long either takes. Clocks that may be the same are taken to be, as on one machine they are.
 */
static struct sp_clock_reading ask_parent(const struct sp_link *link, int parent)
{
    int64_t lowest = INT64_MIN, highest = INT64_MAX, answered = 0, parents_offset;
    /* It comes once the parent knows it, and has time for us. */
    int status = link->receive(link, parent, &parents_offset, sizeof parents_offset);
    for (int i = 0; !status && i < EXCHANGES; i++) {
        int64_t asked = sp_clock_ns(), theirs = 0;
        status = link->send(link, parent, &asked, sizeof asked) ||
                 link->receive(link, parent, &theirs, sizeof theirs);
        answered = sp_clock_ns();
        lowest = theirs - answered > lowest ? theirs - answered : lowest;
        highest = theirs - asked < highest ? theirs - asked : highest;
    }
    if (status)
        return (struct sp_clock_reading){0};
    int64_t offset = lowest <= 0 && highest >= 0 ? 0 : lowest + (highest - lowest) / 2;
    return (struct sp_clock_reading){answered, parents_offset + offset};
}

static void answer_child(const struct sp_link *link, int child, int64_t offset)
{
    int status = link->send(link, child, &offset, sizeof offset);
    for (int i = 0; !status && i < EXCHANGES; i++) {
        int64_t now;
        status = link->receive(link, child, &now, sizeof now);
        now = sp_clock_ns();
        status = status || link->send(link, child, &now, sizeof now);
    }
}

int64_t sp_clock_base(void)
{
    const int64_t period = INT64_C(1) << 58; /* nine years: a trace has no room for the time since 1970 */
    struct timespec date;
    clock_gettime(CLOCK_REALTIME, &date);
    return sp_timespec_ns(date) % period - sp_clock_ns();
}

struct sp_clock_reading sp_clock_compare(const struct sp_link *link, int64_t base)
{
    struct sp_clock_reading reading = {sp_clock_ns(), base};
    if (link->rank)
        reading = ask_parent(link, sp_tree_parent(link->rank));
    /* The last child has the most descendants, who wait for it. */
    int children[32], count = 0;
    for (int child = link->rank; (child = sp_tree_next_child(link, child)) >= 0;)
        children[count++] = child;
    while (count)
        answer_child(link, children[--count], reading.offset);
    return reading;
}

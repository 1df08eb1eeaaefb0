/* As in graph/edges.c, like accesses that follow each other form a group, which depends on the one before. */
#include "tool/report/export/lineage.h"

/* Together these bound the memory at about 130 MB. */
#define MOST_DATA (1U << 19)
#define MOST_TASKS (1U << 22)

/* When there are too many tasks, the larger groups go first. Most hold readers that no writer will follow. */
#define LARGEST_LASTING_GROUP 2

struct sp_datum_history {
    struct sp_task_group groups[2]; /* the latest is the second */
    uint8_t mode;                   /* of the latest, as `group_mode` gives it */
};

/* Group 0 is the latest of the pieces before. */
struct sp_datum_in_piece {
    uint32_t
        place; /* in the lineage plus one; 0 until it is met, or SP_NONE if its file gives it no number */
    uint32_t group, last_group;
    uint8_t mode;
};

/* A task that becomes part of a datum's history. SP_NONE stands for some that are not known. */
struct entry {
    struct sp_task_group *group;
    uint32_t number;
};
typedef SP_ARRAY(struct entry) entries;

static enum sp_mode_of_access group_mode(const struct sp_task *task, enum sp_mode_of_access mode)
{
    return mode == SP_READ || mode == SP_REDUCED || (mode == SP_COMMUTED && !task->added) ? mode : SP_WRITTEN;
}

static void step(struct sp_datum_in_piece *datum, const struct sp_task *task, enum sp_mode_of_access mode)
{
    mode = group_mode(task, mode);
    datum->group += mode == SP_WRITTEN || mode != datum->mode;
    datum->mode = (uint8_t)mode;
}

static void empty(struct sp_lineage *lineage, struct sp_task_group *group, bool has_more)
{
    lineage->tasks -= group->numbers.count;
    group->numbers.count = 0;
    group->has_more = has_more;
}

static void forget_data(struct sp_lineage *lineage)
{
    for (size_t i = 0; i < lineage->places.capacity; i++)
        if (lineage->places.slots[i].value_plus_one &&
            (uint32_t)lineage->places.slots[i].key > lineage->forgotten)
            lineage->forgotten = (uint32_t)lineage->places.slots[i].key;
    SP_EACH (datum, lineage->data)
        for (size_t i = 0; i < SP_LENGTH(datum->groups); i++)
            sp_array_free(&datum->groups[i].numbers);
    sp_array_free(&lineage->data);
    sp_map_free(&lineage->places);
    lineage->tasks = 0;
}

static void forget_large_groups(struct sp_lineage *lineage)
{
    SP_EACH (datum, lineage->data) {
        for (size_t i = 0; i < SP_LENGTH(datum->groups); i++) {
            if (datum->groups[i].numbers.count <= LARGEST_LASTING_GROUP)
                continue;
            empty(lineage, &datum->groups[i], true);
            sp_array_free(&datum->groups[i].numbers);
        }
    }
}

static int meet_datum(struct sp_lineage *lineage, const struct sp_trace *trace, const struct sp_task *task,
                      uint32_t data)
{
    struct sp_datum_in_piece *datum = &lineage->piece.items[data];
    uint32_t number = trace->movement.data.items[data].number;
    datum->place = SP_NONE;
    if (!number)
        return 0;
    uint64_t key = sp_map_pair((uint32_t)trace->threads.items[task->thread].rank, number);
    uint32_t place = sp_map_get(&lineage->places, key);
    if (place == SP_NONE) {
        place = (uint32_t)lineage->data.count;
        struct sp_datum_history *history = sp_array_push(&lineage->data);
        if (!history || sp_map_put(&lineage->places, key, place))
            return -ENOMEM;
        history->mode = SP_WRITTEN;
        history->groups[1].has_more = number <= lineage->forgotten;
    }
    datum->place = place + 1;
    datum->mode = lineage->data.items[place].mode;
    return 0;
}

static bool lacks_send(const struct sp_trace *trace, uint32_t receive)
{
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(trace, receive, &count);
    for (size_t i = 0; i < count; i++)
        if (trace->tasks.items[predecessors[i]].kind == SP_TASK_SEND)
            return false;
    return trace->ranks_linked;
}

static int recall_task(struct sp_lineage *lineage, struct sp_task_facts *facts, uint32_t index, bool is_first)
{
    const struct sp_trace *trace = facts->trace;
    const struct sp_task *task = &trace->tasks.items[index];
    bool is_cut_off = lineage->declares;
    size_t count;
    const struct sp_data_access *accesses = sp_trace_accesses(trace, task, &count);
    for (size_t i = 0; i < count; i++) {
        if (!accesses[i].is_ordered)
            continue;
        struct sp_datum_in_piece *datum = &lineage->piece.items[accesses[i].data];
        if (!datum->place && meet_datum(lineage, trace, task, accesses[i].data))
            return -ENOMEM;
        step(datum, task, accesses[i].mode);
        if (datum->group > 1)
            continue;
        is_cut_off |= datum->place == SP_NONE || task->added;
        if (datum->place == SP_NONE)
            continue;
        const struct sp_task_group **group = sp_array_push(&facts->earlier);
        if (!group)
            return -ENOMEM;
        *group = &lineage->data.items[datum->place - 1].groups[datum->group];
    }
    facts->first_earlier.items[index + 1] = (uint32_t)facts->earlier.count;
    /* A send may also end after the piece of its receive. */
    if ((is_cut_off && !is_first) || (task->kind == SP_TASK_RECEIVE && lacks_send(trace, index)))
        facts->marks[index] |= SP_MARK_CUT_OFF;
    return 0;
}

int sp_lineage_recall(struct sp_lineage *lineage, struct sp_task_facts *facts, bool is_first)
{
    const struct sp_trace *trace = facts->trace;
    if (lineage->data.count > MOST_DATA)
        forget_data(lineage);
    if (lineage->tasks > MOST_TASKS)
        forget_large_groups(lineage);
    lineage->piece.count = 0;
    /* The facts will point into the histories, which must not move meanwhile. */
    if (sp_array_reserve(&lineage->data, lineage->data.count + trace->movement.data.count) ||
        sp_array_extend(&lineage->piece, trace->movement.data.count) ||
        sp_array_extend(&facts->first_earlier, trace->tasks.count + 1))
        return -ENOMEM;
    int status = 0;
    for (uint32_t i = 0; !status && i < trace->tasks.count; i++)
        status = recall_task(lineage, facts, i, is_first);
    return status;
}

static int add_entry(entries *list, struct sp_task_group *group, uint32_t number)
{
    struct entry *entry = sp_array_push(list);
    if (entry)
        *entry = (struct entry){group, number};
    return entry ? 0 : -ENOMEM;
}

/* A task with no kernel hands its own predecessors on. Accesses do not tell which task ends a reduction. */
static int add_member(entries *list, struct sp_task_group *group, struct sp_task_facts *facts, uint32_t task)
{
    const struct sp_task *member = &facts->trace->tasks.items[task];
    if (member->kind == SP_TASK_EXECUTED)
        return add_entry(list, group, member->added ? SP_NONE : sp_task_number(facts->trace, task));
    if (list->count > MOST_TASKS / 4)
        return add_entry(list, group, SP_NONE);
    int status = sp_number_predecessors(facts, task);
    SP_EACH (number, facts->numbers)
        status = status ? status : add_entry(list, group, *number);
    return status || !facts->has_more ? status : add_entry(list, group, SP_NONE);
}

static bool has_history(const struct sp_datum_in_piece *datum)
{
    return datum->place && datum->place != SP_NONE;
}

static int list_members(entries *list, struct sp_lineage *lineage, struct sp_task_facts *facts)
{
    const struct sp_trace *trace = facts->trace;
    int status = 0;
    for (uint32_t task = 0; task < trace->tasks.count; task++) {
        size_t count;
        const struct sp_data_access *accesses = sp_trace_accesses(trace, &trace->tasks.items[task], &count);
        for (size_t i = 0; !status && i < count; i++) {
            struct sp_datum_in_piece *datum = &lineage->piece.items[accesses[i].data];
            if (!accesses[i].is_ordered || !has_history(datum))
                continue;
            step(datum, &trace->tasks.items[task], accesses[i].mode);
            struct sp_task_group *groups = lineage->data.items[datum->place - 1].groups;
            if (datum->group + 1 >= datum->last_group)
                status = add_member(list, &groups[datum->group == datum->last_group], facts, task);
        }
    }
    return status;
}

static void shift_groups(struct sp_lineage *lineage, const struct sp_datum_in_piece *datum)
{
    struct sp_datum_history *history = &lineage->data.items[datum->place - 1];
    history->mode = datum->mode;
    for (uint32_t i = 0; i < datum->last_group && i < SP_LENGTH(history->groups); i++) {
        struct sp_task_group oldest = history->groups[0];
        empty(lineage, &oldest, false);
        history->groups[0] = history->groups[1];
        history->groups[1] = oldest;
    }
}

static int enter(struct sp_lineage *lineage, struct entry entry)
{
    struct sp_task_group *group = entry.group;
    if (entry.number == SP_NONE || group->numbers.count > SP_MAX_INDIRECT_PREDECESSORS) {
        group->has_more = true;
        return 0;
    }
    if (sp_array_reserve(&group->numbers, group->numbers.count + 1))
        return -ENOMEM;
    group->numbers.items[group->numbers.count++] = entry.number;
    lineage->tasks++;
    return 0;
}

/* The histories change only once all members are listed, since listing them reads the histories. */
int sp_lineage_record(struct sp_lineage *lineage, struct sp_task_facts *facts)
{
    SP_EACH (datum, lineage->piece)
        if (has_history(datum))
            *datum = (struct sp_datum_in_piece){datum->place, 0, datum->group,
                                                lineage->data.items[datum->place - 1].mode};
    entries list = {0};
    int status = list_members(&list, lineage, facts);
    SP_EACH (datum, lineage->piece)
        if (has_history(datum))
            shift_groups(lineage, datum);
    SP_EACH (entry, list)
        status = status ? status : enter(lineage, *entry);
    sp_array_free(&list);
    return status;
}

void sp_lineage_free(struct sp_lineage *lineage)
{
    forget_data(lineage);
    sp_array_free(&lineage->piece);
}

/*
 * Longest paths from one slice of a rank into the next. They pass through data, which is known by its number
 * in every slice. Other dependencies end at a cut, so the true paths may be longer.
 */
#include "tool/analysis/slices/steps.h"
#include "tool/analysis/sort.h"

/* With more data than this, the paths that end at them are forgotten. */
#define MOST_DATA (1U << 18)

/* Two accesses of one of these classes are not ordered, unless both write. */
enum access_class {
    WRITES,
    READS,
    COMMUTES,
    ACCESS_CLASSES
};

struct sp_datum_paths {
    struct sp_path_lengths of[ACCESS_CLASSES];
    /* Commuting writes take turns: they end no sooner than the first can begin, plus the time of them all. */
    struct sp_path_lengths earliest, turns;
    bool takes_turns;
};

static enum access_class class_of(enum sp_mode_of_access mode)
{
    if (mode == SP_COMMUTED || mode == SP_REDUCED)
        return COMMUTES;
    return sp_mode_writes(mode) ? WRITES : READS;
}

static void lengthen(struct sp_path_lengths *into, const struct sp_path_lengths *from)
{
    for (int measure = 0; measure < SP_PATH_MEASURES; measure++)
        into->of[measure] = sp_later(into->of[measure], from->of[measure]);
}

/* For each datum of the slice, its place in `ends`, or SP_NONE. NULL without memory. */
static uint32_t *place_data(struct sp_path_ends *ends, const struct sp_trace *slice)
{
    if (ends->data.count > MOST_DATA)
        sp_path_ends_free(ends);
    uint32_t *places = calloc(slice->movement.data.count + 1, sizeof *places);
    for (size_t i = 0; places && i < slice->movement.data.count; i++) {
        uint32_t number = slice->movement.data.items[i].number;
        places[i] = sp_map_get(&ends->places, number);
        if (!number || places[i] != SP_NONE)
            continue;
        places[i] = (uint32_t)ends->data.count;
        if (sp_array_extend(&ends->data, ends->data.count + 1) != 0 ||
            sp_map_put(&ends->places, number, places[i])) {
            free(places);
            return NULL;
        }
    }
    return places;
}

static void pass_access(struct sp_datum_paths *datum, enum sp_mode_of_access mode,
                        const struct sp_path_lengths *release, const struct sp_path_lengths *own)
{
    struct sp_path_lengths ended = *own;
    for (int i = 0; mode == SP_COMMUTED && i < SP_PATH_MEASURES; i++) {
        datum->earliest.of[i] =
            datum->takes_turns ? sp_earlier(datum->earliest.of[i], release->of[i]) : release->of[i];
        datum->turns.of[i] = (datum->takes_turns ? datum->turns.of[i] : 0) + own->of[i] - release->of[i];
        ended.of[i] = sp_later(ended.of[i], datum->earliest.of[i] + datum->turns.of[i]);
    }
    datum->takes_turns = mode == SP_COMMUTED;
    lengthen(&datum->of[class_of(mode)], &ended);
}

static void pass_task(struct sp_path_lengths *paths, struct sp_datum_paths *data, const uint32_t *places,
                      const struct sp_machine *machine, size_t index)
{
    const struct sp_task *task = &machine->trace->tasks.items[index];
    struct sp_path_lengths own = {0};
    size_t count;
    const uint32_t *predecessors = sp_trace_predecessors(machine->trace, index, &count);
    for (size_t i = 0; i < count; i++)
        lengthen(&own, &paths[predecessors[i]]);
    const struct sp_data_access *accesses = sp_trace_accesses(machine->trace, task, &count);
    for (size_t i = 0; i < count; i++) {
        enum access_class own_class = class_of(accesses[i].mode);
        for (unsigned other = 0;
             accesses[i].is_ordered && places[accesses[i].data] != SP_NONE && other < ACCESS_CLASSES; other++)
            if (other != own_class || other == WRITES)
                lengthen(&own, &data[places[accesses[i].data]].of[other]);
    }
    struct sp_path_lengths release = own;
    int64_t time = sp_least_time(machine, index);
    own.of[SP_STAGE_TIME] += time;
    own.of[SP_RUN_TIME] += time;
    own.of[SP_STAGE_TASKS] += task->kind == SP_TASK_EXECUTED;
    own.of[SP_RUN_TASKS] += task->kind == SP_TASK_EXECUTED;
    paths[index] = own;
    for (size_t i = 0; i < count; i++)
        if (accesses[i].is_ordered && places[accesses[i].data] != SP_NONE)
            pass_access(&data[places[accesses[i].data]], accesses[i].mode, &release, &own);
}

int sp_continue_paths(struct sp_path_lengths *longest, struct sp_path_ends *ends,
                      const struct sp_analysis *analysis, const struct sp_trace *slice)
{
    *longest = (struct sp_path_lengths){0};
    if (!slice->part.cut.continues)
        SP_EACH (datum, ends->data) {
            datum->takes_turns = false;
            for (int which = 0; which < ACCESS_CLASSES; which++)
                datum->of[which].of[SP_STAGE_TIME] = datum->of[which].of[SP_STAGE_TASKS] = 0;
        }
    struct sp_machine machine = sp_machine_of(&analysis->schedule, slice);
    uint32_t *places = place_data(ends, slice);
    struct sp_path_lengths *paths = calloc(slice->tasks.count + 1, sizeof *paths);
    int status = places && paths ? 0 : -ENOMEM;
    for (size_t i = 0; !status && i < slice->tasks.count; i++) {
        pass_task(paths, ends->data.items, places, &machine, i);
        lengthen(longest, &paths[i]);
    }
    for (size_t i = 0; !status && i < slice->movement.data.count; i++)
        if (places[i] != SP_NONE)
            lengthen(longest, &ends->data.items[places[i]].of[COMMUTES]);
    free(places);
    free(paths);
    return status;
}

void sp_path_ends_free(struct sp_path_ends *ends)
{
    sp_map_free(&ends->places);
    sp_array_free(&ends->data);
}

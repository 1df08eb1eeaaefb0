/* From the addresses in tasks.rec, the registrations in paje.trace and the names in data.rec, to each task's
 * data. */
#include "tool/import/order.h"
#include "tool/model/accesses.h"

/*
 * data.rec has a record for each registration of an address, in their order. A link has only two coordinates,
 * which are 0 also for data that has none: they count if any data of that name has others.
 */
static int label_data(const struct sp_import *graph, struct sp_profile *profile, struct sp_movement *movement)
{
    struct sp_map placed_names = {0};
    int status = sp_array_extend(&movement->data, graph->data.count + 1);
    SP_EACH (datum, graph->data)
        if (!status && (datum->coordinates[0] || datum->coordinates[1]))
            status = sp_map_put(&placed_names, (uintptr_t)datum->name, 0);
    for (size_t i = 0; !status && i < graph->data.count; i++) {
        const struct sp_import_datum *datum = &graph->data.items[i];
        uint32_t described = sp_import_look_up(graph, &graph->labels, datum);
        struct sp_data_label label =
            sp_data_label_of(datum->name, datum->coordinates,
                             sp_map_get(&placed_names, (uintptr_t)datum->name) == SP_NONE ? 0 : 2);
        const char *text = described != SP_NONE ? graph->names.texts.items[described] : label.text;
        movement->data.items[i].label = *text ? sp_profile_text(profile, text) : NULL;
    }
    if (!status)
        movement->data.items[graph->data.count].label = sp_profile_text(profile, "not known");
    sp_map_free(&placed_names);
    return status;
}

/* The datum that the handle stands for at an instant. Tasks ask in the order of their starts. */
static uint32_t datum_at(struct sp_import *graph, uint32_t handle, int64_t instant)
{
    if (graph->handles.items[handle].first_datum == SP_NONE)
        return sp_import_add_datum(graph, handle, SP_NO_TIME);
    const struct sp_import_datum *data = graph->data.items;
    uint32_t *datum = &graph->handles.items[handle].first_datum;
    while (data[*datum].next != SP_NONE && data[data[*datum].next].since <= instant)
        *datum = data[*datum].next;
    return *datum;
}

static int give_data(struct sp_import *graph, const struct sp_import_job *job, struct sp_trace *trace,
                     struct sp_task *task)
{
    for (uint32_t i = 0; i < job->access_count; i++) {
        struct sp_import_access access = graph->accesses.items[job->first_access + i];
        uint32_t datum = datum_at(graph, access.handle, job->start);
        /* The files do not say where sequential consistency was off. */
        struct sp_data_access taken = {.data = datum & (SP_MAX_DATA - 1),
                                       .mode = access.mode & 7U,
                                       .is_ordered = access.mode != SP_SCRATCHED};
        if (datum == SP_NONE || sp_trace_add_access(trace, task, taken))
            return -ENOMEM;
    }
    return job->tag ? sp_trace_set_tag(trace, task, job->tag) : 0;
}

int sp_import_data(struct sp_import *graph, const struct sp_import_order *order, struct sp_profile *profile,
                   struct sp_trace *trace)
{
    int status = 0;
    for (size_t i = 0; !status && i < order->jobs.count; i++)
        status = give_data(graph, &graph->jobs.items[order->jobs.items[i]], trace, &trace->tasks.items[i]);
    return status ? status : label_data(graph, profile, &trace->movement);
}

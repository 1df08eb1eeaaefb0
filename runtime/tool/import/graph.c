#include "core/store/profile_json.h"
#include "tool/import/import.h"

#include <ctype.h>
#include <string.h>

uint32_t sp_import_add_job(struct sp_import *graph, int rank, enum sp_task_kind kind)
{
    struct sp_import_job *job = graph->jobs.count < SP_NONE - 2 ? sp_array_push(&graph->jobs) : NULL;
    if (!job)
        return SP_NONE;
    *job = (struct sp_import_job){.submit = SP_NO_TIME,
                                  .ready = SP_NO_TIME,
                                  .start = SP_NO_TIME,
                                  .end = SP_NO_TIME,
                                  .kernel = SP_NONE,
                                  .name = SP_NONE,
                                  .source = SP_NONE,
                                  .rank = rank,
                                  .kind = (uint8_t)kind,
                                  .described = true};
    return (uint32_t)(graph->jobs.count - 1);
}

uint32_t sp_import_find_job(struct sp_import *graph, int rank, uint64_t id)
{
    uint64_t key = sp_import_key(rank, id);
    uint32_t job = sp_map_get(&graph->by_id, key);
    if (job != SP_NONE)
        return job;
    job = sp_import_add_job(graph, rank, SP_TASK_CONTROL);
    if (job == SP_NONE || sp_map_put(&graph->by_id, key, job))
        return SP_NONE;
    graph->jobs.items[job].described = false;
    return job;
}

uint32_t sp_import_find_handle(struct sp_import *graph, int rank, uint64_t address)
{
    /* Ranks may have the same addresses, whose highest 16 bits are never in use. */
    uint64_t key = address ^ (uint64_t)rank << 48;
    uint32_t handle = sp_map_get(&graph->by_address, key);
    if (handle != SP_NONE)
        return handle;
    handle = (uint32_t)graph->handles.count;
    if (sp_array_extend(&graph->handles, graph->handles.count + 1) ||
        sp_map_put(&graph->by_address, key, handle))
        return SP_NONE;
    graph->handles.items[handle] = (struct sp_import_handle){.first_datum = SP_NONE, .datum = SP_NONE};
    return handle;
}

uint32_t sp_import_add_datum(struct sp_import *graph, uint32_t handle, int64_t since)
{
    uint32_t index = (uint32_t)graph->data.count;
    if (handle == SP_NONE || index + 1 >= SP_MAX_DATA || sp_array_extend(&graph->data, graph->data.count + 1))
        return SP_NONE;
    struct sp_import_handle *row = &graph->handles.items[handle];
    graph->data.items[index] = (struct sp_import_datum){
        .since = since, .handle = handle, .registration = row->registrations, .next = SP_NONE};
    row->registrations += since != SP_NO_TIME;
    *(row->datum == SP_NONE ? &row->first_datum : &graph->data.items[row->datum].next) = index;
    return row->datum = index;
}

int sp_import_add_edge(struct sp_import *graph, uint32_t from, uint32_t to)
{
    if (from == SP_NONE || to == SP_NONE || graph->edges.count == SP_NONE - 1 ||
        sp_array_reserve(&graph->edges, graph->edges.count + 1))
        return -ENOMEM;
    if (from != to)
        graph->edges.items[graph->edges.count++] = (struct sp_import_edge){from, to};
    return 0;
}

uint32_t sp_import_look_up(const struct sp_import *graph, const struct sp_map *map,
                           const struct sp_import_datum *datum)
{
    const struct sp_import_handle *handle = &graph->handles.items[datum->handle];
    return handle->records == (handle->registrations ? handle->registrations : 1)
               ? sp_map_get(map, sp_map_pair(datum->handle, datum->registration))
               : SP_NONE;
}

const char *sp_import_parse_id(const char *text, int base, int *rank, uint64_t *id)
{
    size_t digits = strspn(text, "0123456789");
    if (digits && text[digits] == '_') {
        long prefix = strtol(text, NULL, 10);
        if (prefix >= SP_MAX_RANKS)
            return NULL;
        *rank = (int)prefix;
        text += digits + 1;
    }
    if (!isxdigit((unsigned char)*text))
        return NULL;
    char *end;
    errno = 0;
    *id = strtoull(text, &end, base);
    return errno || end == text || (base == 10 && *id >> SP_IMPORT_ID_BITS) ? NULL : end;
}

/* As milliseconds, the limit is thirty years: sums of two still fit in 64 bits of nanoseconds. */
bool sp_import_parse_real(char *text, double *number)
{
    /* StarPU prints in the program's locale when it converts its own trace, and never groups digits. */
    char *comma = strchr(text, ','), *end;
    if (comma)
        *comma = '.';
    double value = strtod(text, &end);
    if (comma)
        *comma = ',';
    bool is_one = end != text && !*end && value >= 0 && value <= 1e12;
    if (is_one)
        *number = value;
    return is_one;
}

void sp_import_free(struct sp_import *graph)
{
    sp_array_free(&graph->jobs);
    sp_array_free(&graph->edges);
    sp_array_free(&graph->deliveries);
    sp_names_free(&graph->names);
    sp_names_free(&graph->tags);
    sp_array_free(&graph->accesses);
    sp_array_free(&graph->handles);
    sp_array_free(&graph->data);
    sp_array_free(&graph->transfers);
    sp_array_free(&graph->uses);
    sp_map_free(&graph->labels);
    sp_map_free(&graph->mpi_tags);
    sp_map_free(&graph->by_mpi_tag);
    sp_map_free(&graph->message_ends);
    sp_map_free(&graph->by_address);
    sp_map_free(&graph->by_id);
    sp_map_free(&graph->by_tag);
    sp_profile_free(&graph->known);
    *graph = (struct sp_import){0};
}

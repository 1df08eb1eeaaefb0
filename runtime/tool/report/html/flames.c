/* The samples of a run, summed by stack for each flame graph and period. The page builds the trees. */
#include "tool/report/html/parts.h"

enum {
    MOST_SUMS = 6000,
    MOST_FRAME_BYTES = 1000000
};

/* The samples of one graph, period and stack. */
struct sum {
    const struct sp_sample *first;
    uint64_t samples;
    double time;
    bool is_rare; /* left out, and counted in a sum that has no stack */
};

struct flames {
    const struct sp_page *page;
    SP_ARRAY(struct sum) sums;
    struct sp_map graph_index, sum_index, frame_index, function_index;
    json_t *graphs, *frames, *functions;
    size_t bytes;
    bool failed;
};

/* Gives the key's number among the entries, or SP_NONE if it is new: then its entry is to be appended. */
static uint32_t find_or_reserve(struct flames *flames, struct sp_map *index, uint64_t key, size_t next)
{
    uint32_t number = sp_map_get(index, key);
    if (number == SP_NONE)
        flames->failed |= sp_map_put(index, key, (uint32_t)next) != 0;
    return number;
}

/* A kernel has a graph of its own. The program's code has one, and so has StarPU's around all kernels. */
static uint32_t graph_of(struct flames *flames, const struct sp_sample *sample)
{
    uint32_t kernel = sample->owner == SP_OWNER_KERNEL ? sample->kernel : SP_NONE;
    size_t next = flames->graph_index.count;
    uint32_t number = find_or_reserve(flames, &flames->graph_index, sp_map_pair(sample->owner, kernel), next);
    if (number != SP_NONE)
        return number;
    const char *name = kernel == SP_NONE ? NULL : flames->page->profile->kernels.items[kernel].name;
    flames->graphs = sp_json_append(
        flames->graphs,
        SP_JSON_OBJECT({"kernel", sp_html_name(name)}, {"owner", json_string(sp_owner_names[sample->owner])},
                       {"meaning", json_string(sp_owner_meanings[sample->owner])}));
    return (uint32_t)next;
}

static void add(struct flames *flames, const struct sum *part)
{
    const struct sp_sample *sample = part->first;
    uint64_t key =
        sp_map_pair(graph_of(flames, sample) << 8 | sample->period, part->is_rare ? SP_NONE : sample->stack);
    uint32_t place = find_or_reserve(flames, &flames->sum_index, key, flames->sums.count);
    struct sum *sum = place == SP_NONE ? sp_array_push(&flames->sums) : &flames->sums.items[place];
    flames->failed |= !sum;
    if (sum && place == SP_NONE) {
        *sum = *part;
    } else if (sum) {
        sum->samples += part->samples;
        sum->time += part->time;
    }
}

static uint32_t function_of(struct flames *flames, uint32_t index)
{
    size_t next = flames->function_index.count;
    uint32_t number = find_or_reserve(flames, &flames->function_index, index, next);
    if (number != SP_NONE)
        return number;
    const struct sp_function *function = &flames->page->trace->samples.functions.items[index];
    json_t *entry = SP_HTML_RECORD(flames->page->layouts, "function", {"name", sp_html_name(function->name)},
                                   {"library", sp_html_name(function->library)});
    flames->bytes += entry ? sp_html_size(entry) : 0;
    flames->functions = sp_json_append(flames->functions, entry);
    return (uint32_t)next;
}

/* Gives the number of the stack's innermost frame, or -1. */
static json_int_t frame_of(struct flames *flames, uint32_t stack)
{
    const size_t frame_bytes = 16;
    uint32_t functions[SP_MAX_STACK_DEPTH], frame = SP_NONE;
    size_t depth = stack == SP_NONE ? 0 : sp_stack_functions(&flames->page->trace->samples, stack, functions);
    for (size_t i = 0; i < depth; i++) {
        size_t next = flames->frame_index.count;
        uint32_t caller = frame;
        frame = find_or_reserve(flames, &flames->frame_index, sp_map_pair(caller, functions[i]), next);
        if (frame != SP_NONE)
            continue;
        json_t *entry =
            SP_HTML_RECORD(flames->page->layouts, "frame", {"caller", json_integer((int32_t)caller)},
                           {"called", json_integer(function_of(flames, functions[i]))});
        flames->frames = sp_json_append(flames->frames, entry);
        flames->bytes += frame_bytes;
        frame = (uint32_t)next;
    }
    return (int32_t)frame;
}

static int compare_sums(const void *left, const void *right)
{
    const struct sum *a = left, *b = right;
    return a->time != b->time ? SP_COMPARE(b->time, a->time) : SP_COMPARE(a->first, b->first);
}

static json_t *sums_json(struct flames *flames)
{
    sp_array_sort(&flames->sums, compare_sums);
    json_t *list = json_array();
    size_t count = flames->sums.count;
    for (size_t i = 0; i < flames->sums.count && !flames->failed; i++) {
        struct sum sum = flames->sums.items[i];
        if (i < count && (i >= MOST_SUMS || flames->bytes > MOST_FRAME_BYTES)) {
            sum.is_rare = true;
            add(flames, &sum);
            continue;
        }
        unsigned period = sum.first->period;
        list = sp_json_append(
            list, SP_HTML_RECORD(
                      flames->page->layouts, "sum", {"graph", json_integer(graph_of(flames, sum.first))},
                      {"stage", json_integer(period % 2 ? (period + 1) / 2 : 0)},
                      {"frame", json_integer(frame_of(flames, sum.is_rare ? SP_NONE : sum.first->stack))},
                      {"samples", sp_json_count(sum.samples)}, {"time", sp_json_real(sum.time)}));
    }
    return list;
}

json_t *sp_html_flames(const struct sp_page *page)
{
    struct flames flames = {
        .page = page, .graphs = json_array(), .frames = json_array(), .functions = json_array()};
    SP_EACH (sample, page->trace->samples.list)
        if (sample->counter == SP_COUNTER_TIME && sample->owner <= SP_OWNER_RUNTIME && !flames.failed)
            add(&flames, &(struct sum){.first = sample, .samples = 1, .time = sample->weight});
    /* Sorting moves the sums, and only those of rare stacks are looked up from here on. */
    sp_map_free(&flames.sum_index);
    json_t *sums = sums_json(&flames);
    sp_map_free(&flames.graph_index);
    sp_map_free(&flames.sum_index);
    sp_map_free(&flames.frame_index);
    sp_map_free(&flames.function_index);
    sp_array_free(&flames.sums);
    return SP_JSON_OBJECT({"graphs", flames.graphs}, {"frames", flames.frames},
                          {"functions", flames.functions}, {"sums", sums},
                          {"enough", flames.failed ? NULL : json_integer(SP_ENOUGH_SAMPLES)});
}

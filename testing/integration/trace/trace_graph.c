/*
 * Prints which tasks come before which, as lines "A B" of the transitive reduction, so that two graphs with
 * the same reachability print the same. Only tasks whose names start with a capital letter are shown; the
 * second run of A is A#2.
 *
 *   trace_graph run DIR     from a stored trace, whose promises it also checks
 *   trace_graph rec FILE    from StarPU's tasks.rec
 *   trace_graph edges FILE  from lines "A B"
 *   trace_graph list DIR    instead, the trace's tasks, waits, spans and windows, one a line
 */
#include "core/base/text.h"
#include "tool/run/load.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "not true: %s\n", #condition), exit(1)))

struct node {
    char *name;
    SP_ARRAY(uint32_t) predecessors;
    uint64_t *ancestors, *distant; /* sets of shown nodes; the second, those behind another shown node */
};

static SP_ARRAY(struct node) nodes;
static struct sp_names keys;

static uint32_t node_of(const char *key)
{
    uint32_t index = sp_names_intern(&keys, key);
    CHECK(index != SP_NONE && !sp_array_extend(&nodes, (size_t)index + 1));
    return index;
}

static void add_edge(uint32_t from, uint32_t to)
{
    uint32_t *edge = sp_array_push(&nodes.items[to].predecessors);
    CHECK(edge);
    *edge = from;
}

static void name_node(uint32_t node, const char *name)
{
    if (isupper((unsigned char)name[0]) && !nodes.items[node].name)
        nodes.items[node].name = strdup(name);
}

static void read_rec(FILE *file)
{
    char *line = NULL, name[256] = "";
    size_t size = 0;
    uint32_t node = SP_NONE;
    while (getline(&line, &size, file) > 0) {
        const char *field = strtok(line, " \n");
        if (!field) {
            name[0] = '\0';
        } else if (!strcmp(field, "Name:")) {
            snprintf(name, sizeof name, "%s", strtok(NULL, "\n"));
        } else if (!strcmp(field, "JobId:")) {
            node = node_of(strtok(NULL, " \n"));
            name_node(node, name);
        } else if (!strcmp(field, "DependsOn:")) {
            for (const char *other; (other = strtok(NULL, " \n"));)
                add_edge(node_of(other), node);
        }
    }
    free(line);
}

static void read_edges(FILE *file)
{
    char from[64], to[64];
    while (fscanf(file, "%63s %63s", from, to) == 2) {
        uint32_t first = node_of(from), second = node_of(to);
        name_node(first, from);
        name_node(second, to);
        add_edge(first, second);
    }
}

static void read_trace(const struct sp_run *run)
{
    const struct sp_trace *trace = &run->trace;
    unsigned *runs = calloc(run->profile.kernels.count + 1, sizeof *runs);
    CHECK(runs && !sp_array_extend(&nodes, trace->tasks.count));
    for (uint32_t i = 0; i < trace->tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        CHECK(task->submit <= task->ready && task->ready <= task->start && task->start <= task->end);
        CHECK(task->submitter == SP_NONE || task->submitter < i);
        size_t count;
        const uint32_t *predecessors = sp_trace_predecessors(trace, i, &count);
        for (size_t j = 0; j < count; j++) {
            const struct sp_task *other = &trace->tasks.items[predecessors[j]];
            CHECK(predecessors[j] < i && (other->end <= task->start || task->kind == SP_TASK_RECEIVE));
            add_edge(predecessors[j], i);
        }
        if (task->kind != SP_TASK_EXECUTED)
            continue;
        unsigned number = ++runs[task->kernel];
        char *name = sp_text_format(number > 1 ? "%s#%u" : "%s",
                                    run->profile.kernels.items[task->kernel].name, number);
        CHECK(name);
        name_node(i, name);
        free(name);
    }
    free(runs);
}

static void find_ancestors(uint32_t index)
{
    struct node *node = &nodes.items[index];
    size_t words = nodes.count / 64 + 1;
    if (node->ancestors)
        return;
    node->ancestors = calloc(2 * words, sizeof *node->ancestors);
    CHECK(node->ancestors);
    node->distant = node->ancestors + words;
    SP_EACH (edge, node->predecessors) {
        find_ancestors(*edge);
        const struct node *other = &nodes.items[*edge];
        for (size_t word = 0; word < words; word++) {
            node->ancestors[word] |= other->ancestors[word];
            node->distant[word] |= other->name ? other->ancestors[word] : other->distant[word];
        }
        if (other->name)
            node->ancestors[*edge / 64] |= UINT64_C(1) << *edge % 64;
    }
}

static void print_reduction(void)
{
    for (uint32_t to = 0; to < nodes.count; to++) {
        find_ancestors(to);
        const struct node *node = &nodes.items[to];
        for (uint32_t from = 0; node->name && from < nodes.count; from++)
            if ((node->ancestors[from / 64] & ~node->distant[from / 64]) >> from % 64 & 1)
                printf("%s %s\n", nodes.items[from].name, node->name);
    }
}

static const char *label(uint32_t task)
{
    return task != SP_NONE && nodes.items[task].name ? nodes.items[task].name : "-";
}

static void print_facts(const struct sp_run *run)
{
    static const char *const tasks[] = {"task", "control", "acquire", "send", "receive"};
    static const char *const waits[] = {"all",      "task",    "tag",      "acquire",   "unregister",
                                        "throttle", "context", "no_ready", "partition", "unpartition"};
    const struct sp_trace *trace = &run->trace;
    printf("complete %d edges_known %d\n", trace->complete, trace->edges_known);
    for (uint32_t i = 0; i < trace->tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        printf("%s %s by %s in %s time %" PRId64 " after %" PRId64 " flops %.0f bytes %" PRIu64 "\n",
               tasks[task->kind], label(i), label(task->submitter),
               task->region == SP_NONE ? "-" : run->profile.timers[SP_REGION].items[task->region].name,
               task->end - task->start, task->after, task->flops, task->bytes);
    }
    SP_EACH (wait, trace->waits) {
        printf("wait %s %u", waits[wait->kind], wait->limit);
        for (uint32_t i = 0; i < wait->awaited_count; i++)
            printf(" %s", label(trace->awaited.items[wait->first_awaited + i]));
        putchar('\n');
    }
    SP_EACH (span, trace->spans)
        printf("%s %s time %" PRId64 "\n", span->kind == SP_REGION ? "region" : "phase",
               run->profile.timers[span->kind].items[span->timer].name, span->end - span->begin);
    SP_EACH (window, trace->windows)
        printf("window %" PRId64 " %" PRId64 "\n", window->begin, window->end);
}

int main(int argc, char **argv)
{
    CHECK(argc == 3);
    static struct sp_run run;
    if (!strcmp(argv[1], "rec") || !strcmp(argv[1], "edges")) {
        FILE *file = fopen(argv[2], "r");
        CHECK(file);
        (strcmp(argv[1], "rec") ? read_edges : read_rec)(file);
        fclose(file);
    } else {
        struct sp_error error;
        if (sp_run_load(&run, argv[2], SP_TRACE_REQUIRED, &error)) {
            fprintf(stderr, "%s\n", error.text);
            return 2;
        }
        read_trace(&run);
    }
    if (strcmp(argv[1], "list") != 0)
        print_reduction();
    else
        print_facts(&run);
    return 0;
}

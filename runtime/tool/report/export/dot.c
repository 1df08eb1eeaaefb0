/* The executed tasks of a trace and their dependencies, as a graph for Graphviz. */
#include "core/base/clock.h"
#include "core/base/text.h"
#include "tool/report/export/export.h"
#include "tool/report/export/task_facts.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#define CRITICAL_STYLE "color=red, penwidth=3"

enum {
    MAX_NAME = 200
};

struct writer {
    FILE *stream;
    const struct sp_profile *profile;
    const struct sp_trace *trace;
    struct sp_task_facts facts;
    bool lacks_edges;
};

/* In a label Graphviz gives a meaning to backslashes and to HTML's entities. */
static void write_name(FILE *stream, const char *name)
{
    char line[MAX_NAME + 1];
    sp_text_escape(line, sizeof line, name, "");
    for (const char *at = line; *at; at++) {
        if (*at == '&')
            fputs("&amp;", stream);
        else
            fprintf(stream, "%s%c", *at == '"' || *at == '\\' ? "\\" : "", *at);
    }
    fputs("\\n", stream);
}

static void write_node(const struct writer *writer, uint32_t index)
{
    const struct sp_task *task = &writer->trace->tasks.items[index];
    const char *kernel = writer->profile->kernels.items[task->kernel].name;
    const char *name = sp_trace_name(writer->trace, task);
    uint32_t number = sp_task_number(writer->trace, index);
    fprintf(writer->stream, "  %" PRIu32 " [label=\"", number);
    write_name(writer->stream, kernel);
    if (name && strcmp(name, kernel) != 0)
        write_name(writer->stream, name);
    struct sp_task_data_text data = sp_task_data_text(writer->trace, task);
    if (*data.text)
        write_name(writer->stream, data.text);
    /* Hues a golden angle apart differ however many kernels there are. */
    fprintf(writer->stream, "#%" PRIu32 ", %s\", fillcolor=\"%.3f 0.25 1\"%s];\n", number,
            sp_shown(SP_UNIT_SECONDS, sp_seconds(task->end - task->start)).text,
            fmod(0.58 + 0.381966 * task->kernel, 1),
            writer->facts.marks[index] & SP_MARK_CRITICAL ? ", " CRITICAL_STYLE : "");
}

static void write_edge(const struct writer *writer, uint32_t from, uint32_t to, const char *style)
{
    fprintf(writer->stream, "  %" PRIu32 " -> %" PRIu32 "%s;\n", sp_task_number(writer->trace, from),
            sp_task_number(writer->trace, to), style);
}

static void write_edges(struct writer *writer, uint32_t index, uint32_t critical_before)
{
    struct sp_task_facts *facts = &writer->facts;
    sp_find_predecessors(facts, index);
    writer->lacks_edges |= facts->has_more;
    for (size_t i = 0; i < facts->predecessor_count; i++) {
        bool is_critical = facts->predecessors[i] == critical_before;
        write_edge(writer, facts->predecessors[i], index, is_critical ? " [" CRITICAL_STYLE "]" : "");
        critical_before = is_critical ? SP_NONE : critical_before;
    }
    /* Tasks that write one handle in any order follow each other on the path, with no dependency. */
    if (critical_before != SP_NONE)
        write_edge(writer, critical_before, index, " [" CRITICAL_STYLE ", style=dashed]");
}

static void write_graph(struct writer *writer)
{
    const struct sp_analysis *analysis = &writer->facts.analysis;
    const struct sp_trace *trace = writer->trace;
    fputs("digraph tasks {\n  node [shape=box, style=filled];\n", writer->stream);
    for (uint32_t i = 0; i < trace->tasks.count; i++)
        if (trace->tasks.items[i].kind == SP_TASK_EXECUTED)
            write_node(writer, i);
    for (uint32_t i = 0; i < trace->tasks.count; i++)
        if (trace->tasks.items[i].kind == SP_TASK_EXECUTED && !(writer->facts.marks[i] & SP_MARK_CRITICAL))
            write_edges(writer, i, SP_NONE);
    SP_EACH (task, analysis->critical_tasks)
        write_edges(writer, *task, task == analysis->critical_tasks.items ? SP_NONE : task[-1]);
    fprintf(writer->stream, "  label=\"%zu tasks. In red, the critical path: %zu tasks, %s.%s\";\n}\n",
            analysis->task_count, analysis->critical_tasks.count,
            sp_shown(SP_UNIT_SECONDS, analysis->critical_path).text,
            writer->lacks_edges || !trace->edges_known || !trace->complete ? " Some dependencies are missing."
                                                                           : "");
}

int sp_export_dot(FILE *stream, const struct sp_profile *profile, const struct sp_trace *trace)
{
    struct writer writer = {.stream = stream, .profile = profile, .trace = trace};
    locale_t locale = sp_locale_enter();
    int status = sp_task_facts_build(&writer.facts, profile, trace);
    if (!status)
        write_graph(&writer);
    sp_task_facts_free(&writer.facts);
    sp_locale_leave(locale);
    return status ? status : sp_flush(stream);
}

/* What only the tool's other files tell. They are read as it has just written them, and hold much else. */
#include "import/import.h"

#include <inttypes.h>
#include <string.h>

static int read_lines(struct sp_import *graph, FILE *file, const char *name, struct sp_error *error,
                      int (*read_line)(struct sp_import *graph, const char *line))
{
    char *line = NULL;
    int status = 0;
    for (size_t capacity = 0; !status && getline(&line, &capacity, file) > 0;)
        status = read_line(graph, line + strspn(line, " \t"));
    if (!status && !feof(file))
        status = errno ? -errno : -EIO;
    free(line);
    return status ? sp_fail(error, status, "cannot read %s: %s", name, strerror(-status)) : 0;
}

/* A tag is two jobs. The one given here is met when the tags before it are done; the next, when it is. */
static uint32_t find_tag(struct sp_import *graph, int rank, uint64_t tag)
{
    char key[40];
    snprintf(key, sizeof key, "%d %" PRIx64, rank, tag);
    uint32_t number = sp_names_intern(&graph->tags, key);
    if (number == SP_NONE)
        return SP_NONE;
    uint32_t met = sp_map_get(&graph->by_tag, number);
    if (met != SP_NONE)
        return met;
    met = sp_import_add_job(graph, rank, SP_TASK_CONTROL);
    uint32_t done = sp_import_add_job(graph, rank, SP_TASK_CONTROL);
    return sp_import_add_edge(graph, met, done) || sp_map_put(&graph->by_tag, number, met) ? SP_NONE : met;
}

static const char *after(const char *text, const char *start)
{
    return text && strncmp(text, start, strlen(start)) == 0 ? text + strlen(start) : NULL;
}

/* "tag_A"->"tag_B" is a dependency, and "tag_A"->"task_12"->"tag_A" gives a task its tag. */
static int read_tag_line(struct sp_import *graph, const char *line)
{
    int rank = 0;
    uint64_t tag, other;
    const char *rest = after(line, "\"tag_");
    rest = after(rest ? sp_import_parse_id(rest, 16, &rank, &tag) : NULL, "\"->\"");
    const char *successor = after(rest, "tag_"), *task = after(rest, "task_");
    if (!(successor || task) || !sp_import_parse_id(task ? task : successor, task ? 10 : 16, &rank, &other))
        return 0;
    uint32_t met = find_tag(graph, rank, tag);
    if (met == SP_NONE)
        return -ENOMEM;
    if (successor)
        return sp_import_add_edge(graph, met + 1, find_tag(graph, rank, other));
    uint32_t job = sp_import_find_job(graph, rank, other);
    return sp_import_add_edge(graph, met, job) || sp_import_add_edge(graph, job, met + 1) ? -ENOMEM : 0;
}

int sp_import_tags(struct sp_import *graph, FILE *file, const char *name, struct sp_error *error)
{
    graph->tags_read = true;
    return read_lines(graph, file, name, error, read_tag_line);
}

/* "7 0.53 1_w0 W 1_t4242 1_CPU0" creates a worker; its thread, of type T, is created by a 7 and ended by
 * an 8. */
static int read_worker_line(struct sp_import *graph, const char *line)
{
    char alias[32], type[4], label[64];
    bool creates = after(line, "7");
    int fields =
        creates || after(line, "8") ? sscanf(line, "%*s %*s %31s %3s %*s %63s", alias, type, label) : 0;
    if (fields >= 2 && strcmp(type, "T") == 0)
        graph->live_threads += creates ? 1 : -1;
    if (fields != 3 || strcmp(type, "W") != 0)
        return 0;
    char *letter = strchr(alias, 'w');
    if (!letter)
        return 0;
    size_t prefix = (size_t)(letter - alias);
    memmove(letter, letter + 1, strlen(letter));
    int rank = 0;
    uint64_t id;
    if (!sp_import_parse_id(alias, 10, &rank, &id) || id >= SP_IMPORT_MAX_WORKERS || prefix > strlen(label))
        return 0;

    struct sp_worker *worker = sp_profile_worker(&graph->known, rank, (int)id);
    if (!worker)
        return -ENOMEM;
    char *kind = label + prefix, *device = kind + strcspn(kind, "0123456789"), shown[sizeof label + 1];
    snprintf(shown, sizeof shown, "%.*s %s", (int)(device - kind), kind, device);
    *device = '\0';
    worker->name = sp_profile_text(&graph->known, shown);
    worker->kind = sp_profile_text(&graph->known, kind);
    return 0;
}

int sp_import_workers(struct sp_import *graph, FILE *file, const char *name, struct sp_error *error)
{
    int status = read_lines(graph, file, name, error, read_worker_line);
    /* The tool takes a cut file without a word. But StarPU records its workers' end even while FxT is
     * stopped. */
    if (!status && graph->live_threads > 0) {
        graph->cut_short = true;
        sp_profile_add_note(
            &graph->known,
            "In %s, StarPU does not shut down: FxT's file is cut short, or the program was killed.", name);
    }
    return status;
}

/* Imports any bytes as tasks.rec. What is accepted must be in order, and come back whole from a stored run.
 */
#include "core/store/folder.h"
#include "tool/analysis/diagnosis/analysis.h"
#include "tool/import/import.h"
#include "tool/run/load.h"
#include "tool/run/save.h"

#include <ftw.h>
#include <string.h>

static bool is_in_order(const struct sp_trace *trace)
{
    bool ordered = true;
    for (size_t i = 0, count; i < trace->tasks.count; i++) {
        const struct sp_task *task = &trace->tasks.items[i];
        ordered &= task->submit <= task->ready && task->ready <= task->start && task->start <= task->end;
        for (const uint32_t *predecessors = sp_trace_predecessors(trace, i, &count); count--;)
            ordered &= predecessors[count] < i;
    }
    return ordered;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static void store_and_analyse(struct sp_run *run)
{
    char directory[] = "/tmp/import-fuzzer-XXXXXX";
    struct sp_error error = {""};
    struct sp_run loaded = {0};
    struct sp_analysis analysis = {0};
    if (!mkdtemp(directory) || sp_run_save(directory, &run->profile, &run->trace, &run->folder, &error) ||
        sp_run_load(&loaded, directory, SP_TRACE_REQUIRED, &error) ||
        loaded.trace.tasks.count != run->trace.tasks.count ||
        loaded.trace.edges.count != run->trace.edges.count ||
        sp_analyse(&analysis, &loaded.profile, &loaded.trace)) {
        fprintf(stderr, "%s does not hold the import. %s\n", directory, error.text);
        abort();
    }
    sp_analysis_free(&analysis);
    sp_run_free(&loaded);
    nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static int read_as(int (*read)(struct sp_import *, FILE *, const char *, struct sp_error *),
                   struct sp_import *graph, const uint8_t *data, size_t size)
{
    struct sp_error error = {""};
    FILE *file = fmemopen((void *)data, size, "r");
    if (!file)
        abort();
    int status = read(graph, file, "the input", &error);
    fclose(file);
    if (status && !strstr(error.text, "the input"))
        abort();
    return status;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What follows a form feed stands for the tool's other files. A Paje trace may stand alone. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const uint8_t *others = size && *data == '%' ? data : memchr(data, '\f', size);
    size_t records = others ? (size_t)(others - data) : size;
    struct sp_import graph = {0};
    struct sp_run run = {0};
    int status = others == data ? 0 : read_as(sp_import_records, &graph, data, records);
    if (!status && others)
        status = read_as(sp_import_tags, &graph, others, size - records) ||
                 read_as(sp_import_paje, &graph, others, size - records);
    if (!status && sp_import_build(&graph, &run.profile, &run.trace) == 0) {
        if (!is_in_order(&run.trace))
            abort();
        store_and_analyse(&run);
    }
    sp_import_free(&graph);
    sp_run_free(&run);
    return 0;
}

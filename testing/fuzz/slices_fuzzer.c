/* Reads any bytes as the traces of a large run: through their indexes, in slices, by every command's way. */
#include "core/store/folder.h"
#include "core/trace/sink.h"
#include "record_files.h"
#include "tool/analysis/slices/replayable.h"
#include "tool/report/export/export.h"

#include <unistd.h>

static void read_every_way(struct sp_run *run, FILE *nowhere)
{
    struct sp_error error;
    struct sp_analysis analysis = {0};
    struct sp_replayable replayable;
    struct sp_prediction prediction;
    if (sp_run_complete(run, &error) || sp_run_keep_covered(run, &error))
        return;
    sp_run_analyse(&analysis, run, &error);
    sp_analysis_free(&analysis);
    if (!sp_replayable_build(&replayable, run, NULL, &error) && replayable.planned.slices.count)
        CHECK(!sp_predict_run(&prediction, &replayable.planned, &(struct sp_scenario){.workers = 3}));
    sp_replayable_free(&replayable);
    sp_export_task_csv(nowhere, run, &error);
    sp_export_paje(nowhere, run, &error);
}

static void remove_files(const char *folder, int rank)
{
    static const char *const extensions[] = {"trace", "index", "summary"};
    for (size_t i = 0; i < SP_LENGTH(extensions); i++) {
        char *path = sp_folder_file(folder, rank, extensions[i]);
        unlink(path);
        free(path);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char folder[] = "slices-XXXXXX";
    struct files files;
    FILE *nowhere = fopen("/dev/null", "we");
    CHECK(nowhere && mkdtemp(folder));
    setenv("STARPROF_SLICE", size < 2000 ? "4" : "40", 1);
    open_files(&files, data, size, SP_TRACE_VERSION);
    for (int rank = 0; rank < files.count; rank++) {
        char *path = sp_folder_file(folder, rank, "trace");
        CHECK(!symlink(files.paths[rank], path));
        free(path);
    }

    struct sp_run run;
    struct sp_error error;
    if (!sp_run_load(&run, folder, SP_TRACE_REQUIRED, &error) && sp_run_is_large(&run))
        read_every_way(&run, nowhere);
    sp_run_free(&run);

    for (int rank = 0; rank < files.count; rank++)
        remove_files(folder, rank);
    CHECK(!rmdir(folder));
    close_files(&files);
    fclose(nowhere);
    return 0;
}

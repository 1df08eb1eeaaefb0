#include "tool/import/import.h"
#include "core/base/text.h"
#include "core/store/folder.h"
#include "core/store/journal.h"
#include "tool/cli/cli.h"
#include "tool/cli/fxt.h"
#include "tool/run/save.h"

#include <ctype.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum kind {
    KIND_RECORDS,
    KIND_PAJE,
    KIND_RAW_FXT,
    KIND_TOOL_FOLDER /* where starpu_fxt_tool has run */
};

struct importer {
    const struct sp_arguments *arguments;
    const char *directory;
    char *converted; /* the tool's output, until it moves into the run */
    struct sp_import graph;
    struct sp_run run;
    struct sp_error error;
};

typedef int reader(struct sp_import *graph, FILE *file, const char *name, struct sp_error *error);

/* FxT's files start with no mark of their own, so whatever else is binary goes to the tool. */
static int kind_of_content(const char *path, const char *start, size_t length, struct sp_error *error)
{
    static const char packed[] = "is compressed or an archive; unpack it first";
    static const char stored[] = "is part of a stored run already; open it with starprof report";
    static const char wide[] = "is UTF-16 text; save it as UTF-8";
    static const struct {
        const char *mark, *cause;
    } others[] = {{"\x1f\x8b", packed},
                  {"\x28\xb5\x2f\xfd", packed},
                  {"BZh", packed},
                  {"\xfd\x37zXZ", packed},
                  {"PK\x03\x04", packed},
                  {"\xff\xfe", wide},
                  {"\xfe\xff", wide},
                  {"\177ELF", "is a program; profile it with starprof run"},
                  {"\x50\x2a\x4d\x18", stored},
                  {"{\"starprof\"", stored}};
    for (size_t i = 0; i < SP_LENGTH(others); i++)
        if (length >= strlen(others[i].mark) && memcmp(start, others[i].mark, strlen(others[i].mark)) == 0)
            return sp_fail(error, -EINVAL, "%s %s", path, others[i].cause);
    if (memchr(start, '\0', length < 64 ? length : 64))
        return KIND_RAW_FXT;
    const char *definition = memmem(start, length, "%EventDef", strlen("%EventDef"));
    return definition && (definition == start || !isgraph((unsigned char)definition[-1])) ? KIND_PAJE
                                                                                          : KIND_RECORDS;
}

/* Gives an enum kind, or a negative errno. */
static int kind_of(const char *path, struct sp_error *error)
{
    struct stat found;
    if (stat(path, &found) == 0 && !S_ISREG(found.st_mode))
        return S_ISDIR(found.st_mode) ? KIND_TOOL_FOLDER : KIND_RECORDS; /* a pipe can be read only once */
    FILE *file = fopen(path, "re");
    if (!file)
        return sp_fail(error, -EIO, "cannot open %s: %s", path, strerror(errno));
    char start[1024]; /* past the comments that Poti writes first */
    size_t length = fread(start, 1, sizeof start, file);
    fclose(file);
    return kind_of_content(path, start, length, error);
}

static int read_file(struct importer *importer, const char *path, const char *name, reader *read)
{
    FILE *file = fopen(path, "re");
    if (!file) {
        int cause = errno;
        return sp_fail(&importer->error, -cause, "cannot open %s: %s", name, strerror(cause));
    }
    sp_progress_begin("Reading the tasks");
    int status = read(&importer->graph, file, name, &importer->error);
    fclose(file);
    return status;
}

/* `source` is the raw file that the folder was just made from, or NULL. */
static int read_tool_folder(struct importer *importer, const char *folder, const char *source)
{
    static const struct {
        const char *name;
        reader *read;
    } files[] = {{"tasks.rec", sp_import_records},
                 {"comms.rec", sp_import_records},
                 {"dag.dot", sp_import_tags},
                 {"data.rec", sp_import_records},
                 {"paje.trace", sp_import_paje}};
    int status = 0;
    for (size_t i = 0; !status && i < SP_LENGTH(files); i++) {
        char *path = sp_text_format("%s/%s", folder, files[i].name);
        char *name = source ? sp_text_format("the %s made from %s", files[i].name, source) : NULL;
        status = path ? read_file(importer, path, name ? name : path, files[i].read) : -ENOMEM;
        if (status == -ENOENT ? i > 0 || !source : status == -ENODATA && i > 0)
            status = 0;
        free(name);
        free(path);
    }
    if (!status && !importer->graph.jobs.count && !importer->graph.paje_read && !source)
        return sp_fail(
            &importer->error, -ENOENT,
            "%s holds no tasks.rec or paje.trace with a task; for raw FxT files, give the files themselves",
            folder);
    return status;
}

static int read_raw_files(struct importer *importer)
{
    const struct sp_arguments *arguments = importer->arguments;
    int status = sp_folder_create(importer->directory);
    if (status)
        return sp_fail(&importer->error, status, "cannot create %s: %s", importer->directory,
                       strerror(-status));
    importer->converted = sp_text_format("%s/" SP_FXT_FOLDER ".%s", importer->directory, sp_job_unique().key);
    if (!importer->converted)
        return -ENOMEM;
    status = sp_fxt_convert(sp_cli_option(arguments, "fxt-tool"), arguments->operands,
                            arguments->operand_count, importer->converted, &importer->error);
    if (status)
        return status;
    status = read_tool_folder(importer, importer->converted, arguments->operands[0]);
    if (status == -ENODATA)
        return sp_fail(&importer->error, status,
                       "%s has no task: it is cut short, or FxT was stopped while they ran",
                       arguments->operands[0]);
    /* The tool makes up the ranks of such files. */
    if (status == -EINVAL && arguments->operand_count > 1)
        return sp_fail(
            &importer->error, status,
            "%s and the files given with it are not the ranks of one StarPU-MPI run; import each on its own",
            arguments->operands[0]);
    return status;
}

/* The tool writes these also for a run with no messages, or no data. */
static bool may_be_empty(const char *path)
{
    return strcmp(basename(path), "comms.rec") == 0 || strcmp(basename(path), "data.rec") == 0;
}

static int read_inputs(struct importer *importer)
{
    char *const *paths = importer->arguments->operands;
    int kind = kind_of(paths[0], &importer->error);
    for (size_t i = 1; kind >= 0 && paths[i]; i++) {
        int other = kind_of(paths[i], &importer->error);
        if (other < 0)
            return other;
        if (kind == KIND_TOOL_FOLDER || (other != kind && (other > KIND_PAJE || kind > KIND_PAJE)))
            return sp_fail(&importer->error, -EINVAL,
                           "%s does not go with %s; give a run's raw FxT files, or its .rec files and "
                           "paje.trace, or one folder",
                           paths[i], paths[0]);
    }
    if (kind == KIND_RAW_FXT)
        return read_raw_files(importer);
    if (kind == KIND_TOOL_FOLDER)
        return read_tool_folder(importer, paths[0], NULL);
    int status = kind < 0 ? kind : 0;
    /* A Paje trace adds what the records lack, so it is read last. */
    for (int wanted = KIND_RECORDS; wanted <= KIND_PAJE; wanted++) {
        for (size_t i = 0; !status && paths[i]; i++) {
            if ((kind_of(paths[i], &importer->error) == KIND_PAJE) == (wanted == KIND_PAJE))
                status = read_file(importer, paths[i], paths[i],
                                   wanted == KIND_PAJE ? sp_import_paje : sp_import_records);
            status = status == -ENODATA && may_be_empty(paths[i]) ? 0 : status;
        }
    }
    return status;
}

static int store(struct importer *importer)
{
    struct sp_run *run = &importer->run;
    const char *source = importer->arguments->operands[0];
    sp_progress_begin("Storing the run");
    int status = sp_import_build(&importer->graph, &run->profile, &run->trace);
    if (status)
        return status == -ENODATA
                   ? sp_fail(&importer->error, status, "%s has no task that ran%s", source,
                             importer->graph.cut_short ? ": it is cut short" : "")
                   : sp_fail(&importer->error, status, "there is not enough memory for %s", source);
    SP_EACH (note, importer->graph.known.notes)
        sp_message("%s", *note);
    sp_import_free(&importer->graph);
    sp_profile_add_note(&run->profile, "Source: %s%s", source,
                        importer->arguments->operand_count > 1 ? " and the files given with it" : "");
    status = sp_run_save(importer->directory, &run->profile, &run->trace, &run->folder, &importer->error);
    if (status && run->folder)
        sp_remove_folder(run->folder);

    /* For `starprof view`. */
    char *kept = !status && importer->converted ? sp_text_format("%s/" SP_FXT_FOLDER, run->folder) : NULL;
    if (kept)
        rename(importer->converted, kept);
    free(kept);
    return status;
}

static void summarise(const struct sp_run *run)
{
    size_t tasks = 0, ranks = run->profile.ranks.count;
    SP_EACH (task, run->trace.tasks)
        tasks += task->kind == SP_TASK_EXECUTED;
    sp_progress_end();
    sp_message("%zu task%s of %zu rank%s stored in %s%s", tasks, tasks == 1 ? "" : "s", ranks,
               ranks == 1 ? "" : "s", run->folder, run->trace.complete ? "" : ", marked incomplete");
}

static int import(const struct sp_arguments *arguments)
{
    const char *directory = sp_cli_option(arguments, "output");
    struct importer importer = {.arguments = arguments,
                                .directory = directory ? directory : SP_DEFAULT_OUTPUT,
                                .error = {"there is not enough memory"}};
    int status = read_inputs(&importer);
    if (!status)
        status = store(&importer);
    if (!status)
        summarise(&importer.run);
    if (importer.converted)
        sp_remove_folder(importer.converted);
    free(importer.converted);
    sp_import_free(&importer.graph);
    sp_run_free(&importer.run);
    return status ? sp_cli_fail("%s", importer.error.text) : SP_EXIT_OK;
}

const struct sp_command sp_command_import = {
    .name = "import",
    .usage = "FILE... -o DIR",
    .summary = "store a trace of StarPU's own, for every other command",
    .description =
        "Stores an existing trace as a new run in DIR. Give the raw FxT files (prof_file*) of one or more "
        "ranks, "
        "which starpu_fxt_tool converts; or the folder in which that tool has run; or some of its files: "
        "tasks.rec, and for transfers and messages paje.trace, data.rec and comms.rec. A paje.trace "
        "alone "
        "gives tasks with no dependencies.\n"
        "FxT has no ready times: a task counts as ready at the later of its submission and its last "
        "predecessor's end. What FxT cannot tell is left unknown.",
    .example = "starprof import tasks.rec -o profile\n"
               "starprof import /tmp/prof_file_${USER}_* -o profile",
    .options =
        (const struct sp_option[]){
            {"output", 'o', "DIR", "Store the run there. Default: ./" SP_DEFAULT_OUTPUT "."},
            {"fxt-tool", 0, "PATH",
             "The starpu_fxt_tool to use, for a trace from another StarPU than this build's."},
            {0}},
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = import,
};

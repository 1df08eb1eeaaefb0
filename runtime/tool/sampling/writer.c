#include "tool/sampling/writer.h"

#include "core/base/clock.h"
#include "core/store/folder.h"
#include "core/trace/sink.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* After each so many samples of a counter, half as many are kept, each with twice the weight. */
enum {
    SAMPLES_A_HALVING = 1 << 19,
    COUNTS_A_HALVING = 1 << 16,
    MOST_HALVINGS = 32
};

typedef SP_ARRAY(bool) flags;

struct sp_sample_writer {
    char *path;
    struct sp_sink sink;
    bool has_failed;
    flags has_function, has_source, has_stack;
    SP_ARRAY(uint32_t) unnamed; /* the sources that samples refer to, and that are not looked up yet */
    uint64_t kept[SP_COUNTERS];
    unsigned short seed[3];
};

static void complain(const char *path, int status)
{
    sp_warn_once(
        "cannot store the samples in %s: %s. The program goes on; give -o a writable folder with free space",
        path, strerror(-status));
}

struct sp_sample_writer *sp_writer_open(const struct sp_announcement *announcement, unsigned counters)
{
    struct sp_sample_writer *writer = calloc(1, sizeof *writer);
    char *path = sp_folder_file(announcement->folder, announcement->rank, "samples");
    /* A helper that measured nothing may have had this place in the run, and may still hold its file. */
    if (path)
        unlink(path);
    int descriptor = writer && path ? open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666) : -1;
    if (descriptor < 0) {
        /* A folder is gone if its process has moved on, and that is announced next. */
        if (errno != ENOENT)
            complain(announcement->folder, -errno);
        free(path);
        free(writer);
        return NULL;
    }
    writer->path = path;
    sp_sink_open(&writer->sink, descriptor, (struct sp_frame_fields){0}, announcement->run);
    sp_sink_put(&writer->sink, &(struct sp_record){.type = SP_RECORD_SAMPLING,
                                                   .sampling = {announcement->process, counters}});
    sp_writer_flush(writer);
    return writer;
}

void sp_writer_move(struct sp_sample_writer *writer, const struct sp_announcement *announcement)
{
    char *path = sp_folder_file(announcement->folder, announcement->rank, "samples");
    if (!path || rename(writer->path, path)) {
        complain(announcement->folder, -errno);
        free(path);
        return;
    }
    sp_sink_set_run(&writer->sink, announcement->run);
    /* This file may have kept the process from removing the folder that it left. */
    rmdir(dirname(writer->path));
    free(writer->path);
    writer->path = path;
}

/* Whether the file lacks it so far. */
static bool is_new(struct sp_sample_writer *writer, flags *has, uint32_t index)
{
    if (index == SP_NONE)
        return false;
    if (sp_array_extend(has, (size_t)index + 1)) {
        writer->sink.status = -ENOMEM;
        return false;
    }
    bool had = has->items[index];
    has->items[index] = true;
    return !had;
}

static void define_stack(struct sp_sample_writer *writer, const struct sp_code *code, uint32_t index)
{
    if (!is_new(writer, &writer->has_stack, index))
        return;
    const struct sp_stack *stack = &code->stacks.items[index];
    define_stack(writer, code, stack->caller);
    if (is_new(writer, &writer->has_function, stack->function))
        sp_sink_put_text(&writer->sink,
                         (struct sp_record){.type = SP_RECORD_FUNCTION, .name = {stack->function + 1}},
                         code->functions.texts.items[stack->function]);
    sp_sink_put(&writer->sink,
                &(struct sp_record){.type = SP_RECORD_STACK,
                                    .stack = {index + 1, stack->caller + 1, stack->function + 1}});
}

int sp_writer_put(struct sp_sample_writer *writer, struct sp_code *code, const sp_mappings *mappings,
                  const struct sp_perf_record *record)
{
    if (record->kind == SP_PERF_BIRTH) {
        sp_sink_put(&writer->sink,
                    &(struct sp_record){.type = SP_RECORD_BIRTH,
                                        .birth = {record->instant, record->thread, record->parent.thread}});
        return 0;
    }
    /* By chance, since keeping each n-th could keep time with the threads, and see only some of them. */
    enum sp_counter counter = record->sample.counter;
    uint64_t halvings =
        writer->kept[counter] / (counter == SP_COUNTER_TIME ? SAMPLES_A_HALVING : COUNTS_A_HALVING);
    if (halvings >= MOST_HALVINGS || (halvings && nrand48(writer->seed) >> (31 - halvings)))
        return 0;
    writer->kept[counter]++;
    struct sp_location at = {SP_NONE, SP_NONE, 0};
    if (counter == SP_COUNTER_TIME && sp_code_locate(code, mappings, record, &at))
        return -ENOMEM;
    if (counter == SP_COUNTER_ASLEEP && sp_code_locate_sleep(code, mappings, record, &at.stack))
        return -ENOMEM;
    define_stack(writer, code, at.stack);
    if (is_new(writer, &writer->has_source, at.source) &&
        !sp_array_reserve(&writer->unnamed, writer->unnamed.count + 1))
        writer->unnamed.items[writer->unnamed.count++] = at.source;
    sp_sink_put(
        &writer->sink,
        &(struct sp_record){.type = SP_RECORD_SAMPLE,
                            .sample = {record->instant, record->thread, at.stack + 1, at.source + 1, counter,
                                       (int64_t)(record->sample.weight << halvings), at.library_frames}});
    return 0;
}

void sp_writer_put_losses(struct sp_sample_writer *writer, struct sp_perf_losses losses)
{
    if (losses.of_time || losses.of_counts)
        sp_sink_put(&writer->sink,
                    &(struct sp_record){.type = SP_RECORD_LOST,
                                        .lost = {(int64_t)losses.of_time, (int64_t)losses.of_counts}});
}

static int compare_places(const void *a, const void *b, void *context)
{
    const struct sp_source_place *places = context, *left = &places[*(const uint32_t *)a],
                                 *right = &places[*(const uint32_t *)b];
    return left->file != right->file ? SP_COMPARE(right->file, left->file)
                                     : SP_COMPARE(right->offset, left->offset);
}

void sp_writer_put_lines(struct sp_sample_writer *writer, struct sp_code *code, int64_t deadline)
{
    /* In the order of the code, so that each table of lines is read once. */
    if (writer->unnamed.count)
        qsort_r(writer->unnamed.items, writer->unnamed.count, sizeof *writer->unnamed.items, compare_places,
                code->sources.items);
    while (writer->unnamed.count && sp_clock_ns() < deadline) {
        uint32_t source = writer->unnamed.items[--writer->unnamed.count];
        char *line = sp_code_line(code, source);
        if (line)
            sp_sink_put_text(&writer->sink, (struct sp_record){.type = SP_RECORD_NAME, .name = {source + 1}},
                             line);
        if (line && sp_code_is_unoptimised(code, source))
            sp_sink_put(&writer->sink,
                        &(struct sp_record){.type = SP_RECORD_UNOPTIMISED, .name = {source + 1}});
        free(line);
    }
}

void sp_writer_flush(struct sp_sample_writer *writer)
{
    if (sp_sink_flush(&writer->sink) && !writer->has_failed)
        complain(writer->path, writer->sink.status);
    writer->has_failed = writer->sink.status;
}

void sp_writer_close(struct sp_sample_writer *writer, struct sp_code *code, bool is_whole)
{
    if (!writer)
        return;
    sp_writer_put_lines(writer, code, INT64_MAX);
    if (is_whole)
        sp_sink_put(&writer->sink, &(struct sp_record){.type = SP_RECORD_END, .instant = sp_clock_ns()});
    sp_writer_flush(writer);
    close(writer->sink.descriptor);
    sp_sink_free(&writer->sink);
    sp_array_free(&writer->has_function);
    sp_array_free(&writer->has_source);
    sp_array_free(&writer->has_stack);
    sp_array_free(&writer->unnamed);
    free(writer->path);
    free(writer);
}

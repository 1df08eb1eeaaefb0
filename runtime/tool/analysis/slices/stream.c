#include "tool/analysis/slices/stream.h"

#include "core/base/text.h"
#include "tool/analysis/slices/steps.h"
#include "tool/model/parallel.h"

#include <stdio_ext.h>

/* Of all threads together. Each takes up to a kilobyte, with its surroundings and its analysis. */
#define RECORDS_IN_MEMORY (1U << 18)

struct streaming {
    FILE *stream;
    const struct sp_run *run;
    const struct sp_piece_writer *writer;
    struct sp_slicing slicing;
    struct sp_error *error;
    int status; /* of the first piece that failed */
};

struct loaded_piece {
    struct sp_profile profile; /* a copy, since loading adds texts to it */
    struct sp_trace trace;
    struct sp_piece piece;
    struct sp_error error;
};

static int write_piece(FILE *stream, const struct sp_piece_writer *writer, const struct sp_piece *piece)
{
    locale_t locale = sp_locale_enter();
    int locking = __fsetlocking(stream, FSETLOCKING_BYCALLER);
    int status = writer->write(stream, writer->context, piece);
    __fsetlocking(stream, locking);
    sp_locale_leave(locale);
    return status ? status : sp_flush(stream);
}

/* Whether fewer messages are known to arrive in the piece's own time than it has receives. */
static bool lacks_sends(const struct sp_piece *piece)
{
    int64_t unpaired = 0;
    SP_EACH (task, piece->trace->tasks)
        unpaired += task->kind == SP_TASK_RECEIVE && sp_piece_owns(piece, task->end);
    SP_EACH (delivery, piece->trace->deliveries)
        unpaired -= sp_piece_owns(piece, delivery->received);
    return unpaired > 0 && piece->trace->ranks_linked;
}

/* Most messages were sent shortly before they arrive, so the slice before is read whole only if need be. */
static int load_surroundings(struct loaded_piece *loaded, const struct streaming *streaming, size_t place)
{
    struct sp_interval own = sp_slice_interval(&streaming->slicing, place);
    bool looks_back = place && streaming->run->large.files.count > 1;
    int64_t reach = looks_back ? own.from - sp_slice_interval(&streaming->slicing, place - 1).from : 0;
    int status = sp_load_slice(&loaded->trace, &loaded->profile, streaming->run,
                               (struct sp_interval){own.from - reach / 16, own.to}, SP_WITH_SURROUNDINGS,
                               &loaded->error);
    if (status || !reach || !lacks_sends(&loaded->piece))
        return status;
    sp_trace_free(&loaded->trace);
    return sp_load_slice(&loaded->trace, &loaded->profile, streaming->run,
                         (struct sp_interval){own.from - reach, own.to}, SP_WITH_SURROUNDINGS,
                         &loaded->error);
}

static int load_piece(void *context, size_t job, void *state)
{
    const struct streaming *streaming = context;
    struct loaded_piece *loaded = state;
    struct sp_interval interval = sp_slice_interval(&streaming->slicing, job);
    bool is_last = job == streaming->slicing.cuts.count;
    loaded->piece = (struct sp_piece){&loaded->profile,
                                      &loaded->trace,
                                      {job ? interval.from : INT64_MIN, is_last ? INT64_MAX : interval.to},
                                      !job,
                                      is_last};
    if (sp_profile_merge(&loaded->profile, &streaming->run->profile))
        return -ENOMEM;
    return streaming->writer->needs_surroundings
               ? load_surroundings(loaded, streaming, job)
               : sp_run_load_slice(&loaded->trace, &loaded->profile, streaming->run, interval,
                                   streaming->writer->needs_samples, &loaded->error);
}

static int finish_piece(void *context, size_t job, void *state, int status)
{
    (void)job;
    struct streaming *streaming = context;
    struct loaded_piece *loaded = state;
    if (status && !streaming->status)
        *streaming->error = loaded->error;
    if (!streaming->status)
        streaming->status =
            status ? status : write_piece(streaming->stream, streaming->writer, &loaded->piece);
    sp_trace_free(&loaded->trace);
    sp_profile_free(&loaded->profile);
    return streaming->status;
}

int sp_run_write(FILE *stream, const struct sp_run *run, const struct sp_piece_writer *writer,
                 struct sp_error *error)
{
    *error->text = '\0';
    if (!sp_run_is_large(run)) {
        struct sp_piece piece = sp_only_piece(&run->profile, &run->trace);
        return write_piece(stream, writer, &piece);
    }
    struct streaming streaming = {.stream = stream, .run = run, .writer = writer, .error = error};
    /* All samples are read again for each piece. */
    int status = sp_slicing_find(&streaming.slicing, run, writer->needs_samples ? sp_most_records() / 4 : 0);
    if (!status)
        status = sp_run_jobs(&(struct sp_jobs){
            .count = streaming.slicing.count,
            .threads = (size_t)sp_clamp((int64_t)(RECORDS_IN_MEMORY / streaming.slicing.records), 1,
                                        (int64_t)sp_usable_threads()),
            .state_size = sizeof(struct loaded_piece),
            .context = &streaming,
            .work = load_piece,
            .finish = finish_piece});
    sp_array_free(&streaming.slicing.cuts);
    return status;
}

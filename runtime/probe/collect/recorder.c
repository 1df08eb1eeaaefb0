#include "probe/collect/recorder.h"

#include "core/base/clock.h"
#include "core/base/descriptor.h"
#include "core/base/guard.h"
#include "core/base/machine.h"
#include "core/base/signals.h"
#include "core/base/threads.h"
#include "core/trace/stream.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define FLUSH_PERIOD_NS 500000000

/* Of records that wait for the disk: half a million tasks. */
#define MOST_WAITING_BYTES (16U << 20)

atomic_bool sp_recording;

/* A worker that is not in the file yet. Its record waits here, as the sink may be waiting for the disk. */
struct new_worker {
    struct new_worker *earlier;
    int id;
    char name[256], kind[64];
};

static struct {
    pthread_mutex_t lock; /* for the sink, and for draining the streams */
    int cancel_state;
    bool whole;
    struct sp_sink sink;
    void (*put_tables)(struct sp_sink *);
    void (*fail)(int);
    unsigned gaps_put;

    pthread_key_t stream_key;
    atomic_uint threads, gaps;
    struct new_worker *_Atomic new_workers; /* the latest first */
    _Atomic int64_t held_up, held_until;    /* the time for which any thread waited for the disk */

    pthread_t writer;
    atomic_bool writing;
    sem_t wake;
} recorder = {.lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};

static SP_THREAD_LOCAL struct {
    struct sp_stream *stream;
    uint32_t number_plus_one;
    uint64_t identities;
} own;

/* Fails in a signal handler that interrupted the holder. */
static bool lock_sink(void)
{
    int state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
    bool locked = !pthread_mutex_lock(&recorder.lock);
    if (locked)
        recorder.cancel_state = state;
    else
        pthread_setcancelstate(state, NULL);
    return locked;
}

static void unlock_sink(void)
{
    int state = recorder.cancel_state;
    pthread_mutex_unlock(&recorder.lock);
    pthread_setcancelstate(state, NULL);
}

static void put_workers(struct new_worker *worker)
{
    if (!worker)
        return;
    put_workers(worker->earlier);
    struct sp_record record = {.type = SP_RECORD_WORKER, .worker = {worker->id, 0, worker->id}};
    sp_sink_put_worker(&recorder.sink, record, worker->name, worker->kind);
    recorder.whole = false;
    free(worker);
}

static void drain_streams(bool wholly)
{
    /* Whatever the records up to the marks refer to is in the tables by now. */
    bool any = sp_streams_mark();
    put_workers(atomic_exchange(&recorder.new_workers, NULL));
    if (any || recorder.gaps != recorder.gaps_put)
        recorder.put_tables(&recorder.sink);
    sp_streams_drain(&recorder.sink, wholly);
    recorder.whole &= !any;
    for (unsigned gaps = recorder.gaps & ~recorder.gaps_put; gaps; gaps &= gaps - 1) {
        sp_sink_put(&recorder.sink, &(struct sp_record){.type = SP_RECORD_GAP, .gap = __builtin_ctz(gaps)});
        recorder.gaps_put |= gaps & -gaps;
        recorder.whole = false;
    }
}

static void stop_on_failure(void)
{
    if (recorder.sink.status && atomic_exchange(&sp_recording, false))
        recorder.fail(recorder.sink.status);
}

static void write_out(bool flush)
{
    if (!lock_sink())
        return;
    int saved_errno = errno;
    drain_streams(flush);
    (flush ? sp_sink_flush : sp_sink_write_frames)(&recorder.sink);
    stop_on_failure();
    unlock_sink();
    errno = saved_errno;
}

void sp_recorder_flush(void)
{
    if (!sp_recorder_is_on() || !lock_sink())
        return;
    int saved_errno = errno;
    drain_streams(true);
    if (!recorder.whole)
        sp_sink_put(&recorder.sink, &(struct sp_record){.type = SP_RECORD_END, .instant = sp_clock_ns()});
    recorder.whole = true;
    sp_sink_flush(&recorder.sink);
    stop_on_failure();
    unlock_sink();
    errno = saved_errno;
}

static void *run_writer(void *unused)
{
    int64_t due = sp_clock_ns() + FLUSH_PERIOD_NS;
    while (recorder.writing && sp_recorder_is_on()) {
        sp_semaphore_wait_until(&recorder.wake, due);
        int64_t now = sp_clock_ns();
        write_out(now >= due);
        if (now >= due)
            due = now + FLUSH_PERIOD_NS;
    }
    return unused;
}

void sp_recorder_start_writer(void)
{
    if (!sp_recorder_is_on() || recorder.writing)
        return;
    recorder.writing = true;
    if (sp_start_quiet_thread(&recorder.writer, run_writer, SP_TRACE_THREAD_NAME))
        recorder.writing = false;
}

void sp_recorder_stop_writer(void)
{
    if (!atomic_exchange(&recorder.writing, false))
        return;
    sem_post(&recorder.wake);
    pthread_join(recorder.writer, NULL);
}

static void abandon_stream(void *stream)
{
    own.stream = NULL;
    sp_stream_abandon(stream);
    if (recorder.writing)
        sem_post(&recorder.wake);
    else if (sp_recorder_is_on())
        write_out(false);
}

static void leave_to_parent(void)
{
    sp_recording = false;
    recorder.writing = false;
}

static int create_file(const char *path)
{
    int first = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (first < 0)
        return -errno;
    int descriptor = sp_descriptor_move_away(first);
    if (descriptor < 0)
        unlink(path);
    return descriptor;
}

static int open_file(const char *path, const char *run, int64_t origin)
{
    if (sem_init(&recorder.wake, 0, 0) || pthread_key_create(&recorder.stream_key, abandon_stream) ||
        pthread_atfork(NULL, NULL, leave_to_parent))
        return -ENOMEM;
    int descriptor = create_file(path);
    if (descriptor < 0)
        return descriptor;
    struct timespec wall;
    clock_gettime(CLOCK_REALTIME, &wall);
    struct sp_frame_fields frame = {.origin = origin,
                                    .wall = sp_timespec_ns(wall) - (sp_clock_ns() - origin)};
    int status = sp_sink_open(&recorder.sink, descriptor, frame, run);
    /* A file with no header is of no use to a reader. */
    if (status) {
        sp_sink_free(&recorder.sink);
        close(descriptor);
        unlink(path);
    }
    return status;
}

void sp_recorder_open(const char *path, const char *run, int64_t origin, void (*put_tables)(struct sp_sink *),
                      void (*fail)(int))
{
    int saved_errno = errno;
    recorder.put_tables = put_tables;
    recorder.fail = fail;
    int status = open_file(path, run, origin);
    if (status)
        fail(status);
    sp_recording = !status;
    errno = saved_errno;
}

void sp_recorder_set_run(const char *run)
{
    if (!sp_recorder_is_on() || !lock_sink())
        return;
    sp_sink_set_run(&recorder.sink, run);
    stop_on_failure();
    unlock_sink();
}

/* The disk has not kept up, or there is no writer thread. */
static void write_out_and_count(void)
{
    int64_t begin = sp_clock_ns();
    write_out(false);
    int64_t end = sp_clock_ns();
    int64_t counted = recorder.held_until;
    while (counted < end && !atomic_compare_exchange_weak(&recorder.held_until, &counted, end))
        continue;
    if (counted < end)
        recorder.held_up += end - (counted > begin ? counted : begin);
}

static __attribute__((noinline)) void add_slowly(struct sp_record record)
{
    SP_GUARD_BLOCK;
    if (sp_record_layouts[record.type].tail == SP_TAIL_KEYS && record.count > SP_RECORD_MAX_KEYS) {
        sp_recorder_add_gap(SP_GAP_KEYS);
        record.count = SP_RECORD_MAX_KEYS;
    }
    bool is_first = !own.stream;
    if (is_first && (own.stream = sp_stream_create()))
        pthread_setspecific(recorder.stream_key, own.stream);
    if (!own.stream || (!sp_stream_add(own.stream, &record) &&
                        (sp_stream_extend(own.stream, &record) || !sp_stream_add(own.stream, &record))))
        sp_recorder_add_gap(SP_GAP_MEMORY);
    if (is_first)
        return;
    if (recorder.writing && sp_streams_waiting_bytes() <= MOST_WAITING_BYTES)
        sem_post(&recorder.wake);
    else
        write_out_and_count();
}

void sp_recorder_add(const struct sp_record *record)
{
    if (atomic_load_explicit(&sp_recording, memory_order_acquire) &&
        !(own.stream && sp_stream_add(own.stream, record)))
        add_slowly(*record);
}

void sp_recorder_add_text(struct sp_record record, const char *text)
{
    record.text = text;
    record.count = (uint32_t)strnlen(text, SP_LONGEST_RECORDED_TEXT);
    sp_recorder_add(&record);
}

void sp_recorder_describe(struct sp_profile *profile, int rank)
{
    struct sp_rank *row = sp_profile_rank(profile, rank);
    if (!row)
        return;
    row->held_up = fmin(sp_seconds(recorder.held_up), row->wall);
    if (row->held_up > row->wall / 100)
        sp_profile_add_note(
            profile,
            "starprof itself held rank %d up for %s, as the disk did not take its trace fast enough. "
            "Store the run on a faster disk, such as the node's own, or leave the trace out.",
            rank, sp_shown(SP_UNIT_SECONDS, row->held_up).text);
}

void sp_recorder_forget(void)
{
    recorder.held_up = 0;
}

void sp_recorder_add_worker(int id, const char *name, const char *kind)
{
    if (!sp_recorder_is_on())
        return;
    struct new_worker *worker = malloc(sizeof *worker);
    if (!worker) {
        sp_recorder_add_gap(SP_GAP_MEMORY);
        return;
    }
    *worker = (struct new_worker){.earlier = recorder.new_workers, .id = id};
    snprintf(worker->name, sizeof worker->name, "%s", name);
    snprintf(worker->kind, sizeof worker->kind, "%s", kind);
    while (!atomic_compare_exchange_weak(&recorder.new_workers, &worker->earlier, worker))
        continue;
}

void sp_recorder_add_gap(enum sp_gap gap)
{
    if (!(recorder.gaps >> gap & 1))
        recorder.gaps |= 1U << gap;
}

bool sp_recorder_has_gap(enum sp_gap gap)
{
    return recorder.gaps >> gap & 1;
}

uint32_t sp_recorder_thread(void)
{
    if (!own.number_plus_one) {
        own.number_plus_one = ++recorder.threads;
        sp_recorder_add(&(struct sp_record){.type = SP_RECORD_SYSTEM_ID,
                                            .system_id = {own.number_plus_one - 1, sp_thread_id()}});
    }
    return own.number_plus_one - 1;
}

uint64_t sp_recorder_new_identity(void)
{
    return (uint64_t)sp_recorder_thread() << 40 | ++own.identities;
}

void sp_recorder_add_span(uint32_t thread, enum sp_timer_kind kind, uint32_t timer, int64_t begin,
                          int64_t end)
{
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_SPAN,
                                        .span = {end, end > begin ? end - begin : 0, thread, kind, timer}});
}

void sp_recorder_add_clock(int64_t instant, int64_t offset)
{
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_CLOCK, .clock = {instant, offset}});
}

static SP_THREAD_LOCAL struct {
    const void *handle;
    uint64_t identity;
    int64_t instant;
} last_message;

void sp_recorder_add_message(const struct sp_message *message)
{
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_MESSAGE,
                                        .message = {.end = message->instant,
                                                    .begin = message->instant,
                                                    .handle = (int64_t)(uintptr_t)message->handle,
                                                    .receives = message->receives,
                                                    .peer = message->peer,
                                                    .channel = message->channel,
                                                    .tag = message->tag,
                                                    .bytes = (int64_t)message->bytes,
                                                    .thread = message->thread}});
}

uint64_t sp_recorder_post_message(struct sp_message *message)
{
    if (!sp_recorder_is_on())
        return 0;
    message->thread = sp_recorder_thread();
    last_message.handle = message->handle;
    last_message.instant = message->instant;
    return last_message.identity = sp_recorder_new_identity();
}

void sp_recorder_tie_to_message(const void *handle, uint64_t *identity, int64_t *instant)
{
    if (handle == last_message.handle) {
        *identity = last_message.identity;
        *instant = last_message.instant;
    }
    last_message.handle = NULL;
}

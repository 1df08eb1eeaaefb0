#include "probe/collect/recorder.h"

#include "core/base/clock.h"
#include "core/base/machine.h"
#include "core/base/signals.h"

#include <fcntl.h>
#include <pthread.h>
#include <semaphore.h>
#include <string.h>
#include <unistd.h>

#define RING_WORDS (32U << 10)
#define MOST_INLINE_KEYS 64U /* more are kept on the heap */
#define MOST_WAITING_KEYS 256U
#define HEAD_WORDS (offsetof(struct sp_record, fields) / sizeof(uint64_t))
#define LONGEST_RECORD (sizeof(struct sp_record) / sizeof(uint64_t) + MOST_INLINE_KEYS)
#define FLUSH_PERIOD_NS 500000000

/* Positions count words and only grow. A record that starts near the end runs on into the spare words. */
struct ring {
    alignas(SP_CACHE_LINE) _Atomic uint64_t head;
    uint64_t next_check; /* of `tail`, which the owner reads only now and then */
    alignas(SP_CACHE_LINE) _Atomic uint64_t tail;
    uint64_t limit; /* of the emptying under way */
    atomic_bool abandoned;
    struct ring *next;
    alignas(SP_CACHE_LINE) uint64_t words[RING_WORDS + LONGEST_RECORD];
};

atomic_bool sp_recording;

static struct {
    pthread_mutex_t lock; /* for the sink, and for taking rings out of the list */
    int cancel_state;
    bool whole;
    struct sp_sink sink;
    void (*put_tables)(struct sp_sink *);
    void (*fail)(int);
    unsigned gaps_put;

    struct ring *_Atomic rings;
    pthread_key_t ring_key;
    atomic_uint threads, gaps;

    pthread_t writer;
    atomic_bool writing;
    sem_t wake;
} recorder = {.lock = PTHREAD_ERRORCHECK_MUTEX_INITIALIZER_NP};

static SP_THREAD_LOCAL struct {
    struct ring *ring;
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

static void empty_ring(struct ring *ring)
{
    uint64_t tail = atomic_load_explicit(&ring->tail, memory_order_relaxed);
    while (tail < ring->limit) {
        const uint64_t *words = &ring->words[tail % RING_WORDS];
        struct sp_record record;
        memcpy(&record, words, HEAD_WORDS * sizeof *words);
        size_t size = HEAD_WORDS + sp_record_layouts[record.type].fields;
        memcpy(record.fields, words + HEAD_WORDS, (size - HEAD_WORDS) * sizeof *words);
        bool is_inline = record.count <= MOST_INLINE_KEYS;
        if (is_inline)
            record.keys = words + size;
        tail += size + (is_inline ? record.count : 0);
        if (sp_record_layouts[record.type].tail == SP_TAIL_TEXT)
            record.count = (uint32_t)strlen(record.text);
        sp_sink_put(&recorder.sink, &record);
        if (!is_inline)
            free((void *)record.keys);
        recorder.whole = false;
    }
    atomic_store_explicit(&ring->tail, tail, memory_order_release);
}

/* New rings go to the front of the list without the lock, so the first one stays. */
static void free_abandoned_rings(struct ring *first)
{
    for (struct ring *before = first, *ring; before && (ring = before->next);) {
        if (ring->abandoned && ring->tail == ring->head) {
            before->next = ring->next;
            sp_lines_free(ring);
        } else {
            before = ring;
        }
    }
}

static void empty_rings(void)
{
    /* Whatever the records up to these limits refer to is in the tables by now. */
    struct ring *first = recorder.rings;
    for (struct ring *ring = first; ring; ring = ring->next)
        ring->limit = atomic_load_explicit(&ring->head, memory_order_acquire);
    bool any = recorder.gaps != recorder.gaps_put;
    for (struct ring *ring = first; ring; ring = ring->next)
        any |= ring->limit != ring->tail;
    if (any)
        recorder.put_tables(&recorder.sink);
    for (struct ring *ring = first; ring; ring = ring->next)
        empty_ring(ring);
    for (unsigned gaps = recorder.gaps & ~recorder.gaps_put; gaps; gaps &= gaps - 1) {
        sp_sink_put(&recorder.sink, &(struct sp_record){.type = SP_RECORD_GAP, .gap = __builtin_ctz(gaps)});
        recorder.gaps_put |= gaps & -gaps;
        recorder.whole = false;
    }
    free_abandoned_rings(first);
}

static void stop_on_failure(void)
{
    if (recorder.sink.status && atomic_exchange(&sp_recording, false))
        recorder.fail(recorder.sink.status);
}

/* False if the rings are as they were. */
static bool write_out(bool flush)
{
    if (!lock_sink())
        return false;
    int saved_errno = errno;
    empty_rings();
    if (flush)
        sp_sink_flush(&recorder.sink);
    stop_on_failure();
    unlock_sink();
    errno = saved_errno;
    return true;
}

void sp_recorder_flush(void)
{
    if (!sp_recorder_is_on() || !lock_sink())
        return;
    int saved_errno = errno;
    empty_rings();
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
        sem_clockwait(&recorder.wake, CLOCK_MONOTONIC,
                      &(struct timespec){due / 1000000000, due % 1000000000});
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
    if (sp_start_quiet_thread(&recorder.writer, run_writer, "starprof-trace"))
        recorder.writing = false;
}

void sp_recorder_stop_writer(void)
{
    if (!atomic_exchange(&recorder.writing, false))
        return;
    sem_post(&recorder.wake);
    pthread_join(recorder.writer, NULL);
}

static void abandon_ring(void *ring)
{
    own.ring = NULL;
    ((struct ring *)ring)->abandoned = true;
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

/* Never as a standard stream that the program has closed: what it prints there would land in the trace. */
static int create_file(const char *path)
{
    int first = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (first < 0)
        return -errno;
    int descriptor = fcntl(first, F_DUPFD_CLOEXEC, STDERR_FILENO + 1), cause = errno;
    close(first);
    if (descriptor >= 0)
        return descriptor;
    unlink(path);
    return -cause;
}

static int open_file(const char *path, const char *run, int64_t origin)
{
    if (sem_init(&recorder.wake, 0, 0) || pthread_key_create(&recorder.ring_key, abandon_ring) ||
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

static struct ring *add_ring(void)
{
    struct ring *ring = sp_lines_allocate(sizeof *ring);
    if (!ring || pthread_setspecific(recorder.ring_key, ring)) {
        sp_lines_free(ring);
        return NULL;
    }
    memset(ring, 0, offsetof(struct ring, words));
    ring->next_check = RING_WORDS / 2;
    ring->next = recorder.rings;
    while (!atomic_compare_exchange_weak(&recorder.rings, &ring->next, ring))
        continue;
    return own.ring = ring;
}

/* Sees to it that the thread has a ring with room up to its next check. NULL without memory. */
static __attribute__((noinline)) struct ring *make_room(struct ring *ring)
{
    int saved_errno = errno;
    if (!ring) {
        ring = add_ring();
    } else {
        const uint64_t step = RING_WORDS / 8;
        uint64_t used = ring->head - ring->tail;
        bool full = used + step + LONGEST_RECORD > RING_WORDS;
        if (full && !write_out(false))
            return NULL;
        if (!full && used >= RING_WORDS / 2 && used < RING_WORDS / 2 + step + LONGEST_RECORD)
            sem_post(&recorder.wake);
        ring->next_check = ring->head + step;
    }
    errno = saved_errno;
    return ring;
}

static __attribute__((noinline)) void move_keys_to_heap(struct sp_record *head)
{
    int saved_errno = errno;
    if (head->count > SP_RECORD_MAX_KEYS) {
        sp_recorder_add_gap(SP_GAP_KEYS);
        head->count = SP_RECORD_MAX_KEYS;
    }
    uint64_t *copy = malloc(head->count * sizeof *copy);
    if (copy) {
        head->keys = memcpy(copy, head->keys, head->count * sizeof *copy);
    } else {
        sp_recorder_add_gap(SP_GAP_MEMORY);
        head->count = 0;
    }
    errno = saved_errno;
}

void sp_recorder_add(const struct sp_record *record)
{
    if (!atomic_load_explicit(&sp_recording, memory_order_acquire))
        return;
    struct ring *ring = own.ring;
    if (!ring || atomic_load_explicit(&ring->head, memory_order_relaxed) >= ring->next_check)
        ring = make_room(ring);
    if (!ring) {
        sp_recorder_add_gap(SP_GAP_MEMORY);
        return;
    }
    uint64_t head = atomic_load_explicit(&ring->head, memory_order_relaxed);
    uint64_t *words = &ring->words[head % RING_WORDS];
    size_t size = HEAD_WORDS + sp_record_layouts[record->type].fields;
    memcpy(words, record, size * sizeof *words);
    if (record->count <= MOST_INLINE_KEYS) {
        for (uint32_t i = 0; i < record->count; i++)
            words[size++] = record->keys[i];
    } else {
        struct sp_record moved = {.type = record->type, .count = record->count, .keys = record->keys};
        move_keys_to_heap(&moved);
        memcpy(words, &moved, HEAD_WORDS * sizeof *words);
    }
    atomic_store_explicit(&ring->head, head + size, memory_order_release);
    /* Keys on the heap take no room in the ring, so only this bounds their memory. */
    if (record->count > MOST_WAITING_KEYS)
        write_out(false);
}

/* In a ring, a text stands where keys would. */
void sp_recorder_add_text(struct sp_record record, const char *text)
{
    uint64_t words[MOST_INLINE_KEYS] = {0};
    size_t length = strnlen(text, sizeof words - 1);
    record.keys = memcpy(words, text, length);
    record.count = (uint32_t)(length / sizeof *words + 1);
    sp_recorder_add(&record);
}

void sp_recorder_add_worker(int id, const char *name, const char *kind)
{
    if (!sp_recorder_is_on() || !lock_sink())
        return;
    sp_sink_put_worker(&recorder.sink, (struct sp_record){.type = SP_RECORD_WORKER, .worker = {id, 0, id}},
                       name, kind);
    recorder.whole = false;
    unlock_sink();
}

void sp_recorder_add_gap(enum sp_gap gap)
{
    if (!(recorder.gaps >> gap & 1))
        recorder.gaps |= 1U << gap;
}

uint32_t sp_recorder_thread(void)
{
    if (!own.number_plus_one) {
        own.number_plus_one = ++recorder.threads;
        sp_recorder_add(&(struct sp_record){.type = SP_RECORD_SYSTEM_ID,
                                            .system_id = {own.number_plus_one - 1, gettid()}});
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

uint64_t sp_recorder_add_message(const struct sp_message *message)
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
                                                    .thread = sp_recorder_thread()}});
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

void sp_recorder_add_wait(enum sp_wait_kind kind, int64_t begin, uint32_t limit, const uint64_t *keys,
                          uint32_t count)
{
    int64_t end = sp_clock_ns();
    sp_recorder_add(&(struct sp_record){.type = SP_RECORD_WAIT,
                                        .count = count,
                                        .keys = keys,
                                        .wait = {end, end - begin, sp_recorder_thread(), kind, limit}});
}

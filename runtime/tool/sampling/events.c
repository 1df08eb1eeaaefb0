/*
 * An event that children inherit can be read only through a buffer for each processor. Each processor gets
 * two rings: one for the samples of time and what is needed to name them, and one for all that is only
 * counted.
 */
#include "tool/sampling/events.h"

#include "core/base/clock.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LARGEST_RING = 2 << 20,
    LARGEST_COUNTS_RING = 128 << 10,
    SMALLEST_RING = 8 << 10,
    ALL_RINGS_OF_TIME = 16 << 20,
    MOST_WAITING_BYTES = 8 << 20,
    /* A sample copies the top of its stack. A small ring takes less of it, so that it lasts 0.25 s or more.
     */
    MOST_STACK_BYTES = 4096,
    LEAST_STACK_BYTES = 128,
    STACKS_A_RING = 128,
    LONGEST_RECORD = 5400, /* such a sample, with 127 return addresses */
    WAIT_MS = 100,
    DRAIN_EVERY_NS = 20000000,
    PERF_COUNTERS = SP_COUNTER_ASLEEP, /* the counters before it */
    WAS_PREEMPTED = 1 << 14,           /* PERF_RECORD_MISC_SWITCH_OUT_PREEMPT, since Linux 4.17 */
    FORMAT_LOST = 1 << 4               /* PERF_FORMAT_LOST, since Linux 6.0 */
};

/*
 * A virtual machine takes up to 25 us for a sample of time, which at this step is about 1%. The steps are
 * primes, so that samples do not keep time with a loop. A switch happens inside the operating system, where
 * an ordinary user may count nothing, so switches come as the records of an empty event.
 */
static const struct {
    uint32_t type;
    uint64_t config, step;
} counters[PERF_COUNTERS] = {
    [SP_COUNTER_TIME] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK, 2236001},
    [SP_COUNTER_PAGE_FAULTS] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS, 11},
    [SP_COUNTER_SWITCHES] = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY, 1},
    [SP_COUNTER_CYCLES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES, 20000003},
    [SP_COUNTER_INSTRUCTIONS] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS, 40000003},
    [SP_COUNTER_CACHE_MISSES] = {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES, 200003},
};

/* The registers that unwinding needs, as bits by the numbers of asm/perf_regs.h. */
#define BIT(number) (UINT64_C(1) << (number))
static const struct {
    uint64_t stack_pointer, frame_pointer, link;
} registers =
#if defined(__x86_64__)
    {BIT(7), BIT(6), 0};
#elif defined(__aarch64__)
    {BIT(31), BIT(29), BIT(30)};
#elif defined(__powerpc64__)
    {BIT(1), BIT(31), BIT(36)};
#else
    {0};
#endif
#define REGISTERS (registers.stack_pointer | registers.frame_pointer | registers.link)

struct ring {
    struct perf_event_mmap_page *head; /* its data follows, a page further */
    size_t size;
    enum sp_counter first, last; /* of the counters that write to it */
    int descriptors[PERF_COUNTERS];
    uint64_t ids[PERF_COUNTERS];
    uint64_t announced, lost; /* the losses that its records tell of, and all that are known */
};

struct entry {
    int64_t instant;
    uint32_t place;
    enum sp_counter counter;
};

struct batch {
    SP_ARRAY(uint64_t) words;
    SP_ARRAY(struct entry) entries;
};

struct sp_events {
    pid_t parent;
    unsigned counters;
    size_t page;
    SP_ARRAY(struct ring) rings;
    SP_ARRAY(struct pollfd) polled;
    struct batch waiting, gathered;
    size_t next;
    int64_t drained_at;
    struct sp_perf_losses losses;
};

/* What ends every record but a sample. */
struct trailer {
    uint32_t process, thread;
    uint64_t instant, id;
};

struct sample_head {
    uint64_t id, address;
    uint32_t process, thread;
    uint64_t instant;
};

static uint32_t stack_bytes_for(size_t ring_size)
{
    size_t bytes = ring_size / STACKS_A_RING;
    if (bytes < LEAST_STACK_BYTES)
        return LEAST_STACK_BYTES;
    return bytes < MOST_STACK_BYTES ? (uint32_t)bytes : MOST_STACK_BYTES;
}

/* Gives a descriptor, or a negative errno. */
static int open_counter(pid_t parent, int cpu, enum sp_counter counter, size_t ring_size)
{
    bool is_time = counter == SP_COUNTER_TIME, has_stack = is_time && REGISTERS;
    struct perf_event_attr wanted = {
        .size = sizeof wanted,
        .type = counters[counter].type,
        .config = counters[counter].config,
        .sample_period = counters[counter].step,
        .sample_type =
            PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
            (has_stack ? PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER : 0),
        .sample_regs_user = has_stack ? REGISTERS : 0,
        .sample_stack_user = has_stack ? stack_bytes_for(ring_size) : 0,
        .read_format = FORMAT_LOST,
        .disabled = 1,
        .inherit = 1,
        .enable_on_exec = 1,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .exclude_callchain_kernel = 1,
        .mmap = is_time,
        .mmap2 = is_time,
        .comm = is_time,
        .comm_exec = is_time,
        .task = is_time,
        .context_switch = counter == SP_COUNTER_SWITCHES,
        .sample_id_all = 1,
        .use_clockid = 1,
        .clockid = CLOCK_MONOTONIC,
        .watermark = 1,
        .wakeup_watermark = (uint32_t)ring_size / 4};
    long descriptor = syscall(SYS_perf_event_open, &wanted, parent, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0 && errno == EINVAL) {
        wanted.read_format = 0;
        descriptor = syscall(SYS_perf_event_open, &wanted, parent, cpu, -1, PERF_FLAG_FD_CLOEXEC);
    }
    return descriptor < 0 ? -errno : (int)descriptor;
}

/* Gives 0, a negative errno, or -ENOBUFS if the user may lock no more memory. */
static int add_ring(struct sp_events *events, int cpu, enum sp_counter first, enum sp_counter last,
                    size_t size)
{
    int owner = open_counter(events->parent, cpu, first, size);
    struct ring *ring = owner < 0 ? NULL : sp_array_push(&events->rings);
    if (!ring)
        return owner < 0 ? owner : (close(owner), -ENOMEM);
    *ring = (struct ring){.size = size, .first = first, .last = last};
    memset(ring->descriptors, -1, sizeof ring->descriptors);
    ring->descriptors[first] = owner;
    void *memory = mmap(NULL, events->page + size, PROT_READ | PROT_WRITE, MAP_SHARED, owner, 0);
    if (memory == MAP_FAILED)
        return -ENOBUFS;
    ring->head = memory;
    for (enum sp_counter counter = first; counter <= last; counter++) {
        if (counter != first && events->counters >> counter & 1)
            ring->descriptors[counter] = open_counter(events->parent, cpu, counter, size);
        int descriptor = ring->descriptors[counter];
        /* What only some processors count would be too low. */
        if (descriptor < 0 || ioctl(descriptor, PERF_EVENT_IOC_ID, &ring->ids[counter]) ||
            (counter != first && ioctl(descriptor, PERF_EVENT_IOC_SET_OUTPUT, owner)))
            events->counters &= ~(1U << counter);
    }
    return 0;
}

static void close_rings(struct sp_events *events)
{
    SP_EACH (ring, events->rings) {
        if (ring->head)
            munmap(ring->head, events->page + ring->size);
        for (int counter = 0; counter < PERF_COUNTERS; counter++)
            if (ring->descriptors[counter] >= 0)
                close(ring->descriptors[counter]);
    }
    sp_array_free(&events->rings);
}

/* On every processor, since StarPU binds its workers whatever this process is bound to. */
static int add_rings(struct sp_events *events, long cpus, size_t size)
{
    close_rings(events);
    events->counters = (1U << PERF_COUNTERS) - 1;
    size_t for_counts = size < LARGEST_COUNTS_RING ? size : LARGEST_COUNTS_RING;
    for (int cpu = 0; cpu < cpus; cpu++) {
        int status = add_ring(events, cpu, SP_COUNTER_TIME, SP_COUNTER_TIME, size);
        status = status ? status : add_ring(events, cpu, SP_COUNTER_TIME + 1, PERF_COUNTERS - 1, for_counts);
        if (status && status != -ENODEV /* it is offline */)
            return status;
    }
    return events->rings.count ? 0 : -ENODEV;
}

static void explain(int status, struct sp_error *error)
{
    char level[16] = "";
    FILE *setting = fopen("/proc/sys/kernel/perf_event_paranoid", "re");
    long paranoia = setting && fgets(level, sizeof level, setting) ? strtol(level, NULL, 10) : 0;
    if (setting)
        fclose(setting);
    if (status == -ENOBUFS)
        sp_error_set(error, "this user may lock no more memory for perf events; raise ulimit -l, or the "
                            "sysctl kernel.perf_event_mlock_kb");
    else if (status == -EMFILE || status == -ENOMEM)
        sp_error_set(error, "perf events cannot be opened (%s); raise ulimit -%c", strerror(-status),
                     status == -EMFILE ? 'n' : 'v');
    else if (paranoia > 2)
        sp_error_set(error,
                     "Linux refuses perf events, as kernel.perf_event_paranoid is %ld; as root, run: "
                     "sysctl kernel.perf_event_paranoid=2",
                     paranoia);
    else
        sp_error_set(error,
                     "Linux refuses perf events (%s). They need Linux 4.3 with perf_event_paranoid at 2 "
                     "or less, and a container must allow perf_event_open, as with docker run "
                     "--cap-add PERFMON",
                     strerror(-status));
}

struct sp_events *sp_events_open(pid_t parent, struct sp_error *error)
{
    struct rlimit files;
    if (!getrlimit(RLIMIT_NOFILE, &files))
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    struct sp_events *events = calloc(1, sizeof *events);
    int status = -ENOMEM;
    if (events) {
        *events = (struct sp_events){.parent = parent, .page = (size_t)sysconf(_SC_PAGESIZE)};
        long cpus = sysconf(_SC_NPROCESSORS_CONF);
        size_t size = LARGEST_RING;
        while (size > events->page && size > SMALLEST_RING &&
               size * (size_t)sysconf(_SC_NPROCESSORS_ONLN) > ALL_RINGS_OF_TIME)
            size /= 2;
        /* The ranks of a node share what their user may lock. */
        while ((status = add_rings(events, cpus, size)) == -ENOBUFS && size > events->page &&
               size > SMALLEST_RING)
            size /= 2;
    }
    status = status ? status : sp_array_extend(&events->polled, events->rings.count + 1);
    if (!status)
        return events;
    sp_events_close(events);
    explain(status, error);
    return NULL;
}

void sp_events_close(struct sp_events *events)
{
    if (!events)
        return;
    close_rings(events);
    sp_array_free(&events->polled);
    sp_array_free(&events->waiting.words);
    sp_array_free(&events->waiting.entries);
    sp_array_free(&events->gathered.words);
    sp_array_free(&events->gathered.entries);
    free(events);
}

unsigned sp_events_counters(const struct sp_events *events)
{
    return events->counters;
}

bool sp_events_wait(struct sp_events *events, int descriptor, int64_t until)
{
    int64_t left_ms = (until - sp_clock_ns()) / 1000000 + 1;
    int wait_ms = left_ms < WAIT_MS ? (int)left_ms : WAIT_MS;
    struct pollfd *polled = events->polled.items;
    SP_EACH (ring, events->rings)
        *polled++ = (struct pollfd){ring->descriptors[ring->first], POLLIN, 0};
    *polled = (struct pollfd){descriptor, POLLIN, 0};
    return poll(events->polled.items, events->polled.count, wait_ms > 0 ? wait_ms : 0) > 0 && polled->revents;
}

static void copy_out(const struct sp_events *events, const struct ring *ring, uint64_t position, void *into,
                     size_t size)
{
    const char *data = (const char *)ring->head + events->page;
    size_t start = position & (ring->size - 1), first = size < ring->size - start ? size : ring->size - start;
    memcpy(mempcpy(into, data + start, first), data, size - first);
}

/* Linux announces a loss only with the next record that fits, and there may be none: so a full ring is asked.
 */
static void count_losses(struct sp_events *events, struct ring *ring, bool was_full)
{
    uint64_t lost = 0;
    for (enum sp_counter counter = ring->first; was_full && counter <= ring->last; counter++) {
        uint64_t value_and_lost[2] = {0};
        if (ring->descriptors[counter] >= 0 &&
            read(ring->descriptors[counter], value_and_lost, sizeof value_and_lost) > 0)
            lost += value_and_lost[1];
    }
    lost = lost > ring->announced ? lost : ring->announced;
    if (lost > ring->lost) {
        *(ring->first == SP_COUNTER_TIME ? &events->losses.of_time : &events->losses.of_counts) +=
            lost - ring->lost;
        ring->lost = lost;
    }
}

static const struct trailer *trailer_of(const uint64_t *words)
{
    return (const struct trailer *)((const char *)words + ((const struct perf_event_header *)words)->size) -
           1;
}

static int drain_ring(struct sp_events *events, struct ring *ring, int64_t limit)
{
    struct batch *batch = &events->waiting;
    uint64_t head = __atomic_load_n(&ring->head->data_head, __ATOMIC_ACQUIRE), tail = ring->head->data_tail;
    bool was_full = head - tail + LONGEST_RECORD > ring->size;
    for (struct perf_event_header header; tail < head; tail += header.size) {
        copy_out(events, ring, tail, &header, sizeof header);
        size_t place = batch->words.count, length = header.size / sizeof(uint64_t);
        if (sp_array_reserve(&batch->words, place + length) ||
            sp_array_reserve(&batch->entries, batch->entries.count + 1))
            return -ENOMEM;
        uint64_t *words = &batch->words.items[place];
        copy_out(events, ring, tail, words, header.size);
        const struct sample_head *sample =
            header.type == PERF_RECORD_SAMPLE ? (const void *)(words + 1) : NULL;
        struct entry entry = {(int64_t)(sample ? sample->instant : trailer_of(words)->instant),
                              (uint32_t)place, ring->first};
        if (entry.instant > limit)
            break;
        while (sample && entry.counter < ring->last && ring->ids[entry.counter] != sample->id)
            entry.counter++;
        if (header.type == PERF_RECORD_LOST)
            ring->announced += words[2];
        if (header.type == PERF_RECORD_SWITCH && !(header.misc & PERF_RECORD_MISC_SWITCH_OUT))
            continue;
        batch->words.count += length;
        batch->entries.items[batch->entries.count++] = entry;
    }
    __atomic_store_n(&ring->head->data_tail, tail, __ATOMIC_RELEASE);
    count_losses(events, ring, was_full);
    return 0;
}

/* Only up to one instant in all rings: a sample must not overtake the mapping of its code on another
 * processor. */
static int drain(struct sp_events *events)
{
    int status = 0;
    events->drained_at = sp_clock_ns();
    SP_EACH (ring, events->rings)
        status = status ? status : drain_ring(events, ring, events->drained_at);
    return status;
}

static int compare_entries(const void *a, const void *b)
{
    const struct entry *left = a, *right = b;
    return left->instant != right->instant ? SP_COMPARE(left->instant, right->instant)
                                           : SP_COMPARE(left->place, right->place);
}

int sp_events_gather(struct sp_events *events)
{
    int status = drain(events);
    struct batch used = events->gathered;
    events->gathered = events->waiting;
    events->waiting = used;
    events->waiting.words.count = events->waiting.entries.count = events->next = 0;
    sp_array_sort(&events->gathered.entries, compare_entries);
    return status;
}

/* Linux gives the registers in the order of their bits. */
static uint64_t register_at(const uint64_t *values, uint64_t bit)
{
    return bit ? values[__builtin_popcountll(REGISTERS & (bit - 1))] : 0;
}

/* Each of the three parts begins with a word that tells its length. */
static struct sp_stack_copy decode_stack(const uint64_t *chain)
{
    const uint64_t *kind = chain + 1 + *chain, *values = kind + 1;
    if (*kind != PERF_SAMPLE_REGS_ABI_64)
        return (struct sp_stack_copy){0};
    const uint64_t *room = values + __builtin_popcountll(REGISTERS), *words = room + 1;
    /* The chain begins with a mark for user space, and the sample's own address. */
    return (struct sp_stack_copy){.registers = {register_at(values, registers.stack_pointer),
                                                register_at(values, registers.frame_pointer),
                                                register_at(values, registers.link)},
                                  .words = words,
                                  .word_count = *room ? words[*room / sizeof *words] / sizeof *words : 0,
                                  .returns = chain + 3,
                                  .return_count = *chain > 2 ? *chain - 2 : 0};
}

static void decode_sample(const uint64_t *body, enum sp_counter counter, struct sp_perf_record *record)
{
    const struct sample_head *head = (const void *)body;
    struct sp_perf_sample *sample = &record->sample;
    record->process = head->process;
    record->thread = head->thread;
    *sample = (struct sp_perf_sample){
        .counter = counter, .weight = counters[counter].step, .address = head->address};
    if (counter == SP_COUNTER_TIME && REGISTERS)
        sample->stack = decode_stack((const uint64_t *)(head + 1));
}

/* False for a record that is of no use. */
static bool decode(const uint64_t *words, const struct entry *entry, struct sp_perf_record *record)
{
    const struct perf_event_header *header = (const void *)words;
    const uint32_t *ids = (const void *)(words + 1);
    *record = (struct sp_perf_record){.process = ids[0], .thread = ids[1], .instant = entry->instant};
    switch (header->type) {
    case PERF_RECORD_SAMPLE:
        decode_sample(words + 1, entry->counter, record);
        return true;
    case PERF_RECORD_SWITCH:
        record->sample = (struct sp_perf_sample){
            .counter = SP_COUNTER_SWITCHES, .weight = 1, .falls_asleep = !(header->misc & WAS_PREEMPTED)};
        return true;
    case PERF_RECORD_MMAP2:
        record->kind = SP_PERF_MAPPING;
        record->mapping =
            (struct sp_perf_mapping){words[2], words[3], words[4], words[6], (const char *)(words + 9)};
        return true;
    case PERF_RECORD_COMM:
        record->kind = SP_PERF_EXEC;
        return header->misc & PERF_RECORD_MISC_COMM_EXEC;
    case PERF_RECORD_FORK:
        record->kind = SP_PERF_BIRTH;
        record->thread = ids[2];
        record->parent.process = ids[1];
        record->parent.thread = ids[3];
        return true;
    default:
        return false;
    }
}

bool sp_events_next(struct sp_events *events, struct sp_perf_record *record)
{
    /* The caller may be slow, as when it reads a library's symbols, and the rings are small. */
    if (sp_clock_ns() - events->drained_at > DRAIN_EVERY_NS &&
        events->waiting.words.count * sizeof(uint64_t) < MOST_WAITING_BYTES)
        drain(events);
    while (events->next < events->gathered.entries.count) {
        const struct entry *entry = &events->gathered.entries.items[events->next++];
        if (decode(&events->gathered.words.items[entry->place], entry, record))
            return true;
    }
    return false;
}

struct sp_perf_losses sp_events_take_losses(struct sp_events *events)
{
    struct sp_perf_losses losses = events->losses;
    events->losses = (struct sp_perf_losses){0};
    return losses;
}

#include "tool/sampling/sleepers.h"

#include "core/base/clock.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Each round takes a core from the program, so rounds are frequent only while threads keep falling asleep. */
enum {
    SHORT_PAUSE_NS = 8000000,
    LONG_PAUSE_NS = 100000000,
    FREQUENT_SLEEPS_NS = 40000000,
    PAUSE_FACTOR = 100, /* times what a round has cost */
    CALL_TEXT = 200
};

int sp_sleepers_add(struct sp_sleepers *sleepers, uint32_t process, uint32_t thread)
{
    uint32_t place = sp_map_get(&sleepers->index, thread);
    if (place == SP_NONE) {
        place = (uint32_t)sleepers->list.count;
        if (sp_array_extend(&sleepers->list, (size_t)place + 1) ||
            sp_map_put(&sleepers->index, thread, place))
            return -ENOMEM;
    }
    sleepers->list.items[place] = (struct sp_sleeper){.process = process, .thread = thread};
    sleepers->new_sleeps++;
    return 0;
}

bool sp_sleepers_begin_round(struct sp_sleepers *sleepers)
{
    int64_t now = sp_clock_ns();
    if (now < sleepers->due)
        return false;
    int64_t pause = sleepers->round_began ? now - sleepers->round_began : SHORT_PAUSE_NS;
    SP_EACH (sleeper, sleepers->list)
        sleeper->unsampled += pause;
    if (sleepers->new_sleeps * (int64_t)FREQUENT_SLEEPS_NS >= pause)
        sleepers->hurries_until = now + LONG_PAUSE_NS;
    sleepers->round_began = now;
    sleepers->used_before = sp_thread_clock_ns(pthread_self());
    sleepers->new_sleeps = 0;
    sleepers->next = 0;
    return true;
}

static ssize_t read_thread_file(const struct sp_sleeper *sleeper, const char *name, void *into, size_t size,
                                uint64_t offset)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%" PRIu32 "/task/%" PRIu32 "/%s", sleeper->process, sleeper->thread,
             name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return -1;
    ssize_t length = pread(file, into, size, (off_t)offset);
    close(file);
    return length;
}

/* The calls that threads mostly sleep in, for code that has no symbol. */
static const char *name_of_call(long number)
{
#define CALL(name)                                                                                           \
    {                                                                                                        \
        SYS_##name, #name                                                                                    \
    }
    static const struct {
        long number;
        const char *name;
    } calls[] = {CALL(futex),     CALL(read),      CALL(write),       CALL(pread64),        CALL(pwrite64),
                 CALL(readv),     CALL(writev),    CALL(openat),      CALL(close),          CALL(fsync),
                 CALL(fdatasync), CALL(flock),     CALL(fcntl),       CALL(ioctl),          CALL(ppoll),
                 CALL(pselect6),  CALL(recvfrom),  CALL(recvmsg),     CALL(sendto),         CALL(sendmsg),
                 CALL(wait4),     CALL(mmap),      CALL(munmap),      CALL(mprotect),       CALL(madvise),
                 CALL(brk),       CALL(nanosleep), CALL(epoll_pwait), CALL(clock_nanosleep)};
#undef CALL
    for (size_t i = 0; i < SP_LENGTH(calls); i++)
        if (calls[i].number == number)
            return calls[i].name;
    return NULL;
}

/* The file says "running", or gives the call's number and arguments, the stack pointer and the address. */
static bool look(struct sp_sleepers *sleepers, const struct sp_sleeper *sleeper,
                 struct sp_perf_record *record)
{
    char text[CALL_TEXT] = "";
    read_thread_file(sleeper, "syscall", text, sizeof text - 1, 0);
    const char *address = strrchr(text, ' ');
    const char *stack = address ? memrchr(text, ' ', (size_t)(address - text)) : NULL;
    if (!stack)
        return false;
    int64_t instant = sp_clock_ns();
    uint64_t top = strtoull(stack, NULL, 16);
    ssize_t bytes = read_thread_file(sleeper, "mem", sleepers->stack, sizeof sleepers->stack, top);
    struct sp_stack_copy copy = {.registers.stack_pointer = top,
                                 .words = sleepers->stack,
                                 .word_count = bytes > 0 ? (size_t)bytes / sizeof(uint64_t) : 0};

    /* A thread that has moved on may have written over its stack meanwhile. */
    char again[CALL_TEXT] = "";
    read_thread_file(sleeper, "syscall", again, sizeof again - 1, 0);
    *record = (struct sp_perf_record){.process = sleeper->process,
                                      .thread = sleeper->thread,
                                      .instant = instant,
                                      .sample = {.counter = SP_COUNTER_ASLEEP,
                                                 .weight = (uint64_t)sleeper->unsampled,
                                                 .address = strtoull(address, NULL, 16),
                                                 .stack = copy,
                                                 .system_call = name_of_call(strtol(text, NULL, 10))}};
    return bytes > 0 && strcmp(text, again) == 0;
}

/* Keeps those that still sleep. The pause is drawn by chance, so that rounds keep time with no loop. */
static void end_round(struct sp_sleepers *sleepers)
{
    size_t kept = 0;
    sp_map_free(&sleepers->index);
    SP_EACH (sleeper, sleepers->list)
        if (sleeper->sampled && !sp_map_put(&sleepers->index, sleeper->thread, (uint32_t)kept))
            sleepers->list.items[kept++] = *sleeper;
    sleepers->list.count = kept;

    int64_t pause = sleepers->round_began < sleepers->hurries_until ? SHORT_PAUSE_NS : LONG_PAUSE_NS;
    int64_t affordable = PAUSE_FACTOR * (sp_thread_clock_ns(pthread_self()) - sleepers->used_before);
    if (pause < affordable)
        pause = affordable < LONG_PAUSE_NS ? affordable : LONG_PAUSE_NS;
    sleepers->due = sp_clock_ns() + pause / 2 + nrand48(sleepers->seed) % pause;
}

bool sp_sleepers_next(struct sp_sleepers *sleepers, struct sp_perf_record *record)
{
    while (sleepers->next < sleepers->list.count) {
        struct sp_sleeper *sleeper = &sleepers->list.items[sleepers->next++];
        /* The longer one sleep lasts, the rarer and the heavier are its samples. */
        if (sleeper->unsampled < sleeper->sampled / 4)
            continue;
        bool sleeps = look(sleepers, sleeper, record);
        sleeper->sampled = sleeps ? sleeper->sampled + sleeper->unsampled : 0;
        sleeper->unsampled = 0;
        if (sleeps)
            return true;
    }
    end_round(sleepers);
    return false;
}

void sp_sleepers_free(struct sp_sleepers *sleepers)
{
    sp_array_free(&sleepers->list);
    sp_map_free(&sleepers->index);
}

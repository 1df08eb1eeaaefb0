#include "tool/sampling/watch.h"

#include "core/base/clock.h"
#include "tool/sampling/sleepers.h"
#include "tool/sampling/writer.h"

#include <signal.h>

#define FLUSH_PERIOD_NS 500000000

/* Lines are looked up while a program runs, for the case that it is killed: but not at once, and at little
 * cost. */
#define FIRST_LINES_NS INT64_C(10000000000)
#define LINES_AT_ONCE_NS 5000000
#define PAUSE_FACTOR 200

struct process {
    uint32_t id;
    bool is_gone;
    sp_mappings mappings;
    struct sp_sample_writer *writer; /* NULL unless it has announced a run */
};

struct watch {
    struct sp_events *events;
    struct sp_code code;
    struct sp_sleepers sleepers;
    SP_ARRAY(struct process) processes;
    struct sp_map index;
    int64_t lines_due;
};

/* Finds it or adds it, which moves the others. NULL without memory. */
static struct process *process_of(struct watch *watch, uint32_t id)
{
    uint32_t place = sp_map_get(&watch->index, id);
    if (place != SP_NONE)
        return &watch->processes.items[place];
    if (sp_array_reserve(&watch->processes, watch->processes.count + 1) ||
        sp_map_put(&watch->index, id, (uint32_t)watch->processes.count))
        return NULL;
    watch->processes.items[watch->processes.count] = (struct process){.id = id};
    return &watch->processes.items[watch->processes.count++];
}

static int hear(struct watch *watch, const struct sp_announcement *announcement)
{
    if (!announcement->is_local) {
        sp_warn_once(
            "a process on another host, or in a container with process numbers of its own, is not sampled; "
            "put starprof run --sample right before the program");
        return 0;
    }
    struct process *process = process_of(watch, announcement->process);
    if (!process)
        return -ENOMEM;
    if (process->writer && announcement->has_moved) {
        sp_writer_move(process->writer, announcement);
    } else {
        sp_writer_close(process->writer, &watch->code, true);
        process->writer = sp_writer_open(announcement, sp_events_counters(watch->events));
    }
    return 0;
}

static int inherit(struct watch *watch, const struct sp_perf_record *record)
{
    if (!process_of(watch, record->parent.process) || !process_of(watch, record->process))
        return -ENOMEM;
    const struct process *parent = process_of(watch, record->parent.process);
    struct process *child = process_of(watch, record->process);
    child->is_gone = false;
    child->mappings.count = 0;
    if (sp_array_reserve(&child->mappings, parent->mappings.count))
        return -ENOMEM;
    SP_EACH (mapping, parent->mappings)
        child->mappings.items[child->mappings.count++] = *mapping;
    return 0;
}

static int take(struct watch *watch, const struct sp_perf_record *record)
{
    if (record->kind == SP_PERF_BIRTH && record->process != record->parent.process)
        return inherit(watch, record);
    struct process *process = process_of(watch, record->process);
    if (!process)
        return -ENOMEM;
    if (record->kind == SP_PERF_MAPPING)
        return sp_code_map(&watch->code, &process->mappings, &record->mapping);
    if (record->kind == SP_PERF_EXEC)
        process->mappings.count = 0;
    if (record->kind == SP_PERF_EXEC || !process->writer)
        return 0;
    if (record->kind == SP_PERF_SAMPLE && record->sample.falls_asleep &&
        sp_sleepers_add(&watch->sleepers, record->process, record->thread))
        return -ENOMEM;
    return sp_writer_put(process->writer, &watch->code, &process->mappings, record);
}

/* A process announces its run before it opens a window, so no sample that matters comes before its
 * announcement. */
static int catch_up(struct watch *watch, FILE *announcements)
{
    int status = sp_events_gather(watch->events);
    for (struct sp_announcement announcement; !status && sp_announcement_read(announcements, &announcement);)
        status = hear(watch, &announcement);
    for (struct sp_perf_record record; !status && sp_events_next(watch->events, &record);)
        status = take(watch, &record);
    if (!status && sp_sleepers_begin_round(&watch->sleepers))
        for (struct sp_perf_record record; !status && sp_sleepers_next(&watch->sleepers, &record);)
            status = take(watch, &record);
    /* Linux does not say whose records it has lost. They count once, in the run of the youngest process. */
    struct sp_perf_losses losses = sp_events_take_losses(watch->events);
    struct sp_sample_writer *youngest = NULL;
    SP_EACH (process, watch->processes)
        youngest = process->writer ? process->writer : youngest;
    if (youngest)
        sp_writer_put_losses(youngest, losses);
    return status;
}

static void end_process(struct watch *watch, struct process *process, bool is_whole)
{
    sp_writer_close(process->writer, &watch->code, is_whole);
    sp_array_free(&process->mappings);
}

static void put_some_lines(struct watch *watch)
{
    int64_t began = sp_clock_ns();
    if (began < watch->lines_due)
        return;
    SP_EACH (process, watch->processes)
        if (process->writer)
            sp_writer_put_lines(process->writer, &watch->code, began + LINES_AT_ONCE_NS);
    watch->lines_due = began + PAUSE_FACTOR * (sp_clock_ns() - began);
}

/* A process that was gone at the last call has had all its records taken since. */
static int flush_and_sweep(struct watch *watch)
{
    size_t kept = 0;
    int status = 0;
    sp_map_free(&watch->index);
    SP_EACH (process, watch->processes) {
        if (process->is_gone) {
            end_process(watch, process, true);
            continue;
        }
        if (process->writer)
            sp_writer_flush(process->writer);
        process->is_gone = kill((pid_t)process->id, 0) && errno == ESRCH;
        status = status ? status : sp_map_put(&watch->index, process->id, (uint32_t)kept);
        watch->processes.items[kept++] = *process;
    }
    watch->processes.count = kept;
    return status;
}

int sp_watch(struct sp_events *events, FILE *announcements, int stop)
{
    struct watch watch = {
        .events = events, .code.began = time(NULL), .lines_due = sp_clock_ns() + FIRST_LINES_NS};
    int status = 0;
    int64_t due = sp_clock_ns() + FLUSH_PERIOD_NS;
    for (bool is_last = false; !status && !is_last;) {
        is_last = sp_events_wait(events, stop, watch.sleepers.due);
        status = catch_up(&watch, announcements);
        if (!status && sp_clock_ns() >= due) {
            put_some_lines(&watch);
            status = flush_and_sweep(&watch);
            due = sp_clock_ns() + FLUSH_PERIOD_NS;
        }
    }
    SP_EACH (process, watch.processes)
        end_process(&watch, process, !status);
    sp_array_free(&watch.processes);
    sp_map_free(&watch.index);
    sp_sleepers_free(&watch.sleepers);
    sp_code_free(&watch.code);
    return status;
}

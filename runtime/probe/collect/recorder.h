/*
 * Streams this process's trace to its file.
 *
 * Each thread encodes its records into a stream of its own (core/trace/stream.h). A writer thread drains the
 * streams, twice a second and whenever a chunk is full. If the disk falls far behind, a thread that fills a
 * chunk waits for it, so memory is bounded and nothing is dropped; the profile says for how long. A failure
 * to write ends the recording, and a forked child records nothing.
 *
 * Any thread may call these, and they keep errno. The caller must not hold a lock that `put_tables` takes.
 */
#ifndef SP_PROBE_COLLECT_RECORDER_H
#define SP_PROBE_COLLECT_RECORDER_H

#include "core/model/profile.h"
#include "core/trace/sink.h"

#include <stdatomic.h>

extern atomic_bool sp_recording;

static inline bool sp_recorder_is_on(void)
{
    return __builtin_expect(atomic_load_explicit(&sp_recording, memory_order_relaxed), 0);
}

/*
 * Creates the file; once for a process. `origin` is the start of the run. `put_tables` puts the kernels,
 * timers and iterations that are new since its last call. `fail` hears of a failure, as a negative errno.
 */
void sp_recorder_open(const char *path, const char *run, int64_t origin, void (*put_tables)(struct sp_sink *),
                      void (*fail)(int));

/* The process has moved to a run of this identity. */
void sp_recorder_set_run(const char *run);

/* The writer thread runs between these two, so that it never keeps a process alive. One caller at a time. */
void sp_recorder_start_writer(void);
void sp_recorder_stop_writer(void);

/* Writes all that was recorded, and marks the file as whole so far. */
void sp_recorder_flush(void);

/* Copies a record that has keys or nothing after its fields. It does nothing while the recorder is off. */
void sp_recorder_add(const struct sp_record *record);

/* The same for a record that has a text, which is cut to so many bytes. */
#define SP_LONGEST_RECORDED_TEXT 511
void sp_recorder_add_text(struct sp_record record, const char *text);

/* Gives the rank's row, which has its wall time, the time for which the recorder held the program up. */
void sp_recorder_describe(struct sp_profile *profile, int rank);
void sp_recorder_forget(void);

/* Names a worker of this rank. */
void sp_recorder_add_worker(int id, const char *name, const char *kind);

/* Says, once, why the trace lacks something. */
void sp_recorder_add_gap(enum sp_gap gap);
bool sp_recorder_has_gap(enum sp_gap gap);

/* The calling thread's number in the trace. */
uint32_t sp_recorder_thread(void);

/* An identity for a task that no other has, and that is not 0. */
uint64_t sp_recorder_new_identity(void);

/* A thread's stay in a region or a phase. */
void sp_recorder_add_span(uint32_t thread, enum sp_timer_kind kind, uint32_t timer, int64_t begin,
                          int64_t end);

/* At `instant` on this rank's clock, the run's reference clock read `instant + offset`. */
void sp_recorder_add_clock(int64_t instant, int64_t offset);

/* A send or a receive, which this thread has just asked StarPU-MPI for. */
struct sp_message {
    int64_t instant;
    const void *handle;
    bool receives;
    int peer;        /* in MPI_COMM_WORLD; negative if it is not known */
    int64_t channel; /* tells communicators apart, with the same number on both sides */
    int64_t tag;
    uint64_t bytes;
    uint32_t thread; /* that asked for it */
};

/*
 * Fills in the thread. Gives the identity of the acquisition that StarPU-MPI will ask for next, unless it
 * shares an earlier send's; or 0 with no trace.
 */
uint64_t sp_recorder_post_message(struct sp_message *message);
void sp_recorder_add_message(const struct sp_message *message);

/* For an acquisition by StarPU-MPI: if it is that of the thread's last message, it takes that one's identity
 * and instant. */
void sp_recorder_tie_to_message(const void *handle, uint64_t *identity, int64_t *instant);

#endif

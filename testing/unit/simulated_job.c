#include "simulated_job.h"

#include "core/base/clock.h"
#include "core/store/folder.h"
#include "core/trace/sink.h"
#include "tool/analysis/sort.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define ORIGIN INT64_C(5000000000)
#define RUN_NAME "simulated"

enum {
    MOST_WORKERS = 16,
    KERNELS = 6,
    JOINED = 1000,
    BLOCKS = 8,
    RANDOM_DATA = 24,
    RANDOM_STAGES = 3
};

const char *const job_shape_names[JOB_SHAPES] = {"chain", "join", "cholesky", "halo", "starved", "random"};

/* When a handle is free, and the longest paths that lead there. */
struct release {
    int64_t instant, path, chain;
};

struct handle {
    struct release written, read;
    bool is_known;
};

struct thread {
    SP_ARRAY(uint8_t) chunk;
    struct sp_record_history history;
    int64_t free_from;
};

struct rank {
    const struct simulated_job *job;
    struct job_truth *truth;
    int number;
    struct sp_sink sink;
    struct sp_profile profile;
    struct thread *threads; /* the workers, then the program */
    SP_ARRAY(struct handle) handles;
    uint64_t random, tasks;
    int64_t clock, last_end, submission, iteration, region;
};

static void require(bool holds)
{
    if (holds)
        return;
    perror("simulating a job");
    abort();
}

static uint64_t below(struct rank *rank, uint64_t limit)
{
    rank->random = rank->random * 6364136223846793005U + 1442695040888963407U;
    return (rank->random >> 33) % limit;
}

static void flush(struct rank *rank, struct thread *thread)
{
    if (thread->chunk.count)
        sp_sink_put_frame(&rank->sink, thread->chunk.items, thread->chunk.count);
    require(!sp_sink_write_frames(&rank->sink));
    thread->chunk.count = 0;
    memset(&thread->history, 0, sizeof thread->history);
}

static void put(struct rank *rank, int number, const struct sp_record *record)
{
    struct thread *thread = &rank->threads[number];
    require(!sp_array_reserve(&thread->chunk, thread->chunk.count + sp_record_bound(record)));
    uint8_t *bytes = thread->chunk.items;
    thread->chunk.count =
        (size_t)(sp_record_encode(bytes + thread->chunk.count, record, &thread->history) - bytes);
    if (thread->chunk.count > (rank->job->frame_size ? rank->job->frame_size : 110000))
        flush(rank, thread);
}

static uint64_t key_of(size_t handle, enum sp_access access)
{
    return 0x10000 + 512 * handle + access;
}

static struct handle *handle_of(struct rank *rank, uint64_t key)
{
    size_t index = (key - 0x10000) / 512;
    require(!sp_array_extend(&rank->handles, index + 1));
    struct handle *handle = &rank->handles.items[index];
    if (handle->is_known)
        return handle;
    char label[32];
    int64_t number = (int64_t)index + 1;
    put(rank, rank->job->workers,
        &(struct sp_record){.type = SP_RECORD_DATUM,
                            .count = (uint32_t)snprintf(label, sizeof label, "A(%zu)", index),
                            .text = label,
                            .datum = {number, rank->clock, (int64_t)key_of(index, 0), number}});
    handle->is_known = true;
    return handle;
}

static void delay(struct release *release, struct release by)
{
    *release = (struct release){sp_later(release->instant, by.instant), sp_later(release->path, by.path),
                                sp_later(release->chain, by.chain)};
}

static struct release await_data(struct rank *rank, const uint64_t *keys, size_t count)
{
    struct release ready = {rank->clock, 0, 0};
    for (size_t i = 0; i < count; i++) {
        const struct handle *handle = handle_of(rank, keys[i]);
        delay(&ready, handle->written);
        if ((keys[i] & SP_ACCESS_MASK) == SP_ACCESS_EXCLUSIVE)
            delay(&ready, handle->read);
    }
    return ready;
}

static void release_data(struct rank *rank, const uint64_t *keys, size_t count, struct release done)
{
    for (size_t i = 0; i < count; i++) {
        struct handle *handle = handle_of(rank, keys[i]);
        delay((keys[i] & SP_ACCESS_MASK) == SP_ACCESS_READ ? &handle->read : &handle->written, done);
    }
    rank->last_end = sp_later(rank->last_end, done.instant);
}

static void submit(struct rank *rank, uint32_t kernel, const uint64_t *keys, size_t count)
{
    const struct simulated_job *job = rank->job;
    rank->clock += rank->submission;
    struct release ready = await_data(rank, keys, count);
    int worker = 0;
    for (int other = 1; other < job->workers; other++)
        worker = rank->threads[other].free_from < rank->threads[worker].free_from ? other : worker;
    int64_t around = job->task_time / 64 + 1;
    int64_t time = job->task_time * 3 / 4 + (int64_t)below(rank, (uint64_t)job->task_time / 2 + 1);
    time += job->shape == JOB_HALO ? time * (rank->number % 3) / 4 : 0;
    time *= job->shape == JOB_STALLED && rank->tasks == job->tasks / 2 ? 100 * (int64_t)job->tasks : 1;
    int64_t late = job->shape == JOB_LATE_ENDS && !below(rank, 8) ? INT64_C(1) << (10 + below(rank, 14)) : 0;
    int64_t start = sp_later(ready.instant, rank->threads[worker].free_from) + around;
    put(rank, worker,
        &(struct sp_record){.type = SP_RECORD_TASK,
                            .count = (uint32_t)count,
                            .keys = keys,
                            .task = {.end = start + time + late,
                                     .duration = time + late,
                                     .ready = ready.instant,
                                     .submit = rank->clock,
                                     .before = around,
                                     .after = around,
                                     .worker = worker,
                                     .kernel = kernel,
                                     .iteration = rank->iteration,
                                     .region = rank->region,
                                     .flags = 1 << SP_TASK_RUNS_ON_SHIFT}});
    struct release done = {start + time + around, ready.path + time, ready.chain + 1};
    rank->threads[worker].free_from = done.instant + late;
    rank->last_end = sp_later(rank->last_end, done.instant + late);
    release_data(rank, keys, count, done);
    sp_profile_add_task(
        &rank->profile, &(struct sp_task_place){rank->number, worker, kernel, SP_NONE, SP_NONE, NULL},
        &(struct sp_task_sample){.start = sp_seconds(start - ORIGIN), .time = sp_seconds(time)});
    rank->profile.workers.items[worker].time[SP_WORKER_EXECUTING] += sp_seconds(time);
    rank->tasks++;
    rank->truth->tasks++;
    rank->truth->work += time;
    rank->truth->critical_path = sp_later(rank->truth->critical_path, done.path);
    rank->truth->longest_chain = (uint64_t)sp_later((int64_t)rank->truth->longest_chain, done.chain);
}

#define SUBMIT(rank, kernel, ...)                                                                            \
    submit((rank), (kernel), (const uint64_t[]){__VA_ARGS__}, SP_LENGTH(((uint64_t[]){__VA_ARGS__})))
#define READS(handle) key_of((handle), SP_ACCESS_READ)
#define UPDATES(handle) key_of((handle), SP_ACCESS_EXCLUSIVE)

static void wait_for_all(struct rank *rank)
{
    int64_t end = sp_later(rank->clock, rank->last_end) + 100;
    put(rank, rank->job->workers,
        &(struct sp_record){.type = SP_RECORD_WAIT, .wait = {end, end - rank->clock, 0, SP_WAIT_ALL}});
    rank->clock = end;
}

/* A send is over soon. A receive lasts until `arrival`. Gives when the data was acquired. */
static int64_t post(struct rank *rank, uint64_t key, int peer, int64_t arrival)
{
    int program = rank->job->workers;
    rank->clock += rank->submission;
    struct release ready = await_data(rank, &key, 1);
    uint64_t handle = key & ~(uint64_t)SP_ACCESS_MASK;
    put(rank, program,
        &(struct sp_record){.type = SP_RECORD_MESSAGE,
                            .message = {.end = rank->clock + 1,
                                        .begin = rank->clock - 1,
                                        .handle = (int64_t)handle,
                                        .receives = arrival != 0,
                                        .peer = peer,
                                        .bytes = 4096}});
    put(rank, (int)below(rank, (uint64_t)program),
        &(struct sp_record){.type = SP_RECORD_TASK,
                            .count = 1,
                            .keys = &key,
                            .task = {.end = ready.instant,
                                     .ready = ready.instant,
                                     .submit = rank->clock,
                                     .iteration = -1,
                                     .region = -1,
                                     .flags = SP_TASK_ACQUIRE}});
    struct release done = ready;
    done.instant = sp_later(ready.instant + rank->job->task_time / 8 + 1, arrival);
    put(rank, program,
        &(struct sp_record){.type = SP_RECORD_RELEASE, .count = 1, .keys = &handle, .instant = done.instant});
    release_data(rank, &key, 1, done);
    return ready.instant;
}

static void exchange_halos(struct rank *ranks, const struct simulated_job *job)
{
    int64_t *sent = calloc((size_t)job->ranks, sizeof *sent);
    require(sent);
    while (ranks->tasks < job->tasks) {
        for (int i = 0; i < job->ranks; i++) {
            SUBMIT(&ranks[i], 0, UPDATES(0), READS(BLOCKS));
            for (size_t block = 1; block < BLOCKS; block++)
                SUBMIT(&ranks[i], 1, UPDATES(block), READS(0));
            sent[i] = post(&ranks[i], READS(BLOCKS - 1), (i + 1) % job->ranks, 0);
        }
        for (int i = 0; i < job->ranks; i++) {
            int source = (i + job->ranks - 1) % job->ranks;
            post(&ranks[i], UPDATES(BLOCKS), source, sent[source] + 4 * job->task_time);
        }
    }
    free(sent);
}

static void factorise(struct rank *rank)
{
    size_t tiles = 1;
    while (tiles * (tiles + 1) * (tiles + 2) / 6 < rank->job->tasks)
        tiles++;
#define TILE(row, column) ((row) * ((row) + 1) / 2 + (column))
    for (size_t step = 0; step < tiles; step++) {
        SUBMIT(rank, 0, UPDATES(TILE(step, step)));
        for (size_t row = step + 1; row < tiles; row++)
            SUBMIT(rank, 1, UPDATES(TILE(row, step)), READS(TILE(step, step)));
        for (size_t row = step + 1; row < tiles; row++) {
            SUBMIT(rank, 2, UPDATES(TILE(row, row)), READS(TILE(row, step)));
            for (size_t column = step + 1; column < row; column++)
                SUBMIT(rank, 3, UPDATES(TILE(row, column)), READS(TILE(row, step)),
                       READS(TILE(column, step)));
        }
    }
}

static void join_widely(struct rank *rank)
{
    uint64_t keys[JOINED];
    while (rank->tasks < rank->job->tasks) {
        for (size_t i = 0; i < JOINED; i++) {
            SUBMIT(rank, 0, UPDATES(i));
            keys[i] = READS(i);
        }
        submit(rank, 1, keys, JOINED);
    }
}

static void run_random_stage(struct rank *rank, uint32_t stage)
{
    int program = rank->job->workers;
    int64_t begin = rank->clock;
    uint64_t data = 2 + below(rank, RANDOM_DATA);
    rank->region = stage;
    rank->submission = 1 + (int64_t)below(rank, (uint64_t)rank->job->task_time);
    for (uint64_t i = 0; i < rank->job->tasks / RANDOM_STAGES; i++) {
        size_t written = below(rank, data), read = (written + 1 + below(rank, data - 1)) % data;
        if (i % 100 == 0) {
            rank->iteration++;
            sp_sink_put(&rank->sink,
                        &(struct sp_record){.type = SP_RECORD_ITERATION,
                                            .iteration = {rank->iteration, -1, rank->iteration}});
        }
        SUBMIT(rank, 2 * stage + (uint32_t)(i % 2), UPDATES(written), READS(read));
        if (i % 200 == 199 && !below(rank, 2))
            wait_for_all(rank);
    }
    wait_for_all(rank);
    put(rank, program,
        &(struct sp_record){.type = SP_RECORD_SPAN,
                            .span = {rank->clock, rank->clock - begin, 0, SP_REGION, stage}});
    rank->clock += (int64_t)below(rank, 50) * rank->job->task_time;
}

static bool is_random(const struct simulated_job *job)
{
    return job->shape == JOB_RANDOM || job->shape == JOB_LATE_ENDS;
}

static void run_alone(struct rank *rank)
{
    const struct simulated_job *job = rank->job;
    if (job->shape == JOB_STARVED)
        rank->submission = 2 * job->task_time;
    while ((job->shape == JOB_CHAIN || job->shape == JOB_STALLED) && rank->tasks < job->tasks)
        SUBMIT(rank, 0, UPDATES(0));
    while (job->shape == JOB_STARVED && rank->tasks < job->tasks)
        SUBMIT(rank, 0, UPDATES(rank->tasks % JOINED));
    if (job->shape == JOB_JOIN)
        join_widely(rank);
    if (job->shape == JOB_CHOLESKY)
        factorise(rank);
    for (uint32_t stage = 0; is_random(job) && stage < RANDOM_STAGES; stage++)
        run_random_stage(rank, stage);
}

static void begin_rank(struct rank *rank, const char *folder)
{
    const struct simulated_job *job = rank->job;
    char *path = sp_folder_file(folder, rank->number, "trace");
    int descriptor = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644);
    free(path);
    rank->threads = calloc(MOST_WORKERS + 1, sizeof *rank->threads);
    struct sp_frame_fields frame = {.origin = ORIGIN, .wall = INT64_C(1700000000000000000)};
    require(rank->threads && job->workers <= MOST_WORKERS &&
            !sp_sink_open(&rank->sink, descriptor, frame, RUN_NAME));
    rank->profile.run = sp_profile_text(&rank->profile, RUN_NAME);
    rank->profile.world_size = job->ranks;
    require(sp_profile_rank(&rank->profile, rank->number));
    sp_sink_put(&rank->sink, &(struct sp_record){.type = SP_RECORD_WINDOW, .window = {ORIGIN, 0, 0}});
    sp_sink_put(&rank->sink, &(struct sp_record){.type = SP_RECORD_THREAD, .thread = {0, 0, 0, -1}});
    char name[32];
    for (int i = 0; i < job->workers; i++) {
        struct sp_worker *worker = sp_profile_worker(&rank->profile, rank->number, i);
        require(worker);
        snprintf(name, sizeof name, "CPU %d", i);
        worker->name = sp_profile_text(&rank->profile, name);
        worker->kind = sp_profile_text(&rank->profile, "CPU");
        worker->time[SP_WORKER_EXECUTING] = 0;
        sp_sink_put_worker(&rank->sink, (struct sp_record){.type = SP_RECORD_WORKER, .worker = {i, 0, i}},
                           name, "CPU");
    }
    for (int i = 0; i < KERNELS; i++) {
        snprintf(name, sizeof name, "kernel_%d", i);
        sp_profile_kernel(&rank->profile, name, 0);
        sp_sink_put_text(&rank->sink, (struct sp_record){.type = SP_RECORD_KERNEL, .kernel = {i, 0}}, name);
    }
    for (int i = 0; is_random(job) && i < RANDOM_STAGES; i++) {
        snprintf(name, sizeof name, "region_%d", i);
        sp_sink_put_text(&rank->sink,
                         (struct sp_record){.type = SP_RECORD_TIMER, .timer = {i, -1, SP_REGION}}, name);
    }
}

static void end_rank(struct rank *rank, const char *folder)
{
    wait_for_all(rank);
    for (int i = 0; i <= rank->job->workers; i++) {
        flush(rank, &rank->threads[i]);
        sp_array_free(&rank->threads[i].chunk);
    }
    sp_sink_put(&rank->sink,
                &(struct sp_record){.type = SP_RECORD_WINDOW, .window = {ORIGIN, rank->clock, 0}});
    sp_sink_put(&rank->sink, &(struct sp_record){.type = SP_RECORD_END, .instant = rank->clock});
    struct sp_rank *row = rank->profile.ranks.items;
    row->wall = sp_seconds(rank->clock - ORIGIN);
    row->complete = row->traced = true;
    SP_EACH (worker, rank->profile.workers)
        worker->total = row->wall;
    require(!sp_sink_flush(&rank->sink) && !close(rank->sink.descriptor) &&
            !sp_folder_save(folder, rank->number, &rank->profile));
    sp_sink_free(&rank->sink);
    sp_profile_free(&rank->profile);
    sp_array_free(&rank->handles);
    free(rank->threads);
}

struct job_truth simulate_job(const char *folder, const struct simulated_job *job)
{
    struct job_truth truth = {0};
    struct rank *ranks = calloc((size_t)job->ranks, sizeof *ranks);
    require(ranks);
    for (int i = 0; i < job->ranks; i++) {
        ranks[i] = (struct rank){.job = job,
                                 .truth = &truth,
                                 .number = i,
                                 .random = job->seed * 1024 + (uint64_t)i,
                                 .clock = ORIGIN + job->task_time,
                                 .submission = job->task_time / 100 + 3,
                                 .iteration = -1,
                                 .region = -1};
        begin_rank(&ranks[i], folder);
    }
    if (job->shape == JOB_HALO)
        exchange_halos(ranks, job);
    for (int i = 0; i < job->ranks; i++) {
        run_alone(&ranks[i]);
        end_rank(&ranks[i], folder);
    }
    free(ranks);
    return truth;
}

#include "probe/starpu/data/copies.h"

#include "probe/starpu/data.h"
#include "probe/starpu/data/datum.h"
#include "probe/starpu/data/interfaces.h"
#include "probe/starpu/data/nodes.h"
#include "probe/starpu/trace.h"

/* Idle workers look for ended copies no more often than this, among them all. */
#define POLL_PERIOD_NS 4000

/* StarPU takes an asynchronous copy that needs longer to queue for one from memory that is not pinned. */
#define SLOW_QUEUEING_NS 300000

struct pending {
    struct sp_copy copy;
    int64_t queued;
};

/* StarPU has a few dozen copies under way at most. The lock also keeps their handles from being freed. */
static pthread_mutex_t lock = PTHREAD_ADAPTIVE_MUTEX_INITIALIZER_NP;
static SP_ARRAY(struct pending) pending;
alignas(SP_CACHE_LINE) atomic_uint sp_pending_copies;
static _Atomic int64_t next_poll;

/* Under the lock. */
static void keep_pending(size_t count)
{
    pending.count = count;
    atomic_store_explicit(&sp_pending_copies, (unsigned)count, memory_order_relaxed);
}

static uint64_t bit_of(unsigned node)
{
    return node < 64 ? UINT64_C(1) << node : 0;
}

/* A write that reaches no hook is taken to be the reason for the next copy that seems needless. */
static bool comes_again(struct sp_live_datum *datum, const struct sp_copy *copy)
{
    uint64_t ends = bit_of(copy->source) | bit_of(copy->destination);
    if (!(atomic_fetch_or(&datum->holders, ends) & bit_of(copy->destination)))
        return false;
    if (!datum->unseen_writes)
        return true;
    datum->unseen_writes--;
    datum->holders = ends;
    return false;
}

static void record(const struct sp_copy *copy, int64_t end, unsigned flags)
{
    sp_recorder_add(
        &(struct sp_record){.type = SP_RECORD_TRANSFER,
                            .transfer = {end, end - copy->start, (int64_t)copy->bytes, (int64_t)copy->datum,
                                         copy->source, copy->destination, copy->flags | flags}});
}

/*
 * StarPU has no hook for the end of a copy, so this asks it. Its progression hooks would come at the right
 * instant, but with one registered each worker's loop takes a shared lock sixteen times.
 */
static bool has_ended(const struct sp_copy *copy)
{
    int valid, requested;
    sp_real.data_query_status(copy->handle, (int)copy->destination, NULL, &valid, &requested);
    return valid || !requested;
}

/* Under the lock. `next` is a copy that begins, so that an earlier one of its data to its node is over. */
static void record_ended(const struct sp_copy *next)
{
    size_t kept = 0;
    SP_EACH (entry, pending) {
        const struct sp_copy *copy = &entry->copy;
        if (!(next && next->handle == copy->handle && next->destination == copy->destination) &&
            !has_ended(copy)) {
            pending.items[kept++] = *entry;
            continue;
        }
        int64_t now = sp_clock_ns(), queueing = entry->queued - copy->start;
        record(copy, now,
               queueing > SLOW_QUEUEING_NS && queueing > now - entry->queued ? SP_TRANSFER_BLOCKING : 0);
    }
    if (kept < pending.count)
        keep_pending(kept);
}

void sp_data_poll_slowly(bool is_idle)
{
    if (is_idle) {
        int64_t now = sp_clock_ns();
        if (now < atomic_load_explicit(&next_poll, memory_order_relaxed))
            return;
        atomic_store_explicit(&next_poll, now + POLL_PERIOD_NS, memory_order_relaxed);
    }
    if (pthread_mutex_trylock(&lock))
        return;
    record_ended(NULL);
    pthread_mutex_unlock(&lock);
}

void sp_copy_begins(struct sp_copy *copy)
{
    int saved_errno = errno;
    if (sp_pending_copies) {
        pthread_mutex_lock(&lock);
        record_ended(copy);
        pthread_mutex_unlock(&lock);
    }
    struct sp_live_datum *datum = sp_datum_of(copy->handle);
    bool again = datum && comes_again(datum, copy);
    if (sp_nodes_count_copy(copy->source, copy->destination, again ? copy->bytes : 0) &&
        sp_recorder_is_on()) {
        copy->datum =
            datum && datum->is_recorded ? datum->number : sp_datum_record(copy->handle, sp_clock_ns());
        copy->flags = again ? SP_TRANSFER_REFETCHED : 0;
        copy->start = sp_clock_ns();
    }
    errno = saved_errno;
}

void sp_copy_returns(const struct sp_copy *copy, bool goes_on)
{
    if (!copy->start)
        return;
    int saved_errno = errno;
    int64_t now = sp_clock_ns();
    struct pending *entry = NULL;
    if (goes_on && sp_datum_find(copy->handle)) {
        pthread_mutex_lock(&lock);
        if ((entry = sp_array_push(&pending)))
            *entry = (struct pending){*copy, now};
        keep_pending(pending.count);
        pthread_mutex_unlock(&lock);
    }
    if (!entry)
        record(copy, now, goes_on ? SP_TRANSFER_UNENDED : 0);
    errno = saved_errno;
}

/* StarPU has no request left for a handle that it frees, so has_ended holds for each of its copies. */
void sp_copies_end_with(starpu_data_handle_t handle)
{
    if (!sp_pending_copies || !sp_starpu_is_measured())
        return;
    pthread_mutex_lock(&lock);
    record_ended(NULL);
    size_t kept = 0;
    SP_EACH (entry, pending)
        if (entry->copy.handle == handle)
            record(&entry->copy, entry->queued, SP_TRANSFER_UNENDED);
        else
            pending.items[kept++] = *entry;
    keep_pending(kept);
    pthread_mutex_unlock(&lock);
}

void sp_copies_stop(void)
{
    pthread_mutex_lock(&lock);
    SP_EACH (entry, pending)
        record(&entry->copy, entry->queued, SP_TRANSFER_UNENDED);
    sp_array_free(&pending);
    keep_pending(0);
    pthread_mutex_unlock(&lock);
}

static void note_write(starpu_data_handle_t handle)
{
    struct sp_live_datum *datum = sp_datum_find(handle);
    if (datum)
        atomic_store_explicit(&datum->holders, 0, memory_order_relaxed);
}

void sp_data_acquired(starpu_data_handle_t handle, enum starpu_data_access_mode mode)
{
    sp_data_poll(false);
    if (mode & STARPU_W)
        note_write(handle);
}

void sp_data_task_submitted(const struct starpu_task *task)
{
    bool has_kernel = task->where != STARPU_NOWHERE;
    for (unsigned i = 0, count = sp_buffer_count(task); i < count; i++) {
        starpu_data_handle_t handle = STARPU_TASK_GET_HANDLE(task, i);
        sp_interface_meet(handle);
        struct sp_live_datum *datum = !has_kernel && sp_data_may_move() && sp_buffer_mode(task, i) & STARPU_W
                                          ? sp_datum_of(handle)
                                          : NULL;
        if (datum)
            datum->unseen_writes++;
    }
}

static __attribute__((noinline)) void note_start_among_nodes(const struct starpu_task *task)
{
    sp_data_poll(false);
    int worker = sp_real.worker_get_id();
    if (worker >= 0)
        sp_nodes_read(sp_real.worker_get_memory_node((unsigned)worker));
    for (unsigned i = 0, count = sp_buffer_count(task); i < count; i++)
        if (sp_buffer_mode(task, i) & STARPU_W)
            note_write(STARPU_TASK_GET_HANDLE(task, i));
}

uint64_t sp_data_task_starts(const struct starpu_task *task)
{
    if (sp_data_may_move())
        note_start_among_nodes(task);
    else
        sp_nodes_read(STARPU_MAIN_RAM);
    return STARPU_TASK_GET_NBUFFERS(task) ? sp_interfaces_size_of_buffers(task) : 0;
}

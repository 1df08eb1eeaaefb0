#include "probe/mpi/messages.h"

#include "core/base/clock.h"
#include "core/base/guard.h"
#include "probe/mpi/backend.h"
#include "probe/mpi/peers.h"

#include <search.h>

static bool is_blind;

/* A blocking send or receive posts a request and waits for it at once. Any other ends in a wait or a test. */
static _Thread_local int64_t blocked_since;

static void miss_messages(void)
{
    sp_warn_once("messages are not measured: this StarPU-MPI is of a version that starprof does not know");
    sp_mpi.core->miss_messages();
}

/* A send that has not started, or a receive that has. */
struct pending {
    const void *request;
    struct sp_message message;
    bool is_counted; /* it was asked for inside a window */
    bool is_unsized; /* its data has the program's own interface, and a kernel may change it until it is sent
                      */
};

static pthread_mutex_t pending_lock = PTHREAD_MUTEX_INITIALIZER;
static void *pending_tree; /* of search.h */
static atomic_size_t pending_count;

static int compare_requests(const void *left, const void *right)
{
    return SP_COMPARE((uintptr_t)((const struct pending *)left)->request,
                      (uintptr_t)((const struct pending *)right)->request);
}

/* False without memory. */
static bool keep(const struct pending *pending)
{
    struct pending *copy = malloc(sizeof *copy);
    if (!copy)
        return false;
    *copy = *pending;
    pthread_mutex_lock(&pending_lock);
    bool is_kept = tsearch(copy, &pending_tree, compare_requests);
    pending_count += is_kept;
    pthread_mutex_unlock(&pending_lock);
    if (!is_kept)
        free(copy);
    return is_kept;
}

static void count(struct pending *pending, bool holds_data)
{
    struct sp_message *message = &pending->message;
    if (message->receives) {
        sp_mpi.core->count_arrival(message->peer, message->bytes, sp_clock_ns() - message->instant);
        return;
    }
    if (pending->is_unsized) {
        message->bytes = holds_data ? sp_mpi.core->size_of_data((void *)message->handle) : 0;
        sp_mpi.core->record_message(message);
    }
    if (pending->is_counted)
        sp_mpi.core->count_send(message->peer, message->bytes);
}

static void settle(const void *request, bool holds_data)
{
    if (!pending_count)
        return;
    pthread_mutex_lock(&pending_lock);
    struct pending **found = tfind(&(struct pending){.request = request}, &pending_tree, compare_requests);
    struct pending *pending = found ? *found : NULL;
    if (pending) {
        tdelete(pending, &pending_tree, compare_requests);
        pending_count--;
    }
    pthread_mutex_unlock(&pending_lock);
    if (pending && sp_mpi.core->measures_starpu())
        count(pending, holds_data);
    free(pending);
}

/* A program asks for its sends far ahead. A run that is cut short has made only those that started. */
static void send_starts(const void *request)
{
    settle(request, true);
}

static void ends(const void *request)
{
    settle(request, false);
}

static void receive_starts(const struct sp_request *request, int64_t packed_bytes)
{
    if (!sp_mpi.core->measures_starpu() || !sp_mpi.core->counts_traffic())
        return;
    uint64_t bytes = packed_bytes < 0 ? sp_mpi.core->size_of_data(request->handle) : (uint64_t)packed_bytes;
    keep(&(struct pending){.request = request->address,
                           .message = {.instant = sp_clock_ns(),
                                       .receives = true,
                                       .peer = sp_peer_of(request->comm, request->rank).rank,
                                       .bytes = bytes}});
}

static uint64_t post(const struct sp_request *request)
{
    struct sp_peer peer = sp_peer_of(request->comm, request->rank);
    blocked_since = sp_clock_ns();
    struct sp_message message = {.instant = blocked_since,
                                 .handle = request->handle,
                                 .receives = request->receives,
                                 .peer = peer.rank,
                                 .channel = peer.channel,
                                 .tag = request->tag};
    uint64_t identity = sp_mpi.core->post_message(&message);
    bool is_unsized = !request->receives && !sp_mpi.core->has_steady_size(request->handle);
    if (!request->receives && !is_unsized)
        message.bytes = sp_mpi.core->size_of_data(request->handle);
    if (!is_unsized)
        sp_mpi.core->record_message(&message);
    struct pending send = {request->address, message, sp_mpi.core->counts_traffic(), is_unsized};
    if (!request->receives && (send.is_counted || is_unsized) && !keep(&send))
        count(&send, false);
    return identity;
}

static uint64_t posted(const struct sp_request *request)
{
    if (!sp_mpi.core->measures_starpu())
        return 0;
    int saved_errno = errno;
    uint64_t identity = request ? post(request) : 0;
    if (!request)
        miss_messages();
    errno = saved_errno;
    return identity;
}

static void finished(uint64_t identity)
{
    int saved_errno = errno;
    if (blocked_since && sp_mpi.core->begin_wait())
        sp_mpi.core->end_wait(blocked_since, SP_WAIT_TASK, 0, &identity, 1);
    errno = saved_errno;
}

static void change_awaited(int change)
{
    sp_mpi.core->change_awaited(change);
}

void sp_messages_watch(void)
{
    static const struct sp_request_listener listener = {posted, send_starts, receive_starts,
                                                        ends,   finished,    change_awaited};
    SP_GUARD_BLOCK;
    if (!sp_mpi_fits())
        return;
    int status = sp_backend_chain(&listener);
    is_blind = status == -ENOTSUP;
    if (!status)
        sp_peers_watch();
}

void sp_messages_check(void)
{
    if (is_blind && sp_mpi.core->measures_starpu())
        miss_messages();
}

SP_CHECK_PROTOTYPE(int, starpu_mpi_wait, starpu_mpi_req *, MPI_Status *);
SP_STAND_IN_UNCHECKED(int, starpu_mpi_wait, starpu_mpi_req *request, void *status)
{
    blocked_since = sp_clock_ns();
    return SP_NEXT(starpu_mpi_wait)(request, status);
}

SP_CHECK_PROTOTYPE(int, starpu_mpi_test, starpu_mpi_req *, int *, MPI_Status *);
SP_STAND_IN_UNCHECKED(int, starpu_mpi_test, starpu_mpi_req *request, int *is_finished, void *status)
{
    blocked_since = sp_clock_ns();
    return SP_NEXT(starpu_mpi_test)(request, is_finished, status);
}

static int wait_for_all(int (*function)(sp_comm_word, unsigned), sp_comm_word comm, unsigned context,
                        bool names_context)
{
    int64_t began = sp_mpi_fits() ? sp_mpi.core->begin_wait() : 0;
    int status = function(comm, context);
    int saved_errno = errno;
    if (began)
        sp_mpi.core->end_wait(began, sp_mpi.core->wait_kind_in(names_context ? &context : NULL), 0, NULL, 0);
    errno = saved_errno;
    return status;
}

/* With its twin for Fortran. Those that have no context ignore that register. */
#define WAITS_FOR_ALL(name, names_context)                                                                   \
    WAITS_FOR_ALL_AS(name, names_context) WAITS_FOR_ALL_AS(f##name, names_context)
#define WAITS_FOR_ALL_AS(name, names_context)                                                                \
    SP_STAND_IN_UNCHECKED(int, name, sp_comm_word comm, unsigned context)                                    \
    {                                                                                                        \
        return wait_for_all(SP_NEXT(name), comm, context, names_context);                                    \
    }

SP_CHECK_PROTOTYPE(int, starpu_mpi_wait_for_all, MPI_Comm);
WAITS_FOR_ALL(starpu_mpi_wait_for_all, false)

#if SP_STARPU_MPI_1_3
/* Later versions' barrier waits for the other ranks alone. */
SP_CHECK_PROTOTYPE(int, starpu_mpi_barrier, MPI_Comm);
WAITS_FOR_ALL(starpu_mpi_barrier, false)
#elif SP_STARPU_MPI_MASTER
SP_CHECK_PROTOTYPE(int, starpu_mpi_wait_for_all_in_ctx, MPI_Comm, unsigned);
WAITS_FOR_ALL(starpu_mpi_wait_for_all_in_ctx, true)
#endif

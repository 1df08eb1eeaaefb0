#include "probe/mpi/backend.h"

#include <dlfcn.h>
#include <link.h>

enum {
    SEND,
    RECEIVE
};

/* The start of a request, which no installed header describes. Members that starprof ignores have no name. */
#define SKIP(type, count) SKIP_AT(type, count, __LINE__)
#define SKIP_AT(type, count, line) SKIP_NAMED(type, count, line)
#define SKIP_NAMED(type, count, line) type skipped_##line[count] // NOLINT(bugprone-macro-parentheses)
struct request {
    SKIP(void *, 2);
    starpu_data_handle_t handle;
    SKIP(int, SP_STARPU_MPI_1_3 ? 1 : 2);
    SKIP(MPI_Datatype, 1);
    SKIP(void *, 2);
    starpu_ssize_t count;
    int has_datatype;
    SKIP(void *, 1);
    MPI_Comm comm;
    int rank;
    int64_t tag;
    void (*start)(struct request *);
    SKIP(void *, 5);
    SKIP(unsigned, 1);
#if !SP_STARPU_MPI_1_3
    SKIP(size_t, 1);
#endif
    int status, kind;
    SKIP(unsigned, 3);
    int is_detached;
    uintptr_t callback_argument, callback;
    SKIP(int, 1);
    long first_job, last_job;
};

/* The parameters after the request differ between versions, so they are passed on as whole words. */
typedef void backend_function(struct request *, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

static backend_function *real_fill, *real_destroy;
static const struct sp_request_listener *listener;
static void (*_Atomic real_starts[RECEIVE + 1])(struct request *); /* all requests of a kind have the same */
static bool has_envelopes; /* NewMadeleine starts a receive before anything is sent */
static atomic_bool is_layout_confirmed;
static atomic_long detached_count;

/* A new request has -1 in these. Any member added or removed before or between them would move one. */
static bool has_known_layout(const struct request *request)
{
    return request->has_datatype == -1 && request->status == -1 && request->first_job == -1 &&
           request->last_job == -1;
}

/* A request that is to be waited for has no callback, so the callback's argument is free for a mark. */
static bool has_room_for_mark(const struct request *request)
{
    return request->is_detached == 0 && !request->callback && (unsigned)request->kind <= RECEIVE;
}

/* StarPU-MPI receives by itself what arrives before it is asked for, with no callback. */
static void mark_as_internal(struct request *request)
{
    if (!request->callback)
        request->callback_argument = (uintptr_t)request;
}

static bool is_programs_receive(const struct request *request)
{
    return request->kind == RECEIVE && request->handle && request->callback_argument != (uintptr_t)request;
}

static bool is_counted_as_detached(const struct request *request)
{
    return SP_STARPU_MPI_1_3 && request->is_detached && request->handle &&
           request->callback_argument != (uintptr_t)request;
}

static struct sp_request describe(const struct request *request)
{
    return (struct sp_request){request,       request->handle, request->comm,
                               request->rank, request->tag,    request->kind == RECEIVE};
}

/* The table of 1.3 has no entry for this, so each request is given it. */
static void start(struct request *request)
{
    if (request->kind == SEND) {
        listener->send_starts(request);
    } else {
        struct sp_request receive = describe(request);
        listener->receive_starts(&receive, request->has_datatype == 1 ? -1 : request->count);
    }
    real_starts[request->kind](request);
}

static void fill(struct request *request, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f)
{
    real_fill(request, b, c, d, e, f);
    if (!has_known_layout(request)) {
        listener->posted(NULL);
        return;
    }
    atomic_store_explicit(&is_layout_confirmed, true, memory_order_relaxed);
    bool is_internal = (int)(SP_STARPU_MPI_1_3 ? c : b);
    if (is_internal)
        mark_as_internal(request);
    if (is_counted_as_detached(request))
        detached_count++;
    if (is_programs_receive(request))
        listener->change_awaited(1);
    if (is_internal || !request->handle || (unsigned)request->kind > RECEIVE)
        return;
    /* A receive that is not detached ends only when the program waits for it. */
    if (request->kind == SEND || (has_envelopes && request->is_detached)) {
        atomic_store_explicit(&real_starts[request->kind], request->start, memory_order_relaxed);
        request->start = start;
    }
    struct sp_request described = describe(request);
    uint64_t mark = listener->posted(&described);
    if (has_room_for_mark(request))
        request->callback_argument = mark;
}

static void destroy(struct request *request, uintptr_t b, uintptr_t c, uintptr_t d, uintptr_t e, uintptr_t f)
{
    bool is_readable = atomic_load_explicit(&is_layout_confirmed, memory_order_relaxed);
    if (is_readable && is_counted_as_detached(request))
        detached_count--;
    if (is_readable && is_programs_receive(request))
        listener->change_awaited(-1);
    if (is_readable && has_room_for_mark(request) && request->callback_argument)
        listener->finished(request->callback_argument);
    listener->ends(request);
    real_destroy(request, b, c, d, e, f);
}

/* The entry that holds the MPI backend's function, or NewMadeleine's. Its place is not taken on trust. */
static backend_function **find_entry(backend_function **table, const char *job)
{
    Dl_info object;
    const ElfW(Sym) *symbol = NULL;
    if (!table || !dladdr1(table, &object, (void **)&symbol, RTLD_DL_SYMENT) || !symbol)
        return NULL;
    static const char *const backends[] = {"mpi", "nmad"};
    for (size_t backend = 0; backend < SP_LENGTH(backends); backend++) {
        char name[64];
        snprintf(name, sizeof name, "_starpu_mpi_%s_backend_request_%s", backends[backend], job);
        void *function = sp_next_symbol(name);
        for (size_t i = 0; function && i < symbol->st_size / sizeof *table; i++)
            if ((void *)table[i] == function)
                return &table[i];
    }
    return NULL;
}

bool sp_backend_has_messages_left(void)
{
    return detached_count > 0;
}

int sp_backend_chain(const struct sp_request_listener *new_listener)
{
    if (listener)
        return 0;
    if (!sp_next_symbol("starpu_mpi_init"))
        return -ENOENT;
    backend_function **table = sp_next_symbol("_mpi_backend");
    backend_function **fill_entry = find_entry(table, "fill"), **destroy_entry = find_entry(table, "destroy");
    if (!fill_entry || !destroy_entry)
        return -ENOTSUP;
    listener = new_listener;
    has_envelopes = sp_next_symbol("_starpu_mpi_mpi_backend_request_fill");
    real_fill = *fill_entry;
    real_destroy = *destroy_entry;
    *fill_entry = fill;
    *destroy_entry = destroy;
    return 0;
}

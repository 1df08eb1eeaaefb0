#include "probe/starpu/data/interfaces.h"

#include "core/base/array.h"
#include "probe/starpu/data.h"
#include "probe/starpu/data/copies.h"
#include "probe/starpu/data/datum.h"

#include <linux/futex.h>
#include <pthread.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* No function of an interface has more parameters, and each is passed in a word of its own. */
typedef uintptr_t word;
#define WORDS word a, word b, word c, word d, word e
typedef word function(WORDS);
typedef word role(WORDS, function *original);

/*
 * Programs copy StarPU's interfaces and change a member, or call one interface's functions from another's. So
 * the original cannot be looked up by the handle: each has a relay of its own, for the life of the process.
 */
#define RELAYS 256
static struct {
    role *role;
    function *original;
} relayed[RELAYS];

// clang-format off
#define SIXTEEN(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7) \
                      X(n##8) X(n##9) X(n##a) X(n##b) X(n##c) X(n##d) X(n##e) X(n##f)
#define EACH_RELAY(X) SIXTEEN(X, 0) SIXTEEN(X, 1) SIXTEEN(X, 2) SIXTEEN(X, 3) SIXTEEN(X, 4) SIXTEEN(X, 5) \
                      SIXTEEN(X, 6) SIXTEEN(X, 7) SIXTEEN(X, 8) SIXTEEN(X, 9) SIXTEEN(X, a) SIXTEEN(X, b) \
                      SIXTEEN(X, c) SIXTEEN(X, d) SIXTEEN(X, e) SIXTEEN(X, f)
#define DEFINE_RELAY(n) \
    static word relay_##n(WORDS) { return relayed[0x##n].role(a, b, c, d, e, relayed[0x##n].original); }
#define NAME_RELAY(n) relay_##n,
EACH_RELAY(DEFINE_RELAY)
static function *const relays[RELAYS] = {EACH_RELAY(NAME_RELAY)};
// clang-format on

/* The members vary with StarPU's version, and all but the first copy. These stand for constant tables. */
#define METHODS (sizeof(struct starpu_data_copy_methods) / sizeof(function *))
_Static_assert(offsetof(struct starpu_data_copy_methods, can_copy) == 0, "the one method that does not copy");
static union methods {
    struct starpu_data_copy_methods named;
    function *each[METHODS];
} tables[RELAYS / 2];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_size_t relay_count;
static size_t table_count;
static atomic_bool missed;

static SP_THREAD_LOCAL struct {
    starpu_data_handle_t handle;
    size_t bytes;
} asked;
static SP_THREAD_LOCAL bool copying;

// NOLINTBEGIN(performance-no-int-to-ptr)
static word tell_size(WORDS, function *original)
{
    asked.bytes = original(a, b, c, d, e);
    asked.handle = (starpu_data_handle_t)a;
    return asked.bytes;
}

static word end_handle(WORDS, function *original)
{
    sp_datum_ends((starpu_data_handle_t)a);
    word result = original ? original(a, b, c, d, e) : 0;
    asked.handle = NULL;
    return result;
}

/* Whether the last question about a size was for a copy that has this interface at one end. */
static bool was_announced(word interface, unsigned node)
{
    return asked.handle && !copying && sp_starpu_is_measured() && node < STARPU_MAXNODES &&
           sp_real.data_get_interface_on_node(asked.handle, node) == (void *)interface;
}

static struct sp_copy begin_copy(unsigned source, unsigned destination)
{
    struct sp_copy copy = {asked.handle, asked.bytes, source, destination, 0, 0, 0};
    sp_copy_begins(&copy);
    asked.handle = NULL;
    return copy;
}

/* A copy within a node is starpu_data_cpy's kernel. */
static word copy_data(WORDS, function *original)
{
    unsigned source = (unsigned)b, destination = (unsigned)d;
    if (source == destination || !was_announced(a, source))
        return original(a, b, c, d, e);
    struct sp_copy copy = begin_copy(source, destination);
    copying = true;
    word result = original(a, b, c, d, e);
    copying = false;
    sp_copy_returns(&copy, (int)result == -EAGAIN);
    return result;
}

static bool is_valid_on(starpu_data_handle_t handle, unsigned node, bool *is_requested)
{
    int allocated, valid, requested;
    sp_real.data_query_status(handle, (int)node, &allocated, &valid, &requested);
    *is_requested = allocated && requested;
    return valid;
}

/* For an interface with no `any_to_any`, StarPU asks where the data is on the disk, and then packs it. */
static void pack_for_disk(unsigned disk)
{
    bool requested, reads = is_valid_on(asked.handle, disk, &requested);
    for (unsigned node = 0, count = sp_real.memory_nodes_get_count(); node < count; node++) {
        bool valid = is_valid_on(asked.handle, node, &requested);
        if (sp_real.node_get_kind(node) == STARPU_CPU_RAM && (reads ? !valid && requested : valid)) {
            struct sp_copy copy = begin_copy(reads ? disk : node, reads ? node : disk);
            sp_copy_returns(&copy, true);
            return;
        }
    }
}

static word find_pointer(WORDS, function *original)
{
    unsigned node = (unsigned)b;
    if (sp_starpu_is_measured() && node < STARPU_MAXNODES && sp_real.node_get_kind(node) == STARPU_DISK_RAM &&
        (a == (word)asked.handle || was_announced(a, node)) &&
        !sp_real.data_get_interface_ops(asked.handle)->copy_methods->any_to_any)
        pack_for_disk(node);
    return original(a, b, c, d, e);
}
// NOLINTEND(performance-no-int-to-ptr)

static bool is_relay(function *candidate)
{
    for (size_t i = 0, count = relay_count; i < count; i++)
        if (relays[i] == candidate)
            return true;
    return false;
}

/* Gives the original if there is no relay left. */
static function *relay_for(function *original, role *its_role)
{
    size_t i = 0;
    while (i < relay_count && relays[i] != original &&
           (relayed[i].original != original || relayed[i].role != its_role))
        i++;
    if (i == RELAYS) {
        missed = true;
        return original;
    }
    if (i == relay_count) {
        relayed[i].role = its_role;
        relayed[i].original = original;
        relay_count++;
    }
    return relays[i];
}

/* StarPU writes only to an interface that has no id, so one may be constant. This adds 0 to a word, or fails.
 */
static bool is_writable(const void *address)
{
    return syscall(SYS_futex, address, FUTEX_WAKE_OP_PRIVATE, 0, NULL, address,
                   FUTEX_OP(FUTEX_OP_ADD, 0, FUTEX_OP_CMP_EQ, 0)) >= 0;
}

static void relay_each(union methods *methods)
{
    for (size_t i = 1; i < METHODS; i++)
        if (methods->each[i])
            __atomic_store_n(&methods->each[i], relay_for(methods->each[i], copy_data), __ATOMIC_RELEASE);
}

/* A table that the program can change stays its own, or StarPU would not see the change. */
static const struct starpu_data_copy_methods *relay_methods(const struct starpu_data_copy_methods *original)
{
    if (is_writable(original)) {
        relay_each((union methods *)original);
        return original;
    }
    union methods methods = {*original};
    relay_each(&methods);
    size_t i = 0;
    while (i < table_count && memcmp(tables[i].each, methods.each, sizeof methods.each) != 0)
        i++;
    if (i == SP_LENGTH(tables)) {
        missed = true;
        return original;
    }
    if (i == table_count)
        tables[table_count++] = methods;
    return &tables[i].named;
}

#define FUNCTION(member) ((function *)(void (*)(void))(member))

/* Other threads may be calling the interface all the while. */
#define RELAY(member, role)                                                                                  \
    __atomic_store_n(&(member), (__typeof__(member))(void (*)(void))relay_for(FUNCTION(member), role),       \
                     __ATOMIC_RELEASE)

static bool is_chained(const struct starpu_data_interface_ops *interface)
{
    const union methods *methods = (const void *)__atomic_load_n(&interface->copy_methods, __ATOMIC_ACQUIRE);
    for (size_t i = 1; i < METHODS; i++)
        if (methods->each[i] && !is_relay(methods->each[i]))
            return false;
    function *pointer =
        interface->to_pointer ? FUNCTION(interface->to_pointer) : FUNCTION(interface->handle_to_pointer);
    return (methods->named.any_to_any || !pointer || is_relay(pointer)) &&
           is_relay(FUNCTION(interface->get_size)) && is_relay(FUNCTION(interface->unregister_data_handle));
}

static void chain(struct starpu_data_interface_ops *interface)
{
    /* StarPU cannot copy data that lacks these. */
    if (!interface->copy_methods || !interface->get_size || is_chained(interface))
        return;
    int saved_errno = errno;
    pthread_mutex_lock(&lock);
    if (is_writable(&interface->get_size)) {
        RELAY(interface->unregister_data_handle, end_handle);
        RELAY(interface->get_size, tell_size);
        if (!interface->copy_methods->any_to_any && interface->to_pointer)
            RELAY(interface->to_pointer, find_pointer);
        else if (!interface->copy_methods->any_to_any && interface->handle_to_pointer)
            RELAY(interface->handle_to_pointer, find_pointer);
        __atomic_store_n(&interface->copy_methods, relay_methods(interface->copy_methods), __ATOMIC_RELEASE);
    } else {
        missed = true;
    }
    pthread_mutex_unlock(&lock);
    errno = saved_errno;
}

static const char *const kinds[] = {"vector", "matrix", "block", "tensor", "ndim",       "variable",
                                    "csr",    "bcsr",   "coo",   "void",   "multiformat"};
static function *builtin_sizes[SP_LENGTH(kinds)];

void sp_interfaces_chain_builtin(void)
{
    for (size_t i = 0; i < SP_LENGTH(kinds); i++) {
        char name[64];
        snprintf(name, sizeof name, "starpu_interface_%s_ops", kinds[i]);
        /* A program that names an interface has the copy of it that counts. */
        struct starpu_data_interface_ops *interface = sp_global_symbol(name);
        interface = interface ? interface : sp_next_symbol(name);
        if (interface) {
            chain(interface);
            builtin_sizes[i] = FUNCTION(interface->get_size);
        }
    }
}

static inline struct starpu_data_interface_ops *meet(starpu_data_handle_t handle)
{
    static const void *_Atomic met[251];
    struct starpu_data_interface_ops *interface = sp_real.data_get_interface_ops(handle);
    const void *_Atomic *slot = &met[(uintptr_t)interface / sizeof(void *) % SP_LENGTH(met)];
    if (atomic_load_explicit(slot, memory_order_relaxed) != interface) {
        chain(interface);
        atomic_store_explicit(slot, interface, memory_order_relaxed);
    }
    return interface;
}

void sp_interface_meet(starpu_data_handle_t handle)
{
    meet(handle);
}

uint64_t sp_interface_size(starpu_data_handle_t handle)
{
    const struct starpu_data_interface_ops *interface = meet(handle);
    return interface->get_size ? interface->get_size(handle) : 0;
}

static function *original_of(function *relay)
{
    for (size_t i = 0, count = relay_count; i < count; i++)
        if (relays[i] == relay)
            return relayed[i].original;
    return relay;
}

uint64_t sp_interfaces_size_of_buffers(const struct starpu_task *task)
{
    /* Most buffers have the interface of the one before, and our own question needs no relay. */
    static SP_THREAD_LOCAL struct {
        const struct starpu_data_interface_ops *interface;
        function *relay, *original;
    } last;
    uint64_t bytes = 0;
    for (unsigned i = 0, count = (unsigned)STARPU_TASK_GET_NBUFFERS(task); i < count; i++) {
        starpu_data_handle_t handle = STARPU_TASK_GET_HANDLE(task, i);
        const struct starpu_data_interface_ops *interface = sp_real.data_get_interface_ops(handle);
        if (interface != last.interface || FUNCTION(interface->get_size) != last.relay) {
            last.interface = meet(handle);
            last.relay = FUNCTION(interface->get_size);
            last.original = original_of(last.relay);
        }
        bytes += last.original ? ((size_t(*)(starpu_data_handle_t))(void (*)(void))last.original)(handle) : 0;
    }
    return bytes;
}

bool sp_interface_is_builtin(starpu_data_handle_t handle)
{
    function *get_size = FUNCTION(sp_real.data_get_interface_ops(handle)->get_size);
    for (size_t i = 0; i < SP_LENGTH(builtin_sizes); i++)
        if (builtin_sizes[i] == get_size)
            return true;
    return false;
}

bool sp_interface_reports_end(starpu_data_handle_t handle)
{
    return is_relay(FUNCTION(sp_real.data_get_interface_ops(handle)->unregister_data_handle));
}

bool sp_interfaces_missed(void)
{
    return missed;
}

SP_STAND_IN(void, starpu_data_register, starpu_data_handle_t *handle, int home, void *data,
            struct starpu_data_interface_ops *interface)
{
    if (sp_starpu_is_measured() && interface)
        chain(interface);
    SP_NEXT(starpu_data_register)(handle, home, data, interface);
    sp_datum_is_made(handle, NULL, 0);
}

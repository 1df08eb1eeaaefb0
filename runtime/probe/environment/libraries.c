/*
 * dl_iterate_phdr lists a file as soon as it is mapped, before it can be called. So a library is asked only
 * once the dlopen that may have brought it is known to have ended, or once its own data say that it is ready.
 */
#include "probe/environment/libraries.h"

#include "core/base/guard.h"
#include "probe/environment/makes.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <string.h>

enum {
    MOST_LIBRARIES = 32,
    FIRST_PAUSE_NS = 1000000, /* between the workers' looks. It doubles, up to the longest. */
    LONGEST_PAUSE_NS = 32000000
};

struct library {
    const struct sp_make *make;
    char *loaded_as, *path;
    uintptr_t base;
    struct sp_library_answers answers;
    int64_t lead;     /* of `threads` over all other numbers, in nanoseconds */
    int threads;      /* the number that held for most of the time, if one did */
    bool is_present;  /* at the last search */
    bool is_settled;  /* it can be called */
    bool is_shadowed; /* a BLAS that comes after another */
    bool was_asked;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct library libraries[MOST_LIBRARIES];
static size_t library_count;
static size_t lasting_files; /* the first so many came with starprof or before it, and stay */
static unsigned long long loads_seen, unloads_seen;
static int64_t pause_ns = FIRST_PAUSE_NS;
static _Atomic int64_t next_look;

/* One pass over the loaded files. */
struct search {
    int64_t weight; /* the time that it stands for; 0 unless tasks are running */
    bool is_whole;  /* it looks at every file, even if none has come or gone */
    bool has_met_blas;
    bool
        has_turnover; /* files have come and gone, so one may be back at its old address, and still loading */
    size_t files;     /* so far */
};

static int count_file(struct dl_phdr_info *loaded, size_t size, void *count)
{
    (void)loaded;
    (void)size;
    ++*(size_t *)count;
    return 0;
}

static __attribute__((constructor)) void count_lasting_files(void)
{
    dl_iterate_phdr(count_file, &lasting_files);
}

/* NULL past the limit, or without memory. A library that is loaded again keeps its row. */
static struct library *library_of(const struct dl_phdr_info *loaded, const struct sp_make *make)
{
    for (size_t i = 0; i < library_count; i++)
        if (strcmp(libraries[i].loaded_as, loaded->dlpi_name) == 0)
            return &libraries[i];
    struct library added = {.make = make, .threads = -1};
    added.loaded_as = library_count < MOST_LIBRARIES ? strdup(loaded->dlpi_name) : NULL;
    if (!added.loaded_as)
        return NULL;
    added.path = realpath(*added.loaded_as ? added.loaded_as : "/proc/self/exe", NULL);
    if (!added.path)
        added.path = added.loaded_as;
    libraries[library_count] = added;
    return &libraries[library_count++];
}

static void take_file(struct search *search, const struct dl_phdr_info *loaded)
{
    struct sp_object object = sp_object_of(loaded);
    const struct sp_make *make = sp_make_of(&object, basename(loaded->dlpi_name));
    struct library *library = make ? library_of(loaded, make) : NULL;
    if (!library)
        return;
    bool may_be_back = search->has_turnover && search->files > lasting_files;
    if (may_be_back || library->base != object.base || library->make != make)
        library->is_settled = false;
    library->was_asked &= library->is_settled;
    library->make = make;
    library->base = object.base;
    library->is_present = true;
    if (strcmp(make->kind, SP_LIBRARY_BLAS) == 0 && !make->only_forwards) {
        library->is_shadowed = search->has_met_blas;
        search->has_met_blas = true;
    }
    library->is_settled |= make->is_ready && make->is_ready(&object);
    if (!library->is_settled || library->was_asked || (make->is_started_by_asking && !search->weight))
        return;
    library->was_asked = true;
    if (make->ask)
        make->ask(&object, library->path, &library->answers);
}

static void count_threads(struct library *library, int64_t weight)
{
    if (!weight || !library->is_present || !library->was_asked || !library->answers.count_threads)
        return;
    int threads = library->answers.count_threads();
    library->lead += threads == library->threads ? weight : -weight;
    if (library->lead <= 0) {
        library->lead = -library->lead;
        library->threads = threads;
    }
}

static bool awaits_asking(void)
{
    for (size_t i = 0; i < library_count; i++)
        if (libraries[i].is_present && !libraries[i].was_asked &&
            (libraries[i].is_settled || libraries[i].make->is_ready))
            return true;
    return false;
}

/* While this runs, no file can be unloaded. The first call decides whether the files need another look. */
static int visit(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    if (search->files++ == 0) {
        if (!search->is_whole && loaded->dlpi_adds == loads_seen && loaded->dlpi_subs == unloads_seen) {
            for (size_t i = 0; i < library_count; i++)
                count_threads(&libraries[i], search->weight);
            return 1;
        }
        search->has_turnover = loaded->dlpi_adds != loads_seen && loaded->dlpi_subs != unloads_seen;
        for (size_t i = 0; i < library_count; i++) {
            libraries[i].is_settled &= libraries[i].is_present;
            libraries[i].is_present = false;
        }
        loads_seen = loaded->dlpi_adds;
        unloads_seen = loaded->dlpi_subs;
    }
    take_file(search, loaded);
    return 0;
}

void sp_libraries_find(void)
{
    SP_GUARD_BLOCK;
    pthread_mutex_lock(&lock);
    dl_iterate_phdr(visit, &(struct search){0});
    bool any_unsettled = false;
    for (size_t i = 0; i < library_count; i++)
        any_unsettled |= libraries[i].is_present && !libraries[i].is_settled;
    if (any_unsettled) {
        /* dladdr takes the lock that a dlopen holds until its constructors have run. */
        dladdr(&lock, &(Dl_info){0});
        for (size_t i = 0; i < library_count; i++)
            libraries[i].is_settled = libraries[i].is_present;
        dl_iterate_phdr(visit, &(struct search){.is_whole = true});
    }
    pthread_mutex_unlock(&lock);
}

/*
 * A child that is forked during a worker's look would inherit the loader's lock as taken, and hang in dlopen.
 * So a fork waits for the look, but not for long: that may itself wait for a lock of the forking thread.
 */
static _Thread_local bool holds_lock_for_fork;

static void before_fork(void)
{
    struct timespec limit;
    clock_gettime(CLOCK_REALTIME, &limit);
    limit.tv_sec++;
    holds_lock_for_fork = !pthread_mutex_timedlock(&lock, &limit);
}

static void after_fork(void)
{
    if (holds_lock_for_fork)
        pthread_mutex_unlock(&lock);
}

static void watch_forks(void)
{
    pthread_atfork(before_fork, after_fork, after_fork);
}

void sp_libraries_watch(int64_t now)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (now < atomic_load_explicit(&next_look, memory_order_relaxed))
        return;
    SP_GUARD_BLOCK;
    pthread_once(&once, watch_forks);
    if (pthread_mutex_trylock(&lock))
        return;
    /* Only a pass that finds the files unchanged counts threads, so one that has looked at them is repeated.
     */
    if (!dl_iterate_phdr(visit, &(struct search){.weight = pause_ns, .is_whole = awaits_asking()}))
        dl_iterate_phdr(visit, &(struct search){.weight = pause_ns});
    next_look = now + pause_ns;
    pause_ns = pause_ns < LONGEST_PAUSE_NS ? 2 * pause_ns : pause_ns;
    pthread_mutex_unlock(&lock);
}

static const char *text_or_null(const char *text)
{
    return *text ? text : NULL;
}

static struct sp_library row_of(const struct library *library)
{
    const struct sp_library_answers *answers = &library->answers;
    const char *name = answers->name ? answers->name : library->make->name;
    return (struct sp_library){.kind = library->make->kind,
                               .name = name ? name : basename(library->path),
                               .path = library->path,
                               .version = text_or_null(answers->version),
                               .core_type = text_or_null(answers->core_type),
                               .threads = library->threads > 0 ? library->threads : -1,
                               .vector_bits = sp_core_type_vector_bits(answers->core_type),
                               .is_reference = library->make->is_reference && !library->is_shadowed};
}

void sp_libraries_describe(struct sp_profile *profile, int rank)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < library_count; i++) {
        struct sp_library row = row_of(&libraries[i]);
        sp_profile_add_library(profile, rank, &row);
    }
    pthread_mutex_unlock(&lock);
}

#include "core/base/stand_in.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdbool.h>
#include <string.h>

struct nth_object {
    size_t to_skip;
    const char *path;
};

static int take_nth_object(struct dl_phdr_info *object, size_t size, void *argument)
{
    struct nth_object *nth = argument;
    (void)size;
    nth->path = object->dlpi_name;
    return nth->to_skip-- == 0;
}

static bool is_ours(void *symbol)
{
    Dl_info own, other;
    return dladdr((void *)is_ours, &own) && dladdr(symbol, &other) && own.dli_fbase == other.dli_fbase;
}

/* A library that was opened with dlopen, as by Python, is not behind us in the search order. */
static void *find_in_any_library(const char *name)
{
    void *symbol = NULL;
    for (size_t i = 1; !symbol; i++) {
        struct nth_object nth = {.to_skip = i};
        if (!dl_iterate_phdr(take_nth_object, &nth))
            break;
        void *library = strstr(nth.path, "mpi") || strstr(nth.path, "libstarpu") || strstr(nth.path, "libfxt")
                            ? dlopen(nth.path, RTLD_LAZY | RTLD_NOLOAD)
                            : NULL;
        symbol = library ? dlsym(library, name) : NULL;
        if (symbol && is_ours(symbol))
            symbol = NULL;
        if (library && !symbol)
            dlclose(library);
    }
    return symbol;
}

void sp_forget_loader_error(void)
{
    /* The first call hands the text out, and only the second frees it. */
    while (dlerror())
        continue;
}

void *sp_next_symbol(const char *name)
{
    int saved_errno = errno;
    void *symbol = dlsym(RTLD_NEXT, name);
    if (!symbol)
        symbol = find_in_any_library(name);
    if (!symbol)
        sp_forget_loader_error();
    errno = saved_errno;
    return symbol;
}

void *sp_global_symbol(const char *name)
{
    int saved_errno = errno;
    void *symbol = dlsym(RTLD_DEFAULT, name);
    if (!symbol)
        sp_forget_loader_error();
    errno = saved_errno;
    return symbol;
}

static int no_such_function(void)
{
    return -ENOSYS;
}

void *sp_next_function_slowly(const char *name, void *_Atomic *remembered)
{
    void *function = sp_next_symbol(name);
    *remembered = function;
    return function ? function : (void *)no_such_function;
}

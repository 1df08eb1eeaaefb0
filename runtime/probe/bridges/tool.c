#include "probe/bridges/tool.h"

#include "core/base/stand_in.h"

#include <dlfcn.h>
#include <string.h>

static bool find_all(void *library, const struct sp_tool_function *functions)
{
    for (; functions->name; functions++) {
        void *address = dlsym(library, functions->name);
        if (!address)
            return false;
        memcpy(functions->pointer, &address, sizeof address);
    }
    return true;
}

bool sp_tool_load(const char *const *libraries, const struct sp_tool_function *functions)
{
    bool found = find_all(RTLD_DEFAULT, functions);
    for (; !found && *libraries; libraries++) {
        /* A tool may leave handlers for exit behind, so it is never unloaded. */
        void *library = **libraries ? dlopen(*libraries, RTLD_NOW | RTLD_LOCAL) : NULL;
        found = library && find_all(library, functions);
    }
    sp_forget_loader_error();
    return found;
}

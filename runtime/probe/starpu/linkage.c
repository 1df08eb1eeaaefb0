/* Says so when the program's calls of StarPU cannot reach our hooks. */
#include "probe/collect/runtime.h"
#include "probe/session/settings.h"
#include "probe/starpu/real.h"

#include <dlfcn.h>
#include <elf.h>
#include <link.h>
#include <string.h>

/* The object in which the program's calls of this function end. False for a stub of a non-PIE program. */
static bool find_definer(const char *name, Dl_info *object)
{
    void *address = sp_global_symbol(name);
    const ElfW(Sym) *symbol = NULL;
    return address && dladdr1(address, object, (void **)&symbol, RTLD_DL_SYMENT) && symbol &&
           symbol->st_shndx != SHN_UNDEF;
}

/* Another tool may stand before us, and pass the calls on; StarPU itself does not. */
static const char *starpu_ahead_of_us(bool *is_static)
{
    Dl_info submit, status;
    if (!find_definer("starpu_task_submit", &submit) || !find_definer("starpu_iteration_push", &status))
        return NULL;
    Dl_info own;
    if (!dladdr((void *)starpu_ahead_of_us, &own) || submit.dli_fbase == own.dli_fbase ||
        submit.dli_fbase != status.dli_fbase)
        return NULL;
    *is_static = !strstr(submit.dli_fname, "libstarpu-");
    return submit.dli_fname;
}

bool sp_runtime_is_out_of_reach(void)
{
    bool is_static;
    const char *object = starpu_ahead_of_us(&is_static);
    char cause[1024];
    if (object) {
        snprintf(cause, sizeof cause,
                 is_static ? "StarPU is linked statically into %s"
                           : "%s comes before libstarprof in the link order",
                 object);
        sp_real_give_up(cause,
                        is_static
                            ? "Link the shared StarPU, after starprof: `pkg-config --libs starprof` does both"
                            : "Put -lstarprof first, as `pkg-config --libs starprof` does, or start the "
                              "program with `starprof run`");
    } else if (sp_real.found && sp_real.initialize && !sp_real.fits) {
        sp_real_explain_misfit();
    } else {
        return false;
    }
    return true;
}

/* A program that has no call of ours would give no other occasion. */
static __attribute__((constructor)) void check_at_load(void)
{
    bool is_static;
    if (starpu_ahead_of_us(&is_static) && sp_settings_switch_on())
        sp_runtime_is_out_of_reach();
}

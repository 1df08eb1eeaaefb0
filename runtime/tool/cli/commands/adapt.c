#include "config.h"
#include "tool/adapt/builds.h"
#include "tool/cli/cli.h"
#include "tool/cli/process.h"

static int find_target(struct sp_target *target, const struct sp_arguments *arguments)
{
    const char *prefix = sp_cli_option(arguments, "starpu"), *program = arguments->operands[0];
    if (prefix && program)
        return sp_cli_misuse(arguments, "give --starpu or a program, not both");
    if (prefix && !sp_target_of_prefix(target, prefix))
        return sp_cli_fail("there is no shared libstarpu in the lib or lib64 of %s; give the folder that "
                           "StarPU was installed in",
                           prefix);
    if (program && !sp_target_of_file(target, program))
        return sp_cli_fail(
            "%s is no program or library in which ldd finds a StarPU. Load its modules first; for "
            "a script, name the program that it starts, or give --starpu PREFIX",
            program);
    if (!prefix && !program && !sp_target_of_pkg_config(target))
        return sp_cli_misuse(arguments,
                             "pkg-config finds no StarPU; name a program, or give --starpu PREFIX");
    return SP_EXIT_OK;
}

static int adapt(const struct sp_arguments *arguments)
{
    if (!SP_HAVE_STARPU)
        return sp_cli_fail("adapt has nothing to adapt: " SP_WITHOUT_STARPU);
    struct sp_target target;
    if (find_target(&target, arguments))
        return SP_EXIT_BAD_INPUT;

    bool for_site = sp_cli_option(arguments, "site"), is_own = sp_build_is_own(&target);
    char *kit = sp_installed_file(SP_KIT_FROM_COMMAND);
    struct sp_build build = {0};
    struct sp_error error;
    int status = is_own ? 0 : sp_build_provide(&build, &target, kit, for_site, &error);
    /* Tasks can be measured even if only the MPI library is lacking. */
    if (!for_site && (is_own || build.library) && sp_build_choose(is_own ? NULL : &target, &error))
        status = -EIO;
    if (status)
        sp_message("cannot adapt to %s. %s.", target.starpu, error.text);
    else if (is_own)
        sp_message("%s is the StarPU that this install was built for", target.starpu);
    else
        sp_message("%s serves %s%s", build.library, target.starpu,
                   for_site ? ", for all users" : "; starprof run now takes it for scripts too");
    sp_build_free(&build);
    free(kit);
    return status ? SP_EXIT_BAD_INPUT : SP_EXIT_OK;
}

const struct sp_command sp_command_adapt = {
    .name = "adapt",
    .usage = "[--site] [--starpu PREFIX | PROGRAM]",
    .summary = "prepare starprof for another StarPU or MPI",
    .description =
        "Compiles the part of starprof that depends on StarPU and MPI, for those of PROGRAM, which may also "
        "be a "
        "library or a Python module. With no argument, it takes the StarPU that pkg-config finds. It needs a "
        "C "
        "compiler and StarPU's headers, and keeps the result in ~/.cache/starprof, or in STARPROF_CACHE.\n"
        "starprof run does this by itself for a program that links StarPU. Do it beforehand if the compute "
        "nodes "
        "have no compiler, or if you profile a script: for a script, starprof run takes the StarPU that you "
        "last "
        "named here.",
    .example = "starprof adapt ./solver\n"
               "starprof adapt --site --starpu /opt/starpu-1.4.7",
    .options =
        (const struct sp_option[]){
            {"starpu", 0, "PREFIX", "Adapt to the StarPU that is installed there, and to its MPI."},
            {"site", 0, NULL, "Keep the result in starprof's install, where all of its users find it."},
            {0}},
    .max_operands = 1,
    .run = adapt,
};

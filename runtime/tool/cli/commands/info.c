#include "config.h"
#include "core/store/profile_json.h"
#include "tool/cli/cli.h"
#include "tool/cli/fxt.h"
#include "tool/cli/process.h"
#include "tool/sampling/sampler.h"

static void print_sampling(FILE *stream)
{
    struct sp_sampler sampler;
    struct sp_error error;
    if (sp_sampler_start(&sampler, "/dev/null", &error))
        fprintf(stream, "Sampling  %s: %s\n", SP_HAVE_SAMPLING ? "yes, but not here" : "no", error.text);
    else
        fputs("Sampling  yes\n", stream);
    sp_sampler_stop(&sampler);
}

static void print_measuring(FILE *stream)
{
    char *library = sp_installed_library("starprof"), *tool = sp_fxt_tool();
    char *starpu = sp_installed_file(SP_BIN_TO_LIB "/libstarpu-" SP_STARPU_SERIES ".so");
    fprintf(stream, "Library   %s\n", library ? library : "not found; starprof run needs it");
    fprintf(stream, "StarPU    " SP_STARPU_VERSION ", %s\n", starpu ? starpu : "in " SP_STARPU_LIBDIR);
    if (SP_HAVE_FXT)
        fprintf(stream, "FxT       yes, with %s\n", tool ? tool : "its tool");
    else
        fputs("FxT       no: this StarPU was built without it; starprof run --trace needs none\n", stream);
    fprintf(stream, "MPI       %s\n", SP_HAVE_MPI ? "yes" : "no");
    fprintf(stream, "CUPTI     %s\n",
            SP_HAVE_CUPTI ? "yes" : "no: starprof run --cuda-times needs ./build.sh --cuda");
    print_sampling(stream);
    fputs("Bridges   " SP_BRIDGES "\n", stream);
    free(starpu);
    free(tool);
    free(library);
}

static int print_info(FILE *stream, const void *unused)
{
    (void)unused;
    fprintf(stream, "starprof  " SP_VERSION ", with profiles of format %d\n", SP_FORMAT_VERSION);
    if (SP_HAVE_STARPU)
        print_measuring(stream);
    else
        fputs("StarPU    none: " SP_WITHOUT_STARPU "\n", stream);
    return 0;
}

static int info(const struct sp_arguments *arguments)
{
    (void)arguments;
    return sp_cli_write(NULL, print_info, NULL);
}

const struct sp_command sp_command_info = {
    .name = "info",
    .usage = "",
    .summary = "say what this build has",
    .description =
        "Says which StarPU this install was built for, and whether it has FxT, MPI, CUPTI, sampling and "
        "each bridge to another profiler. For another StarPU, see adapt.",
    .example = "starprof info",
    .run = info,
};

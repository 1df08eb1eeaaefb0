/* The commands that measure what a replay cannot know: other tiles, and more workers. */
#include "core/account/verdict.h"
#include "core/model/devices.h"

#include <stdio.h>
#include <string.h>

/* The stored command line is quoted for a shell already. One that was cut short ends in dots. */
static char *command_for(const struct sp_profile *profile, const char *start)
{
    const char *program = profile->ranks.count ? profile->ranks.items->command : NULL;
    char launcher[48] = "";
    if (profile->world_size > 1)
        snprintf(launcher, sizeof launcher, "mpirun -np %d starprof run -- ", profile->world_size);
    return sp_text_format("starprof %s -- %s%s", start, launcher, program ? program : "PROGRAM ARGS...");
}

char *sp_workers_command(const struct sp_profile *profile, size_t had, size_t wanted)
{
    char start[80];
    snprintf(start, sizeof start, "sweep --set STARPU_NCPU=%zu,%zu", had, wanted);
    return command_for(profile, start);
}

char *sp_finding_command(const struct sp_finding *finding, const struct sp_profile *profile)
{
    if (finding->wants_other_tiles)
        return command_for(profile, "tune --range NB=64:2048");
    if (strcmp(finding->settings->name, "STARPU_NCPU") != 0 || finding->kind != SP_FINDING_UNUSED_CORES)
        return NULL;
    size_t had = 0;
    SP_EACH (worker, profile->workers)
        had += worker->rank == profile->ranks.items->rank && !sp_worker_is_device(worker);
    return sp_workers_command(profile, had, strtoul(finding->settings->value, NULL, 10));
}

const char *sp_finding_command_words(const struct sp_finding *finding)
{
    return finding->wants_other_tiles
               ? "Measure: only a run tells what other tiles gain. Write {NB} in place of the tile size in:"
               : "Measure: only a run tells what more workers gain, as they may slow each other:";
}

#include "tool/run/save.h"

#include "core/store/folder.h"
#include "tool/graph/trace_file.h"

#include <string.h>

/* The part that stands at the same index as the rank's row. */
static struct sp_profile *part_of(struct sp_profile *parts, const struct sp_profile *whole, int rank)
{
    return &parts[sp_map_get(&whole->rank_index, (uint32_t)rank)];
}

/* Iterations and notes belong to no rank, and go with the first. */
static void split(struct sp_profile *parts, const struct sp_profile *whole)
{
    SP_EACH (rank, whole->ranks)
        sp_profile_merge(
            part_of(parts, whole, rank->rank),
            &(struct sp_profile){.run = whole->run, .world_size = whole->world_size, .ranks = {rank, 1, 1}});
    SP_EACH (worker, whole->workers)
        sp_profile_merge(part_of(parts, whole, worker->rank),
                         &(struct sp_profile){.workers = {worker, 1, 1}});
    SP_EACH (kernel, whole->kernels) {
        SP_EACH (figures, kernel->parts) {
            struct sp_profile *part = part_of(parts, whole, figures->rank);
            sp_profile_add_kernel_part(part, sp_profile_kernel(part, kernel->name, kernel->colour), figures);
        }
        SP_EACH (named, kernel->named) {
            struct sp_profile *part = part_of(parts, whole, named->rank);
            sp_profile_add_named_part(part, sp_profile_kernel(part, kernel->name, kernel->colour), named);
        }
    }
    SP_EACH (node, whole->memory_nodes)
        sp_profile_merge(part_of(parts, whole, node->rank),
                         &(struct sp_profile){.memory_nodes = {node, 1, 1}});
    SP_EACH (bus, whole->buses)
        sp_profile_add_bus(part_of(parts, whole, bus->rank), bus);
    SP_EACH (traffic, whole->traffic)
        sp_profile_add_traffic(part_of(parts, whole, traffic->rank), traffic);
    sp_profile_merge(parts, &(struct sp_profile){.iterations = whole->iterations, .notes = whole->notes});
}

static int save_ranks(const char *folder, const struct sp_profile *whole)
{
    struct sp_profile *parts = calloc(whole->ranks.count, sizeof *parts);
    if (!parts)
        return -ENOMEM;
    split(parts, whole);
    int status = 0;
    for (size_t i = 0; i < whole->ranks.count; i++) {
        if (!status)
            status = sp_folder_save(folder, whole->ranks.items[i].rank, &parts[i]);
        sp_profile_free(&parts[i]);
    }
    free(parts);
    return status;
}

int sp_run_save(const char *directory, struct sp_profile *profile, const struct sp_trace *trace,
                char **folder, struct sp_error *error)
{
    int first_rank = profile->ranks.items[0].rank;
    struct sp_job job = sp_job_unique();
    struct sp_claim claim = {0};
    int status = sp_folder_claim(directory, &job, first_rank, &claim);
    *folder = claim.folder;
    profile->run = sp_profile_text(profile, claim.run);
    if (!status)
        status = save_ranks(claim.folder, profile);
    char *path = status ? NULL : sp_folder_file(claim.folder, first_rank, "trace");
    if (!path)
        return sp_fail(error, status ? status : -ENOMEM, "cannot store the run in %s: %s", directory,
                       strerror(status ? -status : ENOMEM));
    status = sp_trace_write(trace, profile, path, error);
    free(path);
    return status;
}

#include "tool/symbols/calls.h"

#include "core/base/origin.h"
#include "core/base/text.h"
#include "tool/model/sites.h"
#include "tool/symbols/lines.h"

#include <string.h>

enum {
    MOST_ADDRESSES = 16,
    MOST_FRAMES = 32
};

int sp_calls_add_binary(struct sp_calls *calls, struct sp_profile *profile, const struct sp_record *record)
{
    const char *text = sp_profile_text(profile, record->text);
    if (!text || sp_array_reserve(&calls->binaries, calls->binaries.count + 1) ||
        sp_map_put(&calls->binary_index, (uint64_t)record->name.id, (uint32_t)calls->binaries.count))
        return -ENOMEM;
    calls->binaries.items[calls->binaries.count++] = text;
    return 0;
}

/* StarPU's line adds nothing if the frame has one in that file. It may be of a caller that left no frame, or
 * one that the program chose. */
static bool is_in_file_of(const char *site, const char *line)
{
    struct sp_site_frame frame = sp_site_first(site);
    const char *own = basename(frame.source), *given = basename(line);
    return strncmp(own, given, strcspn(given, ":") + 1) == 0;
}

/* StarPU's headers have functions that submit, and those are compiled into the program. */
static void leave_headers(char *site)
{
    struct sp_site_frame frame;
    while ((frame = sp_site_first(site)).callers && sp_is_system_header(frame.source))
        memmove(site, frame.callers, strlen(frame.callers) + 1);
}

/* Takes over both. NULL without memory. */
static char *joined(char *site, char *callers)
{
    char *both = site && callers ? sp_text_format("%s%s%s", site, *site ? SP_SITE_FROM : "", callers) : NULL;
    free(site);
    free(callers);
    return both;
}

int sp_calls_add(struct sp_calls *calls, struct sp_profile *profile, const struct sp_record *record,
                 const char *line, uint32_t name)
{
    if (!calls->lines && !(calls->lines = sp_line_store_open(calls->path)))
        return -ENOMEM;
    char *site = strdup("");
    for (uint32_t i = 0; site && i < record->count && i < MOST_ADDRESSES; i++) {
        uint32_t binary = sp_map_get(&calls->binary_index, record->keys[i] >> SP_CALL_ADDRESS_BITS);
        if (binary == SP_NONE) /* its frame is lost */
            break;
        site = joined(site,
                      sp_line_store_look_up(calls->lines, calls->binaries.items[binary],
                                            record->keys[i] & ((UINT64_C(1) << SP_CALL_ADDRESS_BITS) - 1)));
    }
    if (site)
        leave_headers(site);
    if (site && *site && line && !is_in_file_of(site, line))
        site = joined(strdup(line), site);
    const char *text = site ? sp_profile_text(profile, *site ? site : line ? line : "[unknown]") : NULL;
    free(site);
    if (!text || sp_array_reserve(&calls->list, calls->list.count + 1))
        return -ENOMEM;
    calls->list.items[calls->list.count++] = (struct sp_call){name, (uint32_t)record->call.kernel, text};
    return 0;
}

/* The sites as a tree from their innermost frames outwards, with the number of kernels that pass each node.
 */
struct tree {
    struct sp_names nodes; /* the first frames of some site */
    struct sp_map passes;  /* a node and a kernel */
    SP_ARRAY(uint32_t) kernels;
};

/* Fills in the call's nodes, and gives their number; 0 without memory. */
static unsigned climb(struct tree *tree, const struct sp_call *call, uint32_t nodes[MOST_FRAMES])
{
    unsigned depth = 0;
    for (size_t length = 0; depth < MOST_FRAMES && (!depth || call->site[length]); depth++) {
        char *frames = strndup(call->site, length = sp_site_length(call->site, depth + 1));
        uint32_t node = nodes[depth] = frames ? sp_names_intern(&tree->nodes, frames) : SP_NONE;
        free(frames);
        size_t before = tree->passes.count;
        if (node == SP_NONE || sp_array_extend(&tree->kernels, (size_t)node + 1) ||
            sp_map_put(&tree->passes, sp_map_pair(node, call->kernel), 0))
            return 0;
        tree->kernels.items[node] += tree->passes.count > before;
    }
    return depth;
}

int sp_calls_leave_wrappers(struct sp_calls *calls, struct sp_profile *profile)
{
    struct tree tree = {0};
    uint32_t nodes[MOST_FRAMES];
    bool failed = false;
    SP_EACH (call, calls->list)
        failed = failed || (call->kernel && !climb(&tree, call, nodes));
    SP_EACH (call, calls->list) {
        unsigned depth = failed || !call->kernel ? 0 : climb(&tree, call, nodes), wrappers = 0;
        while (depth && tree.kernels.items[nodes[wrappers]] > tree.kernels.items[nodes[depth - 1]])
            wrappers++;
        const char *callers = call->site + sp_site_length(call->site, wrappers);
        if (wrappers && *callers && (callers = sp_profile_text(profile, callers + strlen(SP_SITE_FROM))))
            call->site = callers;
    }
    sp_names_free(&tree.nodes);
    sp_map_free(&tree.passes);
    sp_array_free(&tree.kernels);
    return failed ? -ENOMEM : 0;
}

void sp_calls_free(struct sp_calls *calls)
{
    sp_line_store_close(calls->lines);
    sp_map_free(&calls->binary_index);
    sp_array_free(&calls->binaries);
    sp_array_free(&calls->list);
}

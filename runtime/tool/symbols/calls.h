/* The calls that one trace file tells of, and the site that each is known by. A zeroed set is empty. */
#ifndef SP_TOOL_SYMBOLS_CALLS_H
#define SP_TOOL_SYMBOLS_CALLS_H

#include "core/model/profile.h"
#include "core/trace/record.h"

struct sp_call {
    uint32_t name;    /* its place among the trace's names */
    uint32_t kernel;  /* that it submits, by any numbering from 1; or 0 */
    const char *site; /* the profile owns the text */
};

struct sp_calls {
    const char *path; /* of the file; set it first */
    struct sp_line_store *lines;
    struct sp_map binary_index;
    SP_ARRAY(const char *) binaries;
    SP_ARRAY(struct sp_call) list;
};

/* These give 0 or -ENOMEM. */
int sp_calls_add_binary(struct sp_calls *calls, struct sp_profile *profile, const struct sp_record *record);

/* Appends the record's call. `line` is the file and line that StarPU has for it, or NULL. */
int sp_calls_add(struct sp_calls *calls, struct sp_profile *profile, const struct sp_record *record,
                 const char *line, uint32_t name);

/*
 * A line that submits several kernels is a wrapper's, if its callers tell them apart. This takes such frames
 * off the sites, once all calls are known.
 */
int sp_calls_leave_wrappers(struct sp_calls *calls, struct sp_profile *profile);

void sp_calls_free(struct sp_calls *calls);

#endif

/*
 * A site is where the program made a call, as one text: its frames, from the innermost outwards.
 *
 *     factor at src/solver.c:40, from main at src/solver.c:90
 *
 * A frame with no line has its file and address instead, as in "solver+0x1a40". One with no known function
 * has only its place, as have all sites of an import.
 */
#ifndef SP_TOOL_MODEL_SITES_H
#define SP_TOOL_MODEL_SITES_H

#include "core/base/demangle.h"

#include <stdbool.h>

#define SP_SITE_AT " at "
#define SP_SITE_FROM ", from "

struct sp_site_frame {
    char function[SP_LONGEST_FUNCTION + 1]; /* empty if it is not known */
    char source[1024];
    const char *callers; /* the rest of the site, or NULL */
};

struct sp_site_frame sp_site_first(const char *site);

/* The length of the site's first so many frames. */
size_t sp_site_length(const char *site, unsigned frames);

/* Whether both begin with the same so many frames. */
bool sp_sites_share(const char *one, const char *other, unsigned frames);

/* The first frames for a sentence: "factor (solver.c:40), from main (solver.c:90)". Use as `.text`. */
struct sp_brief_site {
    char text[1024];
};
struct sp_brief_site sp_site_brief(const char *site, unsigned frames);

#endif

#include "probe/collect/filter.h"

#include "core/base/array.h"
#include "core/base/choices.h"

#include <fnmatch.h>
#include <string.h>

static SP_ARRAY(const char *) region_patterns; /* they point into region_list */
static char *region_list;

void sp_filter_read(void)
{
    const char *value = getenv("STARPROF_REGIONS");
    region_list = value ? strdup(value) : NULL;
    for (char *rest = region_list, *item; (item = sp_list_next(&rest));) {
        const char **pattern = sp_array_push(&region_patterns);
        if (pattern)
            *pattern = item;
    }
}

/* A name such as "a[0]" also matches itself, which as a glob it would not. */
static bool matches(const char *pattern, const char *name)
{
    return strcmp(pattern, name) == 0 || fnmatch(pattern, name, 0) == 0;
}

bool sp_filter_keeps(const char *region)
{
    bool any_included = false, included = false;
    SP_EACH (pattern, region_patterns) {
        if (**pattern != '-') {
            any_included = true;
            included |= matches(*pattern, region);
        } else if (matches(*pattern + 1 + strspn(*pattern + 1, " \t"), region)) {
            return false;
        }
    }
    return included || !any_included;
}

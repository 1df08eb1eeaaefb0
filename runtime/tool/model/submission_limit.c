#include "tool/model/submission_limit.h"

#include <string.h>

/* -1 if it is not set to a count. */
static long count_in(const struct sp_rank *rank, const char *name)
{
    SP_EACH (setting, rank->settings) {
        if (!setting->name || !setting->value || strcmp(setting->name, name) != 0)
            continue;
        char *end;
        long count = strtol(setting->value, &end, 10);
        return end > setting->value && !*end && count <= INT32_MAX ? count : -1;
    }
    return -1;
}

struct sp_submission_limit sp_submission_limit_of(const struct sp_rank *rank)
{
    long most = count_in(rank, "STARPU_LIMIT_MAX_SUBMITTED_TASKS");
    long least = count_in(rank, "STARPU_LIMIT_MIN_SUBMITTED_TASKS");
    /* StarPU applies the limit only if both are set, and only above both. */
    if (most < 0 || least < 0)
        return (struct sp_submission_limit){0};
    return (struct sp_submission_limit){true, (uint32_t)(most > least ? most : least), (uint32_t)least};
}

#include "tool/analysis/replay/slowdown.h"

const double *sp_slowdown_at(const struct sp_slowdown *slowdown, size_t workers, const double *speedups)
{
    const size_t *measured = slowdown->workers.items;
    size_t below = 0;
    while (below + 1 < slowdown->workers.count && measured[below + 1] <= workers)
        below++;
    bool is_between = workers > measured[below] && below + 1 < slowdown->workers.count;
    double way = is_between
                     ? (double)(workers - measured[below]) / (double)(measured[below + 1] - measured[below])
                     : 0;
    const double *from = slowdown->factors.items + below * slowdown->kernel_count;
    const double *to = is_between ? from + slowdown->kernel_count : from;
    for (size_t i = 0; i < slowdown->kernel_count; i++)
        slowdown->speedups[i] = (speedups ? speedups[i] : 1) / (from[i] + way * (to[i] - from[i]));
    return slowdown->speedups;
}

void sp_slowdown_free(struct sp_slowdown *slowdown)
{
    sp_array_free(&slowdown->workers);
    sp_array_free(&slowdown->factors);
    free(slowdown->speedups);
}

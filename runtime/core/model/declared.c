#include "core/model/declared.h"

#include "core/model/profile.h"

#define FIGURE(row, member, key, unit, merge, audience, heading)                                             \
    {(key), (heading), SP_UNIT_##unit, SP_MERGE_##merge, SP_FOR_##audience, offsetof(struct row, member)},
#define KERNEL_FIGURE(...) FIGURE(sp_kernel_figures, __VA_ARGS__)
#define WORKER_FIGURE(...) FIGURE(sp_worker, __VA_ARGS__)

const struct sp_figure sp_kernel_figure_list[] = {SP_KERNEL_FIGURES(KERNEL_FIGURE){0}};
const struct sp_figure sp_worker_figure_list[] = {SP_WORKER_FIGURES(WORKER_FIGURE){0}};

void sp_figures_merge(const struct sp_figure *list, void *into, const void *from)
{
    for (const struct sp_figure *figure = list; figure->key; figure++) {
        double *sum = (double *)((char *)into + figure->offset);
        *sum = sp_merged(figure->merge, *sum, sp_figure_value(figure, from));
    }
}

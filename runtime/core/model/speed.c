#include "core/model/speed.h"

#include "core/model/devices.h"

/* In flops a second, or NAN. */
static double peak_of(const struct sp_profile *profile, const struct sp_kernel_part *part)
{
    const struct sp_rank *rank = sp_profile_find_rank(profile, part->rank);
    const struct sp_worker *worker = sp_profile_find_worker(profile, part->rank, part->worker);
    return rank && worker && !sp_worker_is_device(worker) ? 1e9 * rank->peak_gflops : NAN;
}

double sp_peak_share(const struct sp_profile *profile, const struct sp_kernel_part *parts, size_t count)
{
    double time = 0;
    double time_at_peak = 0;
    for (size_t i = 0; i < count; i++) {
        const struct sp_kernel_figures *figures = &parts[i].figures;
        double peak = peak_of(profile, &parts[i]);
        if (peak > 0) {
            time += figures->flops_time;
            time_at_peak += (figures->flops - figures->single_flops / 2) / peak;
        }
    }
    /* A kernel exceeds one core's peak if it has threads of its own, or claims more flops than it does. */
    return time > 0 && time_at_peak > 0 ? fmin(time_at_peak / time, 1) : NAN;
}

#include "core/account/kernels.h"

/*
 * Shares of the core's peak. Below the first, a known fault of the library or small tiles are to blame.
 * Without either it takes the second, since a core that is shared by two threads, or slows down for wide
 * vectors, gives half of its peak.
 */
#define BELOW_TUNED 0.65
#define FAR_BELOW_PEAK (1.0 / 3)

/* A BLAS packs its operands into blocks of 200 to 400, and cannot earn that back on much smaller ones. */
#define LARGE_TILE 128

/* Compilers make numerical code at least three times as fast. */
#define SAVED_BY_OPTIMISING (2.0 / 3)

/* Seconds. A fault takes a microsecond or two, and ten times that where many threads fault at once. */
#define SLOWEST_PAGE_FAULT 25e-6

double sp_unoptimised_share(const struct sp_profile *profile, size_t kernel)
{
    if (kernel >= profile->hotspots.kernels.count)
        return 0;
    const struct sp_tally *tally = &profile->hotspots.kernels.items[kernel];
    return fmax(sp_ratio(tally->unoptimised, tally->amounts[SP_COUNTER_TIME]), 0);
}

double sp_time_at_peak(const struct sp_sums *sums, const struct sp_kernel_sums *kernel)
{
    double single = fmax(sp_ratio(kernel->whole.single_flops, kernel->whole.flops), 0);
    return kernel->flops * (1 - single / 2) / sums->peak;
}

static double computing_share(const struct sp_kernel_sums *kernel)
{
    double off_core = fmax(sp_ratio(kernel->whole.off_cpu, kernel->whole.watched), 0);
    return fmax(1 - off_core - sp_ratio(kernel->asleep + kernel->system, kernel->core_time), 0);
}

static double level3_time(const struct sp_kernel_sums *kernel)
{
    return sp_in_slice(kernel, kernel->whole.level3_time) * computing_share(kernel);
}

static enum sp_slowness judge_blas(const struct sp_sums *sums, const struct sp_kernel_sums *main)
{
    const struct sp_library *blas = sums->blas;
    if (!(sums->level3_share < BELOW_TUNED))
        return SP_NOT_SLOW;
    if (blas && blas->is_reference)
        return SP_REFERENCE_BLAS;
    if (blas && sp_library_is_narrow(blas, sums->profile->ranks.items->vector_bits))
        return SP_NARROW_BLAS;
    if (sums->level3_size >= LARGE_TILE)
        return sums->level3_share < FAR_BELOW_PEAK ? SP_SLOW_BLAS : SP_NOT_SLOW;
    /* Tasks that differ much in length work on the blocks of a sparse matrix, whose size nobody chooses. */
    const struct sp_moments *rates = &main->whole.gflops;
    return sp_moments_deviation(rates) < rates->mean / 4 ? SP_SMALL_TILES : SP_NOT_SLOW;
}

/* Whether the BLAS' own threads ran, and found no cores beside the workers'. */
static bool crowds_cores(const struct sp_sums *sums)
{
    const double a_part_of_a_core = 0.1;
    bool is_called = false;
    for (size_t i = 0; i < sums->profile->kernels.count; i++)
        is_called |= sp_in_slice(&sums->kernels[i], sums->kernels[i].whole.level3_time) > 0;
    return is_called && sums->blas && sums->blas->threads > 1 && sums->other_threads > a_part_of_a_core &&
           sums->all[SP_CORES].workers * sums->blas->threads > sums->usable_cores;
}

static void judge_level3(struct sp_sums *sums)
{
    double flops = 0;
    double time = 0;
    double size = 0;
    const struct sp_kernel_sums *main = sums->kernels;
    for (size_t i = 0; i < sums->profile->kernels.count; i++) {
        const struct sp_kernel_sums *kernel = &sums->kernels[i];
        flops += sp_in_slice(kernel, kernel->whole.level3_flops);
        size += sp_in_slice(kernel, kernel->whole.level3_size);
        time += level3_time(kernel);
        main = level3_time(kernel) > level3_time(main) ? kernel : main;
    }
    sums->level3_share = sp_ratio(flops, time * sums->peak);
    sums->level3_size = sp_ratio(size, flops);
    sums->slowness = crowds_cores(sums) ? SP_THREADED_BLAS : judge_blas(sums, main);
}

static double faulting_time(const struct sp_kernel_figures *whole)
{
    return fmin(whole->system, SLOWEST_PAGE_FAULT * whole->page_faults);
}

static void find_waiting(struct sp_sums *sums)
{
    double faulting = 0;
    for (size_t i = 0; i < sums->profile->kernels.count; i++)
        faulting += faulting_time(&sums->kernels[i].whole);
    bool only_starts_up = faulting < SP_USUAL_START_UP * sums->all[SP_CORES].workers;
    /* A worker yields its core over and over while it waits for the threads of a BLAS. */
    bool yields = crowds_cores(sums);
    for (size_t i = 0; i < sums->profile->kernels.count; i++) {
        struct sp_kernel_sums *kernel = &sums->kernels[i];
        const struct sp_kernel_figures *whole = &kernel->whole;
        double system = only_starts_up ? 0 : faulting_time(whole);
        kernel->asleep = kernel->core_time * fmax(sp_ratio(whole->asleep, whole->watched), 0);
        kernel->system =
            kernel->core_time * fmax(sp_ratio(yields ? whole->system : system, whole->watched), 0);
    }
}

void sp_weigh_kernels(struct sp_sums *sums)
{
    find_waiting(sums);
    judge_level3(sums);
    double saved_in_blas = sums->slowness ? fmax(1 - sums->level3_share / SP_TUNED_BLAS, 0) : 0;
    double in_blas = 0;
    double in_own_code = 0;
    for (size_t i = 0; i < sums->profile->kernels.count; i++) {
        struct sp_kernel_sums *kernel = &sums->kernels[i];
        double computing = kernel->core_time * computing_share(kernel);
        kernel->below_peak =
            fmax(kernel->flops_time * computing_share(kernel) - sp_time_at_peak(sums, kernel), 0);

        double blas = saved_in_blas * level3_time(kernel);
        double own_code = SAVED_BY_OPTIMISING * sp_unoptimised_share(sums->profile, i) * computing;
        kernel->slow = fmin(fmax(blas, own_code), computing);
        in_blas += blas;
        in_own_code += own_code;
    }
    if (in_own_code > in_blas && sums->slowness != SP_THREADED_BLAS)
        sums->slowness = SP_UNOPTIMISED;
}

/* What kernels lose inside, and whether anything shows that faster ones are to be had. */
#ifndef SP_CORE_ACCOUNT_KERNELS_H
#define SP_CORE_ACCOUNT_KERNELS_H

#include "core/account/sums.h"

/* The share of the core's peak that a tuned BLAS reaches on large matrices. */
#define SP_TUNED_BLAS 0.8

/* Fills in the parts of each kernel's time, and the sums' `slowness`. */
void sp_weigh_kernels(struct sp_sums *sums);

/* The slice's part of one of the kernel's figures of the whole run. */
static inline double sp_in_slice(const struct sp_kernel_sums *kernel, double figure)
{
    return fmax(figure * sp_ratio(kernel->core_time, sp_moments_sum(&kernel->whole.time)), 0);
}

/* The seconds that the kernel's flops would take at the core's peak, or NAN. */
double sp_time_at_peak(const struct sp_sums *sums, const struct sp_kernel_sums *kernel);

/* The share of the kernel's samples that fell in code that was not optimised; 0 without samples. */
double sp_unoptimised_share(const struct sp_profile *profile, size_t kernel);

#endif

/* Operation counts, from LAPACK Working Note 41. The sizes are those of the routine of that name. */
#ifndef SP_KERNELS_TASK_FLOPS_H
#define SP_KERNELS_TASK_FLOPS_H

#include <stdbool.h>

struct sp_operations {
    double multiplications, additions;
};

static inline double sp_flops(struct sp_operations count, bool is_complex)
{
    return is_complex ? 6 * count.multiplications + 2 * count.additions
                      : count.multiplications + count.additions;
}

static inline struct sp_operations sp_count_sum(struct sp_operations a, struct sp_operations b)
{
    return (struct sp_operations){a.multiplications + b.multiplications, a.additions + b.additions};
}

static inline struct sp_operations sp_count_gemm(double m, double n, double k)
{
    return (struct sp_operations){m * n * k, m * n * k};
}

static inline struct sp_operations sp_count_syrk(double n, double k)
{
    return sp_count_gemm(n, (n + 1) / 2, k);
}

static inline struct sp_operations sp_count_trsm(char side, double m, double n)
{
    double order = side == 'L' ? m : n;
    return (struct sp_operations){m * n * (order + 1) / 2, m * n * (order - 1) / 2};
}

static inline struct sp_operations sp_count_potrf(double n)
{
    return (struct sp_operations){n * (n + 1) * (n + 2) / 6, n * (n * n - 1) / 6};
}

static inline struct sp_operations sp_count_getrf(double m, double n)
{
    double k = m < n ? m : n, length = m < n ? n : m, cubic = k * k * (3 * length - k);
    return (struct sp_operations){(cubic + 3 * k * (length - k) + 4 * k) / 6, (cubic - 3 * m * n + k) / 6};
}

static inline struct sp_operations sp_count_getrs(double n, double right_hand_sides)
{
    return (struct sp_operations){right_hand_sides * n * n, right_hand_sides * n * (n - 1)};
}

static inline struct sp_operations sp_count_geqrf(double m, double n)
{
    if (m >= n)
        return (struct sp_operations){n * (n * (m - n / 3 + 0.5) + m + 23.0 / 6),
                                      n * (n * (m - n / 3 + 0.5) + 5.0 / 6)};
    return (struct sp_operations){m * (m * (n - m / 3 - 0.5) + 2 * n + 23.0 / 6),
                                  m * (m * (n - m / 3 - 0.5) + n + 5.0 / 6)};
}

static inline struct sp_operations sp_count_unmqr(char side, double m, double n, double k)
{
    if (side == 'L')
        return (struct sp_operations){n * k * (2 * m - k + 2), n * k * (2 * m - k + 1)};
    return (struct sp_operations){m * k * (2 * n - k + 1) + k * (2 * n - k + 1) / 2, m * k * (2 * n - k + 1)};
}

/* What m more rows add to geqrf and to unmqr. */
static inline struct sp_operations sp_count_tpqrt(double m, double n)
{
    return (struct sp_operations){m * n * (n + 1), m * n * n};
}

static inline struct sp_operations sp_count_tpmqrt(double m, double n, double k)
{
    return sp_count_gemm(m, n, 2 * k);
}

#endif

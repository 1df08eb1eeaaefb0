#include "operands.h"
#include "world.h"

#include <math.h>
#include <stdint.h>

/* SplitMix64's finaliser. */
static uint64_t scramble(uint64_t bits)
{
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
    return bits ^ bits >> 31;
}

/* From -0.5 to 0.5. */
static double uniform(uint64_t bits)
{
    return (double)(uint32_t)bits / 0x1p32 - 0.5;
}

/* A random matrix's norm is below this root of its larger size. */
static double spread(const struct operand *operand)
{
    return sqrt(operand->rows > operand->columns ? operand->rows : operand->columns);
}

static double complex element(const struct operand *operand, int i, int j)
{
    if (operand->structure == IDENTITY)
        return i == j;
    uint64_t bits = scramble(((uint64_t)i << 32 | (uint64_t)j) + (operand->seed + 1) * 0x9e3779b97f4a7c15U);
    double complex value = uniform(bits) + I * (is_complex(operand->precision) ? uniform(bits >> 32) : 0);
    if (operand->structure == SHIFTED && i == j)
        value = creal(value) + 1 + 2 * spread(operand);
    if (operand->structure == TRIANGULAR)
        value = i == j ? 2 + value : value / spread(operand);
    return is_single(operand->precision) ? (float complex)value : value;
}

static void fill(void *tile, int row, int column, int rows, int columns, void *argument)
{
    const struct operand *operand = argument;
    size_t next = 0;
    for (int j = column; j < column + columns; j++) {
        for (int i = row; i < row + rows; i++) {
            double complex value = element(operand, i, j);
            double parts[] = {creal(value), cimag(value)};
            for (int part = 0; part <= is_complex(operand->precision); part++, next++) {
                if (is_single(operand->precision))
                    ((float *)tile)[next] = (float)parts[part];
                else
                    ((double *)tile)[next] = parts[part];
            }
        }
    }
}

int operand_create(struct operand *operand, struct starprof_grid *grid, int tile_size)
{
    int result = starprof_matrix_create(&operand->matrix, grid, operand->precision, operand->rows,
                                        operand->columns, tile_size);
    return result ? result : starprof_matrix_fill(operand->matrix, fill, operand);
}

struct dense operand_original(const struct operand *operand)
{
    struct dense a = dense_create(operand->rows, operand->columns, is_complex(operand->precision));
    for (int j = 0; j < a.columns; j++)
        for (int i = 0; i < a.rows; i++)
            dense_set(a, i, j, element(operand, i, j));
    return a;
}

struct dense operand_gather(const struct operand *operand)
{
    bool is_root = world.rank == 0;
    struct dense a =
        dense_create(is_root ? operand->rows : 0, operand->columns, is_complex(operand->precision));
    size_t count = (size_t)a.rows * (size_t)a.columns * (a.is_complex ? 2 : 1);
    float *singles = is_single(operand->precision) ? world_allocate(count, sizeof *singles) : NULL;
    starprof_matrix_to_lapack(operand->matrix, singles ? (void *)singles : a.numbers, a.rows ? a.rows : 1);
    for (size_t i = 0; singles && i < count; i++)
        a.numbers[i] = singles[i];
    free(singles);
    return a;
}

/* libstarprof_kernels against LAPACK and against its header, on any grid: kernels_checks ROWS COLUMNS */
#include "unit.h"

#include <cblas.h>
#include <complex.h>
#include <lapacke.h>
#include <limits.h>
#include <math.h>
#include <starprof/kernels.h>
#include <starpu.h>
#include <stdbool.h>
#if SP_WITH_MPI
#include <starpu_mpi.h>
#endif

enum {
    LD = 48, /* of every array here, and above every size */
    TILE = 8
};

static struct starprof_grid *grid;
static int grid_rows, grid_columns, rank;
static uint64_t seed = 1;

/* Every rank draws the same numbers, so each knows what LAPACK gives. */
struct array {
    double at[LD][LD]; /* [column][row] */
};

static int draw(int least, int most)
{
    return least + (int)unit_random(&seed, (uint64_t)(most - least) + 1);
}

static struct array random_array(double diagonal)
{
    struct array a;
    for (int j = 0; j < LD; j++)
        for (int i = 0; i < LD; i++)
            a.at[j][i] = unit_uniform(&seed) - 0.5 + (i == j ? diagonal : 0);
    return a;
}

static struct starprof_matrix *create(char precision, int rows, int columns, int tile_size)
{
    struct starprof_matrix *matrix;
    REQUIRE(starprof_matrix_create(&matrix, grid, precision, rows, columns, tile_size) == 0);
    return matrix;
}

static struct starprof_matrix *import(const struct array *a, int rows, int columns)
{
    struct starprof_matrix *matrix = create('d', rows, columns, TILE);
    REQUIRE(starprof_matrix_from_lapack(matrix, a, LD) == 0);
    return matrix;
}

static bool equals(struct starprof_matrix *matrix, const struct array *wanted)
{
    struct array found = *wanted;
    REQUIRE(starprof_matrix_to_lapack(matrix, &found, LD) == 0);
    for (int j = 0; j < LD; j++)
        for (int i = 0; i < LD; i++)
            if (!(fabs(found.at[j][i] - wanted->at[j][i]) <= 1e-10))
                return false;
    return true;
}

static void destroy(struct starprof_matrix *a, struct starprof_matrix *b)
{
    starprof_matrix_destroy(a);
    starprof_matrix_destroy(b);
}

static void conversion_keeps_every_byte_and_the_gaps(void)
{
    static unsigned char source[LD * LD * 16], copy[sizeof source];
    for (size_t i = 0; i < sizeof source; i++)
        source[i] = (unsigned char)draw(1, 255);
    for (int turn = 0; turn < 8; turn++) {
        int size = (int[]){4, 8, 8, 16}[turn % 4], rows = draw(0, 30), columns = draw(0, 30);
        struct starprof_matrix *matrix = create("sdczSDCZ"[turn], rows, columns, draw(5, 35));
        memset(copy, 0, sizeof copy);
        CU_ASSERT(starprof_matrix_from_lapack(matrix, rank ? NULL : source, LD) == 0);
        CU_ASSERT(starprof_matrix_to_lapack(matrix, rank ? NULL : copy, LD) == 0);
        int wrong = 0;
        for (int i = 0; rank == 0 && i < (int)sizeof copy; i++)
            wrong += copy[i] != (i / size % LD < rows && i / size / LD < columns ? source[i] : 0);
        CU_ASSERT(wrong == 0);
        starprof_matrix_destroy(matrix);
    }
}

/* MPI moves a large tile only once its receiver has asked for it, and here no task waits for that. */
static void a_wait_lets_large_tiles_come_home(void)
{
    enum {
        LARGE_TILE = 100,
        SIZE = 3 * LARGE_TILE
    };
    static double ones[SIZE * SIZE], product[SIZE * SIZE];
    for (int i = 0; i < SIZE * SIZE; i++)
        ones[i] = 1;
    struct starprof_matrix *a = create('d', SIZE, SIZE, LARGE_TILE), *c = create('d', SIZE, SIZE, LARGE_TILE);
    CU_ASSERT(starprof_matrix_from_lapack(a, ones, SIZE) == 0);
    CU_ASSERT(starprof_grid_wait(grid) == 0);
    CU_ASSERT(starprof_gemm('N', 'N', 1, a, a, 0, c, STARPROF_PLACE_AT_A) == 0);
    CU_ASSERT(starprof_grid_wait(grid) == 0);
    CU_ASSERT(starprof_matrix_to_lapack(c, product, SIZE) == 0);
    CU_ASSERT(rank || (product[0] == SIZE && product[SIZE * SIZE - 1] == SIZE));
    destroy(a, c);
}

static void fill_own_tile(void *tile, int row, int column, int rows, int columns, void *tiles)
{
    CU_ASSERT(row / TILE % grid_rows == rank / grid_columns);
    CU_ASSERT(column / TILE % grid_columns == rank % grid_columns);
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < rows; i++)
            ((double *)tile)[i + j * rows] = 100 * (row + i) + column + j;
    ++*(int *)tiles;
}

static double virtual_bytes(void)
{
    char line[128] = "";
    FILE *file = fopen("/proc/self/statm", "r");
    REQUIRE(file && fgets(line, sizeof line, file));
    fclose(file);
    return strtod(line, NULL) * (double)sysconf(_SC_PAGESIZE);
}

static void a_rank_holds_only_its_block_cyclic_share(void)
{
    struct starprof_matrix *matrix = create('d', 6 * TILE - 3, 6 * TILE - 1, TILE);
    int tiles = 0;
    CU_ASSERT(starprof_matrix_fill(matrix, fill_own_tile, &tiles) == 0);
    CU_ASSERT(tiles == (5 + grid_rows - rank / grid_columns) / grid_rows *
                           ((5 + grid_columns - rank % grid_columns) / grid_columns));
    struct array wanted;
    for (int j = 0; j < LD; j++)
        for (int i = 0; i < LD; i++)
            wanted.at[j][i] = 100 * i + j;
    CU_ASSERT(equals(matrix, &wanted));

    /* It is never touched, so it takes addresses only. */
    struct starprof_matrix *large = create('d', 12000, 12000, 1000);
    double with = virtual_bytes();
    destroy(matrix, large);
    double share = 8.0 * 12000 * 12000 / (grid_rows * grid_columns), taken = with - virtual_bytes();
    CU_ASSERT(taken > 0.5 * share && taken < 1.5 * share);
}

static void cholesky_gives_the_info_of_lapack(void)
{
    for (int turn = 0; turn < 8; turn++) {
        int n = draw(1, 40), spoilt = draw(0, n - 1);
        char uplo = "lU"[turn % 2];
        struct array a = random_array(LD);
        a.at[n - 1][n - 1] = turn < 6 ? -1 : LD;
        a.at[spoilt][spoilt] = turn < 4 ? -1 : turn < 6 ? NAN : LD;
        struct starprof_matrix *matrix = import(&a, n, n), *b = create('d', n, 3, TILE);
        CU_ASSERT(starprof_posv(uplo, matrix, b) == 0);
        int info = starprof_grid_wait(grid);
        CU_ASSERT(info == (turn < 6 ? spoilt + 1 : 0));
        CU_ASSERT(info == LAPACKE_dpotrf2_work(LAPACK_COL_MAJOR, uplo, n, *a.at, LD));
        CU_ASSERT(info || equals(matrix, &a));
        destroy(matrix, b);
    }
}

static void pivoted_lu_equals_that_of_lapack_even_if_singular(void)
{
    for (int turn = 0; turn < 30; turn++) {
        int m = draw(1, 40), n = draw(1, 40), k = m < n ? m : n, zero = draw(0, k - 1), ours[LD], theirs[LD];
        struct array a = random_array(0);
        if (turn % 2)
            memset(a.at[zero], 0, sizeof a.at[zero]);
        struct starprof_matrix *matrix = import(&a, m, n);
        if (grid_rows * grid_columns > 1) {
            CU_ASSERT(starprof_getrf(matrix, ours) == STARPROF_KERNELS_ONE_RANK_ONLY);
            CU_ASSERT(equals(matrix, &a));
            starprof_matrix_destroy(matrix);
            return;
        }
        CU_ASSERT(starprof_getrf(matrix, ours) == 0);
        CU_ASSERT(starprof_grid_wait(grid) == (turn % 2 ? zero + 1 : 0));
        LAPACKE_dgetrf2_work(LAPACK_COL_MAJOR, m, n, *a.at, LD, theirs);
        CU_ASSERT(memcmp(ours, theirs, (size_t)k * sizeof *ours) == 0);
        CU_ASSERT(equals(matrix, &a));
        starprof_matrix_destroy(matrix);
    }
    struct starprof_matrix *a = create('d', 2, 2, 1), *b = create('d', 2, 2, 1);
    const int past_the_end[] = {1, 3};
    CU_ASSERT(starprof_getrs('N', a, past_the_end, b) == 0);
    CU_ASSERT(starprof_grid_wait(grid) == -3);
    destroy(a, b);
}

static void a_zero_column_stops_plain_lu_and_least_squares(void)
{
    for (int turn = 0; turn < 6; turn++) {
        int n = draw(1, 30), m = turn % 2 ? n : draw(n, 40), zero = draw(0, n - 1);
        struct array a = random_array(LD);
        memset(a.at[zero], 0, sizeof a.at[zero]);
        struct starprof_matrix *matrix = import(&a, m, n), *b = create('d', m, 2, TILE);
        CU_ASSERT((turn % 2 ? starprof_gesv_nopiv(matrix, b) : starprof_gels(matrix, b, 3)) == 0);
        CU_ASSERT(starprof_grid_wait(grid) == zero + 1);
        destroy(matrix, b);
    }
}

static void least_squares_equal_those_of_lapack_when_factored_again(void)
{
    struct starprof_matrix *matrix = create('d', 37, 19, TILE);
    for (int inner_block = 0; inner_block < 4; inner_block++) {
        struct array a = random_array(0), b = random_array(0), found = b;
        struct starprof_matrix *solution = import(&b, 37, 10);
        CU_ASSERT(starprof_matrix_from_lapack(matrix, &a, LD) == 0);
        CU_ASSERT(starprof_unmqr('L', 'N', matrix, solution) == -3);
        CU_ASSERT(starprof_gels(matrix, solution, inner_block / 2 * 3) == 0);
        CU_ASSERT(starprof_matrix_to_lapack(solution, &found, LD) == 0);
        CU_ASSERT(starprof_grid_wait(grid) == 0);
        LAPACKE_dgels(LAPACK_COL_MAJOR, 'N', 37, 19, 10, *a.at, LD, *b.at, LD);
        for (int j = 0; rank == 0 && j < 10; j++)
            for (int i = 0; i < 19; i++)
                CU_ASSERT_DOUBLE_EQUAL(found.at[j][i], b.at[j][i], 1e-10);
        starprof_matrix_destroy(solution);
    }
    starprof_matrix_destroy(matrix);
}

static void zero_scalars_leave_their_operands_unread(void)
{
    struct array nans = random_array(NAN), numbers = random_array(0), wanted = {0};
    struct starprof_matrix *spoilt = import(&nans, 20, 20), *c = import(&nans, 20, 20);
    struct starprof_matrix *a = import(&numbers, 20, 20);
    CU_ASSERT(starprof_gemm('N', 'N', 1, a, a, 0, c, STARPROF_PLACE_AT_A) == 0);
    CU_ASSERT(starprof_gemm('N', 'N', 0, spoilt, spoilt, 2, c, STARPROF_PLACE_AT_A) == 0);
    CU_ASSERT(starprof_herk('L', 'N', 0, spoilt, 1, c) == 0);
    CU_ASSERT(starprof_trsm('L', 'L', 'N', 'N', 0, spoilt, a) == 0);
    CU_ASSERT(starprof_grid_wait(grid) == 0);
    CU_ASSERT(equals(a, &wanted));
    cblas_dgemm(CblasColMajor, CblasNoTrans, CblasNoTrans, 20, 20, 20, 2, *numbers.at, LD, *numbers.at, LD, 0,
                *wanted.at, LD);
    CU_ASSERT(equals(c, &wanted));
    destroy(spoilt, c);
    starprof_matrix_destroy(a);
}

static void algorithms_overlap_and_the_first_failure_counts(void)
{
    struct array good = random_array(LD), late = random_array(LD), early = random_array(LD);
    late.at[29][29] = early.at[0][0] = -1;
    struct starprof_matrix *matrices[] = {import(&good, 40, 40), import(&late, 30, 30), import(&early, 9, 9)};
    starpu_pause();
    for (int i = 0; i < 3; i++)
        CU_ASSERT(starprof_potrf('L', matrices[i]) == 0);
    CU_ASSERT(starpu_task_nsubmitted() > 0);
    starpu_resume();
    CU_ASSERT(starprof_grid_wait(grid) == 30);
    CU_ASSERT(starprof_grid_wait(grid) == 0);
    LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', 40, *good.at, LD);
    CU_ASSERT(equals(matrices[0], &good));
    for (int i = 0; i < 3; i++)
        starprof_matrix_destroy(matrices[i]);
}

static void blas_has_one_thread_until_the_wait(void)
{
    struct starprof_matrix *a = create('d', 9, 9, TILE), *c = create('d', 9, 9, TILE);
    int usual = openblas_get_num_threads();
    openblas_set_num_threads(3);
    int own = openblas_get_num_threads();
    for (int i = 0; i < 2; i++)
        CU_ASSERT(starprof_syrk('U', 'T', 1, a, 1, c) == 0 && openblas_get_num_threads() == 1);
    CU_ASSERT(starprof_grid_wait(grid) == 0 && openblas_get_num_threads() == own);
    openblas_set_num_threads(usual);
    destroy(a, c);
}

static void bad_matrices_and_grids_are_refused(void)
{
    struct starprof_grid *other;
    struct starprof_matrix *a;
    CU_ASSERT(starprof_grid_create(&other, 0, 1) == -2);
    CU_ASSERT(starprof_grid_create(&other, 1, 7) ==
              (grid_rows * grid_columns > 1 ? -3 : STARPROF_KERNELS_NO_MPI));
    CU_ASSERT(starprof_matrix_create(&a, NULL, 'd', 1, 1, 1) == -2);
    CU_ASSERT(starprof_matrix_create(&a, grid, 'x', 1, 1, 1) == -3);
    CU_ASSERT(starprof_matrix_create(&a, grid, 0, 1, 1, 1) == -3);
    CU_ASSERT(starprof_matrix_create(&a, grid, 'd', -1, 1, 1) == -4);
    CU_ASSERT(starprof_matrix_create(&a, grid, 'd', 1, -1, 1) == -5);
    CU_ASSERT(starprof_matrix_create(&a, grid, 'd', 1, 1, -1) == -6);
    CU_ASSERT(starprof_matrix_create(&a, grid, 'd', INT_MAX, INT_MAX, 1) == -6);
    /* One tile, so only rank 0 lacks the memory. */
    CU_ASSERT(starprof_matrix_create(&a, grid, 'z', INT_MAX, INT_MAX, INT_MAX) == STARPROF_KERNELS_NO_MEMORY);
    CU_ASSERT(a == NULL && other == NULL);
    a = create('d', 5, 5, 2);
    double numbers[25];
    CU_ASSERT(starprof_matrix_to_lapack(a, rank ? numbers : NULL, 5) == -2);
    CU_ASSERT(starprof_matrix_to_lapack(a, numbers, rank ? 5 : 4) == -3);
    starprof_matrix_destroy(a);
}

static void a_bad_argument_gives_its_number(void)
{
    struct starprof_matrix *a = create('d', 4, 4, 2), *b = create('d', 4, 4, 2), *wide = create('d', 3, 4, 2);
    struct starprof_matrix *z = create('z', 4, 4, 2), *coarse = create('d', 4, 4, 3);
    const enum starprof_placement at_c = STARPROF_PLACE_AT_C;
    int pivots[4];
    const int cases[][2] = {
        {-1, starprof_gemm('X', 'X', 1, a, a, 1, b, at_c)},
        {-2, starprof_gemm('N', 0, 1, a, a, 1, b, at_c)},
        {-3, starprof_gemm('N', 'N', I, a, a, 1, b, at_c)},
        {-4, starprof_gemm('N', 'N', 1, NULL, a, 1, b, at_c)},
        {-5, starprof_gemm('N', 'N', 1, a, wide, 1, b, at_c)},
        {-5, starprof_gemm('N', 'N', 1, a, z, 1, b, at_c)},
        {-7, starprof_gemm('N', 'N', 1, a, a, 1, a, at_c)},
        {-7, starprof_gemm('N', 'N', 1, a, a, 1, coarse, at_c)},
        {-8, starprof_gemm('N', 'N', 1, a, a, 1, b, (enum starprof_placement)2)},
        {-2, starprof_syrk('L', 'C', 1, z, 1, z)},
        {-2, starprof_herk('L', 'T', 1, z, 1, z)},
        {-6, starprof_herk('L', 'N', 1, wide, 1, a)},
        {-4, starprof_trsm('L', 'L', 'N', 'L', 1, a, b)},
        {-7, starprof_trsm('L', 'L', 'N', 'N', 1, a, wide)},
        {-1, starprof_potrf('A', a)},
        {-2, starprof_potrf('L', wide)},
        {-3, starprof_posv('L', a, NULL)},
        {-2, starprof_getrf(a, NULL)},
        {-4, starprof_getrs('N', a, pivots, wide)},
        {-1, starprof_gesv(wide, pivots, a)},
        {-1, starprof_getrf_nopiv(NULL)},
        {-2, starprof_geqrf(a, -1)},
        {-2, starprof_unmqr('L', 'T', z, z)},
        {-3, starprof_unmqr('L', 'N', a, b)},
        {-1, starprof_gels(wide, a, 0)},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        CU_ASSERT_EQUAL(cases[i][1], cases[i][0]);
    /* A is zero: had any of them factored it, this would not be. */
    CU_ASSERT(starprof_grid_wait(grid) == 0);
    destroy(a, b);
    destroy(wide, z);
    starprof_matrix_destroy(coarse);
}

static int run_tests(void)
{
    if (starprof_grid_create(&grid, grid_rows, grid_columns))
        return EXIT_FAILURE;
    int status = unit_run(__FILE__, (CU_TestInfo[]){
                                        UNIT(conversion_keeps_every_byte_and_the_gaps),
                                        UNIT(a_rank_holds_only_its_block_cyclic_share),
                                        UNIT(a_wait_lets_large_tiles_come_home),
                                        UNIT(cholesky_gives_the_info_of_lapack),
                                        UNIT(pivoted_lu_equals_that_of_lapack_even_if_singular),
                                        UNIT(a_zero_column_stops_plain_lu_and_least_squares),
                                        UNIT(least_squares_equal_those_of_lapack_when_factored_again),
                                        UNIT(zero_scalars_leave_their_operands_unread),
                                        UNIT(algorithms_overlap_and_the_first_failure_counts),
                                        UNIT(blas_has_one_thread_until_the_wait),
                                        UNIT(bad_matrices_and_grids_are_refused),
                                        UNIT(a_bad_argument_gives_its_number),
                                        CU_TEST_INFO_NULL,
                                    });
    starprof_grid_destroy(grid);
    return status;
}

int main(int argc, char **argv)
{
    if (argc != 3 || starprof_grid_create(&grid, 1, 1) != STARPROF_KERNELS_NO_WORKER)
        return EXIT_FAILURE;
    grid_rows = atoi(argv[1]);
    grid_columns = atoi(argv[2]);
    int status;
#if SP_WITH_MPI
    if (grid_rows * grid_columns > 1) {
        if (starpu_mpi_init_conf(&argc, &argv, 1, MPI_COMM_WORLD, NULL))
            return EXIT_FAILURE;
        rank = starpu_mpi_world_rank();
        status = run_tests();
        starpu_mpi_shutdown();
        return status;
    }
#endif
    if (starpu_init(NULL))
        return EXIT_FAILURE;
    status = run_tests();
    starpu_shutdown();
    return status;
}

/*
 * Tiled dense linear algebra on StarPU: libstarprof_kernels, pkg-config starprof-kernels.
 *
 * Results   As LAPACK's info: 0 for success, -i if argument i is bad, or an enum starprof_kernels_error.
 *           A refused call changes nothing. No function aborts, exits or prints.
 * Waiting   An algorithm only submits its tasks, so that algorithms overlap. starprof_grid_wait gives the
 *           info of the arithmetic. After a failure later tasks skip their work, and what they were to
 *           write is undefined.
 * Ranks     Every rank of a grid makes the same calls in the same order, and gets the same results.
 * Threads   One thread at a time uses a grid and its matrices, and never from a task or a callback.
 * Flags     LAPACK's letters, in either case: uplo 'L' 'U', side 'L' 'R', trans 'N' 'T' 'C', diag 'N' 'U'.
 * Operands  The matrices of one call share their grid, precision and tile size, and one that is written
 *           is none of the others. A scalar for real matrices has no imaginary part.
 * BLAS      OpenBLAS has one thread count for the whole process. It is 1 from a submission until
 *           starprof_grid_wait, which puts the program's own count back.
 * GPUs      If StarPU has CUDA workers, gemm, syrk, herk, trsm and potrf tasks may run on them. Matrices are
 *           then pinned, and starprof_grid_wait returns once the results are in the host's memory.
 */
#ifndef STARPROF_KERNELS_H
#define STARPROF_KERNELS_H

#ifdef __cplusplus
extern "C" {
#endif

enum starprof_kernels_error {
    STARPROF_KERNELS_NO_MEMORY = -1001,
    STARPROF_KERNELS_NO_WORKER = -1002,     /* StarPU is not started, or has no CPU worker */
    STARPROF_KERNELS_NO_MPI = -1003,        /* several ranks, but MPI is not started or not built in */
    STARPROF_KERNELS_ONE_RANK_ONLY = -1004, /* pivoted LU on several ranks */
    STARPROF_KERNELS_GPU_FAILED = -1005     /* CUDA, cuBLAS or cuSOLVER refused a call */
};

/* A sentence for any result of the functions below. */
const char *starprof_kernels_message(int result);

/*
 * Grids
 *
 * A grid is rows x columns ranks, numbered row by row. 1 x 1 is this process alone, after starpu_init. Any
 * other covers MPI_COMM_WORLD, after starpu_mpi_init_conf. Destroy its matrices, then the grid, then shut
 * StarPU down. Both destroy functions wait for the tasks concerned, and accept NULL.
 */
struct starprof_grid;

int starprof_grid_create(struct starprof_grid **grid, int rows, int columns);
void starprof_grid_destroy(struct starprof_grid *grid);

/*
 * Waits for all of the program's tasks. Gives the result of the first algorithm that has failed since the
 * last wait, or 0, and the grid is ready for more.
 */
int starprof_grid_wait(struct starprof_grid *grid);

/*
 * Matrices
 *
 * A new matrix is zero. `precision` is 's', 'd', 'c' or 'z'. Tiles are square but for those at the lower
 * and right edges; a `tile_size` of 0 chooses the default. Tile (i, j) lives on the rank in row i mod rows
 * and column j mod columns of the grid. A matrix has at most STARPROF_MAX_TILES tiles.
 */
#define STARPROF_DEFAULT_TILE_SIZE 384
#define STARPROF_MAX_TILES (1 << 24)

struct starprof_matrix;

int starprof_matrix_create(struct starprof_matrix **matrix, struct starprof_grid *grid, char precision,
                           int rows, int columns, int tile_size);
void starprof_matrix_destroy(struct starprof_matrix *matrix);

/*
 * Copy from and to a column-major array on rank 0; other ranks' `array` and `ld` are ignored. They wait for
 * the tasks on this matrix, and are done with the array when they return.
 */
int starprof_matrix_from_lapack(struct starprof_matrix *matrix, const void *array, int ld);
int starprof_matrix_to_lapack(struct starprof_matrix *matrix, void *array, int ld);

/*
 * For a matrix that no single rank can hold: calls `fill` on this thread for each tile of this rank. It is
 * to write the block of `rows` x `columns` that starts at (`row`, `column`), column-major with no gaps.
 */
typedef void starprof_fill_function(void *tile, int row, int column, int rows, int columns, void *argument);
int starprof_matrix_fill(struct starprof_matrix *matrix, starprof_fill_function *fill, void *argument);

/*
 * BLAS
 */
__extension__ typedef double _Complex starprof_scalar;

enum starprof_placement {
    STARPROF_PLACE_AT_C, /* a product of tiles runs where its result lives */
    STARPROF_PLACE_AT_A  /* it is placed explicitly with its tile of A: less traffic if C is narrow */
};

/* C = alpha op(A) op(B) + beta C */
int starprof_gemm(char trans_a, char trans_b, starprof_scalar alpha, struct starprof_matrix *a,
                  struct starprof_matrix *b, starprof_scalar beta, struct starprof_matrix *c,
                  enum starprof_placement placement);

/* One triangle of C = alpha op(A) op(A)^T + beta C, or for herk with ^H. On real matrices they are alike. */
int starprof_syrk(char uplo, char trans, starprof_scalar alpha, struct starprof_matrix *a,
                  starprof_scalar beta, struct starprof_matrix *c);
int starprof_herk(char uplo, char trans, double alpha, struct starprof_matrix *a, double beta,
                  struct starprof_matrix *c);

/* Overwrites B with the X of op(A) X = alpha B, or on side 'R' of X op(A) = alpha B. A is triangular. */
int starprof_trsm(char side, char uplo, char trans, char diag, starprof_scalar alpha,
                  struct starprof_matrix *a, struct starprof_matrix *b);

/*
 * Cholesky
 *
 * potrf factors A, potrs overwrites B with the solution from that factor, and posv does both. The info is
 * i if the leading minor of order i is not positive definite.
 */
int starprof_potrf(char uplo, struct starprof_matrix *a);
int starprof_potrs(char uplo, struct starprof_matrix *a, struct starprof_matrix *b);
int starprof_posv(char uplo, struct starprof_matrix *a, struct starprof_matrix *b);

/*
 * LU
 *
 * With partial pivoting, on one rank only. `pivots` is LAPACK's ipiv: min(rows, columns) row numbers from
 * 1. Tasks use it until starprof_grid_wait. The info is i if U(i, i) is zero, and the factors are complete.
 */
int starprof_getrf(struct starprof_matrix *a, int *pivots);
int starprof_getrs(char trans, struct starprof_matrix *a, const int *pivots, struct starprof_matrix *b);
int starprof_gesv(struct starprof_matrix *a, int *pivots, struct starprof_matrix *b);

/* Without pivoting, on any grid. The info is i if U(i, i) is zero, and the factorization stops there. */
int starprof_getrf_nopiv(struct starprof_matrix *a);
int starprof_getrs_nopiv(char trans, struct starprof_matrix *a, struct starprof_matrix *b);
int starprof_gesv_nopiv(struct starprof_matrix *a, struct starprof_matrix *b);

/*
 * QR
 *
 * geqrf leaves R in the upper triangle of A. Q stays with the matrix until it is next written, in a tiled
 * form that only unmqr reads. An `inner_block` of 0 chooses the default.
 */
#define STARPROF_DEFAULT_INNER_BLOCK 64

int starprof_geqrf(struct starprof_matrix *a, int inner_block);

/* C = op(Q) C, or on side 'R' C op(Q). `trans` is 'N' or 'C'; for real matrices also 'T', as in ormqr. */
int starprof_unmqr(char side, char trans, struct starprof_matrix *a, struct starprof_matrix *c);

/*
 * Least squares for an m x n matrix with m >= n: factors A, and overwrites the first n rows of B with the
 * X that minimises |A X - B|. The info is i if R(i, i) is zero.
 */
int starprof_gels(struct starprof_matrix *a, struct starprof_matrix *b, int inner_block);

#ifdef __cplusplus
}
#endif

#endif

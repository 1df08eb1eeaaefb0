/*
 * The tutorial's solver: heat flows through a plate, a task for each strip of rows and each step. It knows
 * nothing of starprof.
 *
 *   heat ROWS CHECK     strips of ROWS rows, and a test for convergence after every CHECK steps
 */
#include <math.h>
#include <starpu.h>

enum {
    SIDE = 1024,
    MOST_STEPS = 100
};

/* Steps read one plate and write the other. The rim keeps its temperature. */
static double plates[2][SIDE + 2][SIDE + 2];

/* The plate conducts better where it is warm. */
static inline double change_at(int plate, int i, int j)
{
    double(*t)[SIDE + 2] = plates[plate];
    double warmth = sqrt(1 + t[i][j]);
    return warmth / (1 + warmth) * ((t[i - 1][j] + t[i + 1][j] + t[i][j - 1] + t[i][j + 1]) / 4 - t[i][j]);
}

static void diffuse(void *buffers[], void *arguments)
{
    (void)buffers;
    int from, first, end;
    starpu_codelet_unpack_args(arguments, &from, &first, &end);
    for (int i = first; i < end; i++)
        for (int j = 1; j <= SIDE; j++)
            plates[!from][i][j] = plates[from][i][j] + change_at(from, i, j);
}

static __attribute__((noinline)) double residual_norm(int plate)
{
    double squares = 0;
    for (int i = 1; i <= SIDE; i++)
        for (int j = 1; j <= SIDE; j++)
            squares += pow(change_at(plate, i, j), 2);
    return sqrt(squares);
}

static struct starpu_codelet codelet = {.name = "diffuse",
                                        .cpu_funcs = {diffuse},
                                        .nbuffers = 4,
                                        .modes = {STARPU_W, STARPU_R, STARPU_R, STARPU_R}};

/* A strip needs its own old rows, and its neighbours'. */
static int submit_step(starpu_data_handle_t strips[2][SIDE], int count, int rows, int from)
{
    int status = 0;
    for (int s = 0; s < count && !status; s++) {
        int first = 1 + s * rows, end = s + 1 < count ? first + rows : SIDE + 1;
        status =
            starpu_task_insert(&codelet, STARPU_W, strips[!from][s], STARPU_R, strips[from][s], STARPU_R,
                               strips[from][s ? s - 1 : s], STARPU_R, strips[from][s + 1 < count ? s + 1 : s],
                               STARPU_VALUE, &from, sizeof from, STARPU_VALUE, &first, sizeof first,
                               STARPU_VALUE, &end, sizeof end, STARPU_FLOPS, 10.0 * SIDE * (end - first), 0);
    }
    return status;
}

static int number_up_to(const char *text, int most)
{
    char *end;
    long number = strtol(text, &end, 10);
    return !*end && number > 0 && number <= most ? (int)number : 0;
}

int main(int argc, char **argv)
{
    int rows = argc == 3 ? number_up_to(argv[1], SIDE) : 0;
    int check = rows ? number_up_to(argv[2], MOST_STEPS) : 0;
    if (!check) {
        fprintf(stderr, "usage: heat ROWS CHECK, with 1 to %d rows and 1 to %d steps\n", SIDE, MOST_STEPS);
        return 2;
    }
    for (int i = 0; i < SIDE + 2; i++)
        for (int j = 0; j < SIDE + 2; j++)
            plates[0][i][j] = plates[1][i][j] = i ? 20 : 100;

    if (starpu_init(NULL))
        return 1;
    static starpu_data_handle_t strips[2][SIDE];
    int count = SIDE / rows, step = 0;
    for (int s = 0; s < 2 * count; s++)
        starpu_void_data_register(&strips[s / count][s % count]);

    double residual = INFINITY;
    while (step < MOST_STEPS && residual > 1e-3) {
        if (submit_step(strips, count, rows, step % 2))
            return 1;
        if (++step % check == 0 || step == MOST_STEPS) {
            starpu_task_wait_for_all();
            residual = residual_norm(step % 2);
        }
    }

    for (int s = 0; s < 2 * count; s++)
        starpu_data_unregister(strips[s / count][s % count]);
    starpu_shutdown();
    printf("residual %.6f after %d steps\n", residual, step);
    return 0;
}

/* starprof-testing: runs every combination of its options, and prints a row for each run. */
#include "checks.h"
#include "core/base/choices.h"
#include "run.h"
#include "world.h"

#include <starprof.h>
#include <starpu.h>

struct driver {
    struct options options;
    int values[OPTION_COUNT]; /* of the current combination */
    struct starprof_grid *grid;
    unsigned long runs;
    unsigned columns; /* the parameters under the last heading */
    int status;
};

static enum run_kind kind_of_run(const struct options *options)
{
    return options_has(options, CHECK) ? RUN_CHECKED : RUN_TIMED;
}

/* The largest sizes on the smallest tiles need the most. */
static int validate_operation(const struct options *options, int number, struct sp_error *error)
{
    int values[OPTION_COUNT];
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        values[id] = id == TILE_SIZE ? options_smallest(options, id) : options_largest(options, id);
    values[OPERATION] = number;
    struct problem problem;
    problem_describe(&problem, values);
    const struct operation *operation = problem.operation;
    int fewest_rows = options_smallest(options, M);
    if (operation->traits & PIVOTS && world.size > 1)
        return sp_fail(error, -EINVAL, "%s pivots, which works on one rank only: use %s_nopiv on %d ranks",
                       operation->name, operation->name, world.size);
    if (operation->traits & NEEDS_TALL && fewest_rows != LIKE_N && fewest_rows < problem.n)
        return sp_fail(error, -EINVAL, "%s needs m >= n, but -m has %d and -n has %d", operation->name,
                       fewest_rows, problem.n);
    int status = run_check_size(&problem, kind_of_run(options), error);
    values[SIDE] = options_smallest(options, SIDE);
    problem_describe(&problem, values);
    return status ? status : run_check_size(&problem, kind_of_run(options), error);
}

/* Refuses before the first run what would otherwise end a sweep halfway. */
static int validate(const struct options *options, struct sp_error *error)
{
    struct cursor rows = options_first(options, GRID_ROWS);
    do {
        if (world.size % rows.value)
            return sp_fail(error, -EINVAL,
                           "-P: a grid of %d rows does not divide %d rank%s: give a divisor%s", rows.value,
                           world.size, world.size > 1 ? "s" : "",
                           world.size > 1 ? ""
                           : SP_WITH_MPI  ? ", or start it with mpirun"
                                          : ", or build with MPI");
    } while (options_next(options, GRID_ROWS, &rows));
    if (options_largest(options, WORKERS) > STARPU_MAXCPUS)
        return sp_fail(error, -EINVAL, "-t: this StarPU was built for at most %d CPU workers",
                       STARPU_MAXCPUS);
    if (options_largest(options, GPUS) > 0 && !SP_WITH_CUDA)
        return sp_fail(error, -EINVAL, "-g: this build has no CUDA kernels: build with ./build.sh --cuda");
    if (options_largest(options, GPUS) > STARPU_MAXCUDADEVS)
        return sp_fail(error, -EINVAL, "-g: this StarPU was built for at most %d GPUs", STARPU_MAXCUDADEVS);
    for (enum option_id id = WORKERS; options_has(options, TRACE) && id <= GPUS; id++) {
        struct cursor workers = options_first(options, id);
        if (options_next(options, id, &workers))
            return sp_fail(error, -EINVAL,
                           "-T: each count of workers would overwrite the trace: give -%c one number",
                           id == GPUS ? 'g' : 't');
    }
    int status = 0;
    SP_EACH (operation, options->values[OPERATION])
        status = status ? status : validate_operation(options, operation->first, error);
    return status;
}

static void print_cell(const struct driver *driver, bool heading, const char *title, int width,
                       const char *text)
{
    bool human = options_has(&driver->options, HUMAN), first = strcmp(title, "Id") == 0;
    printf("%s%*s", first ? "" : human ? " " : ";", human ? width : 0, heading ? title : text);
}

static void print_number(const struct driver *driver, bool heading, const char *title, int width, long number)
{
    char text[24];
    snprintf(text, sizeof text, "%ld", number);
    print_cell(driver, heading, title, width, text);
}

struct row {
    struct problem problem;
    int values[OPTION_COUNT];
    double flops, seconds;
    bool failed;
};

static void print_line(const struct driver *driver, const struct row *row, bool heading)
{
    bool human = options_has(&driver->options, HUMAN);
    char text[32];
    print_number(driver, heading, "Id", 4, (long)driver->runs);
    problem_name(&row->problem, text, sizeof text);
    print_cell(driver, heading, "Function", 12, text);
    print_number(driver, heading, option_column(WORKERS), 7, starpu_cpu_worker_get_count());
    print_number(driver, heading, option_column(GPUS), 4, row->values[GPUS]);
    print_number(driver, heading, option_column(GRID_ROWS), 3, row->values[GRID_ROWS]);
    print_number(driver, heading, "Q", 3, world.size / row->values[GRID_ROWS]);
    for (enum option_id id = FIRST_PARAMETER; id <= LAST_PARAMETER; id++) {
        option_format(id, row->values[id], human, text, sizeof text);
        if (operation_takes(row->problem.operation, id))
            print_cell(driver, heading, option_column(id), id == TRANS || id == TRANS_B ? 9 : 7, text);
    }
    snprintf(text, sizeof text, human ? "%.6f" : "%e", row->seconds);
    print_cell(driver, heading, "time", 12, text);
    snprintf(text, sizeof text, human ? "%.2f" : "%e",
             row->seconds > 0 ? row->flops / row->seconds / 1e9 : 0);
    print_cell(driver, heading, "gflops", 10, text);
    if (options_has(&driver->options, CHECK))
        print_cell(driver, heading, "RETURN", 8, row->failed ? "FAILED" : "SUCCESS");
    putchar('\n');
}

static void print_row(struct driver *driver, const struct row *row)
{
    if (world.rank == 0 && driver->columns != row->problem.operation->parameters)
        print_line(driver, row, true);
    if (world.rank == 0)
        print_line(driver, row, false);
    fflush(stdout);
    driver->columns = row->problem.operation->parameters;
    driver->runs++;
}

/* The functions from here on give false when the sweep cannot go on. */
static bool refuse(struct driver *driver, int result)
{
    world_complain(starprof_kernels_message(result));
    driver->status = EXIT_USAGE;
    return false;
}

static bool run_once(struct driver *driver, enum run_kind kind)
{
    struct row row;
    memcpy(row.values, driver->values, sizeof row.values);
    row.flops = problem_describe(&row.problem, row.values);
    struct outcome outcome = run_problem(&row.problem, driver->grid, kind);
    if (outcome.result < 0)
        return refuse(driver, outcome.result);
    if (kind == RUN_WARM_UP)
        return true;
    row.seconds = outcome.seconds;
    row.failed = outcome.result || !(outcome.residual < CHECK_THRESHOLD);
    struct sp_error failure;
    if (outcome.result)
        sp_error_set(&failure, "run %lu has the info %d: %s", driver->runs, outcome.result,
                     starprof_kernels_message(outcome.result));
    else
        sp_error_set(&failure, "run %lu has a scaled residual of %.3g, where a right result stays below %d",
                     driver->runs, outcome.residual, CHECK_THRESHOLD);
    print_row(driver, &row);
    if (row.failed) {
        world_complain(failure.text);
        driver->status = EXIT_FAILURE;
    }
    return true;
}

/* Runs `body` for each value of the option. */
static bool for_each(struct driver *driver, enum option_id id, bool (*body)(struct driver *))
{
    struct cursor cursor = options_first(&driver->options, id);
    do {
        driver->values[id] = cursor.value;
        if (!body(driver))
            return false;
    } while (options_next(&driver->options, id, &cursor));
    return true;
}

/* Counts through the operation's parameters like an odometer, the last column fastest. */
static bool sweep_parameters(struct driver *driver)
{
    const struct options *options = &driver->options;
    const struct operation *operation = operation_numbered(driver->values[OPERATION]);
    struct cursor cursors[OPTION_COUNT];
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        cursors[id] = options_first(options, id);
    bool cold = !options_has(options, NO_WARM_UP);
    for (enum option_id turned = LAST_PARAMETER; turned >= FIRST_PARAMETER; cold = false) {
        for (enum option_id id = FIRST_PARAMETER; id <= LAST_PARAMETER; id++)
            driver->values[id] = cursors[id].value;
        if (cold && !run_once(driver, RUN_WARM_UP))
            return false;
        for (int repeat = 0; repeat < cursors[REPEATS].value; repeat++)
            if (!run_once(driver, kind_of_run(options)))
                return false;
        for (turned = LAST_PARAMETER; turned >= FIRST_PARAMETER; turned--)
            if (operation_takes(operation, turned) && options_next(options, turned, &cursors[turned]))
                break;
    }
    return true;
}

static bool use_grid(struct driver *driver)
{
    int rows = driver->values[GRID_ROWS],
        result = starprof_grid_create(&driver->grid, rows, world.size / rows);
    bool going = result ? refuse(driver, result) : for_each(driver, OPERATION, sweep_parameters);
    starprof_grid_destroy(driver->grid);
    return going;
}

static bool has_its_gpus(struct driver *driver)
{
    int wanted = driver->values[GPUS], found = wanted ? world_gpus() : 0;
    if (found >= wanted)
        return true;
    struct sp_error error;
    sp_error_set(&error, "-g asks for %d GPU%s, and StarPU finds %d: see nvidia-smi and CUDA_VISIBLE_DEVICES",
                 wanted, wanted > 1 ? "s" : "", found);
    world_complain(error.text);
    driver->status = EXIT_USAGE;
    return false;
}

static bool use_gpus(struct driver *driver)
{
    if (world_start_starpu(driver->values[WORKERS], driver->values[GPUS]))
        return refuse(driver, STARPROF_KERNELS_NO_WORKER);
    /* Each count of workers gets a profile of its own. */
    bool profiles = options_has(&driver->options, PROFILE);
    if (profiles && driver->runs)
        starprof_reset();
    bool going = has_its_gpus(driver) && for_each(driver, GRID_ROWS, use_grid);
    if (going && profiles)
        world_print_profile();
    world_stop_starpu();
    return going;
}

static bool use_workers(struct driver *driver)
{
    return for_each(driver, GPUS, use_gpus);
}

/* starprof and StarPU read these when they start. */
static void set_variables(const struct options *options)
{
    setenv("STARPROF_AUTOSTART", "0", 1);
    static const struct sp_choice modes[] = {{"off", false}, {"stats", true}, {"trace", true}, {NULL, 0}};
    if (options_has(options, PROFILE) && !sp_choice_from_variable("STARPROF_MODE", modes, false, false))
        setenv("STARPROF_MODE", "stats", 1);
    if (options_has(options, TRACE))
        setenv("STARPU_FXT_TRACE", "1", 1);
}

int main(int argc, char **argv)
{
    struct driver driver = {0};
    struct sp_error error;
    world_enter(&argc, &argv);
    int status = options_parse(&driver.options, argc, argv, &error);
    if (!status && options_has(&driver.options, HELP)) {
        if (world.rank == 0)
            options_print_help(stdout);
    } else if (status || validate(&driver.options, &error)) {
        world_complain(error.text);
        driver.status = EXIT_USAGE;
    } else {
        set_variables(&driver.options);
        for_each(&driver, WORKERS, use_workers);
    }
    if (fflush(stdout) || ferror(stdout)) {
        world_complain("could not write the results to standard output");
        driver.status = EXIT_USAGE;
    }
    options_free(&driver.options);
    world_leave();
    return driver.status;
}

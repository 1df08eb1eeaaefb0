/*
 * CUPTI's records of a Cholesky on small tiles on an H100, through the ledger and into a report of the same
 * run. The recording is not part of the project, and without it this test is skipped. `-` prints the report.
 */
#include "core/model/totals.h"
#include "probe/cuda/ledger.h"
#include "tool/report/report.h"
#include "tool/run/load.h"
#include "unit.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#define RECORDING FIXTURES "/../../../shared/data/h100-small-tiles"

static struct sp_run run;
static struct sp_ledger ledger;
static bool prints;

/* A line of either table: the correlation, device, stream, start and end, and then the rest. */
static char *read_activity(FILE *table, struct sp_activity *activity)
{
    static char line[256];
    char *rest = fgets(line, sizeof line, table);
    if (!rest)
        return NULL;
    int64_t numbers[5];
    for (size_t i = 0; i < SP_LENGTH(numbers); i++, rest++)
        numbers[i] = strtoll(rest, &rest, 10);
    rest[strcspn(rest, "\n")] = '\0';
    *activity = (struct sp_activity){(uint32_t)numbers[0], numbers[3], numbers[4], .device = (int)numbers[1]};
    return rest;
}

static FILE *open_table(const char *path)
{
    char heading[256];
    FILE *table = fopen(path, "r");
    REQUIRE(table && fgets(heading, sizeof heading, table));
    return table;
}

static int by_start(const void *a, const void *b)
{
    return SP_COMPARE(((const struct sp_task *)a)->start, ((const struct sp_task *)b)->start);
}

/* The recording lacks the calls. Its one stream keeps the tasks' order, and cuBLAS's dtrsm is seven launches.
 */
static void add_kernels(void)
{
    FILE *table = open_table(RECORDING "/kernels.csv");
    struct sp_activity activity;
    sp_array_sort(&run.trace.tasks, by_start);
    SP_EACH (task, run.trace.tasks) {
        if (task->kind != SP_TASK_EXECUTED || run.profile.workers.items[task->worker].id != 0)
            continue;
        const char *kernel = run.profile.kernels.items[task->kernel].name;
        for (int launches = *kernel != 'd' ? 0 : strcmp(kernel, "dtrsm") ? 1 : 7; launches--;) {
            const char *name = read_activity(table, &activity);
            REQUIRE(name);
            activity.function = name;
            sp_ledger_add_call(&ledger, &(struct sp_cuda_call){activity.correlation, 0, task->kernel,
                                                               .instant = activity.start});
            sp_ledger_add(&ledger, &activity);
        }
    }
    CU_ASSERT(!read_activity(table, &activity));
    fclose(table);
}

static void add_copies(void)
{
    FILE *table = open_table(RECORDING "/copies.csv");
    struct sp_activity activity;
    for (char *rest; (rest = read_activity(table, &activity));) {
        activity.bytes = strtoull(rest, &rest, 10);
        bool to_device = rest[1] == '1';
        activity.source = to_device ? SP_HOST : 0;
        activity.device = to_device ? 0 : SP_HOST;
        sp_ledger_add(&ledger, &activity);
    }
    fclose(table);
}

static uint32_t same_index(struct sp_profile *profile, uint32_t kernel)
{
    (void)profile;
    return kernel;
}

static bool report_says(const char *words)
{
    char *text = NULL;
    size_t length;
    FILE *stream = open_memstream(&text, &length);
    struct sp_report report = {.profile = &run.profile, .sections = SP_SECTIONS_DEFAULT};
    REQUIRE(stream && !sp_report_print(stream, &report) && !fclose(stream));
    if (prints)
        puts(text);
    bool says = strstr(text, words);
    free(text);
    return says;
}

static void check_routes(const struct sp_profile *profile)
{
    double copying = 0;
    REQUIRE(profile->device_routes.count == 3 && profile->buses.count == 2);
    SP_EACH (route, profile->device_routes) {
        const struct sp_bus *bus = &profile->buses.items[route->source != SP_HOST];
        if (sp_route_is_of_copies(route)) {
            CU_ASSERT(route->count == bus->transfers && route->bytes == bus->bytes);
            copying += route->busy;
        } else {
            CU_ASSERT(route->count == 5526 && fabs(route->busy - 31.7e-3) < 0.05e-3);
        }
    }
    CU_ASSERT(fabs(copying - 26.5e-3) < 0.05e-3);
}

static void small_tiles_are_mostly_launch_overhead(void)
{
    struct sp_error error;
    REQUIRE(!sp_run_load(&run, RECORDING "/run-1", SP_TRACE_REQUIRED, &error));
    CU_ASSERT(report_says("--cuda-times"));
    sp_ledger_set_window(&ledger, 1, 0);
    add_kernels();
    add_copies();
    sp_ledger_describe(&ledger, &run.profile, 0, same_index);

    const struct sp_worker *gpu = sp_profile_find_worker(&run.profile, 0, 0);
    CU_ASSERT(fabs(gpu->device - 31.7e-3) < 0.05e-3 && fabs(gpu->launch - 241e-3) < 0.5e-3);
    check_routes(&run.profile);
    /* A launch that went to a neighbouring task would give some kernel another's function. */
    CU_ASSERT(run.profile.device_functions.count == 4);
    SP_EACH (function, run.profile.device_functions) {
        CU_ASSERT(!strcmp(function->kernel, "dsyrk") == !!strstr(function->name, "syherk"));
        CU_ASSERT(strcmp(function->kernel, "dgemm") != 0 ||
                  (function->launches == 4600 && strstr(function->name, "gemm")));
    }
    CU_ASSERT(report_says("ran on a device for 31.7 ms"));
    prints = false;
    CU_ASSERT(!report_says("--cuda-times"));
    sp_ledger_free(&ledger);
    sp_run_free(&run);
}

int main(int count, char **words)
{
    if (access(RECORDING, R_OK)) {
        puts("skipped: there is no " RECORDING);
        return 77;
    }
    prints = count > 1 && strcmp(words[1], "-") == 0;
    return unit_run(__FILE__,
                    (CU_TestInfo[]){UNIT(small_tiles_are_mostly_launch_overhead), CU_TEST_INFO_NULL});
}

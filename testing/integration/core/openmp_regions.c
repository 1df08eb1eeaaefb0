/* One pool of OpenMP threads serves teams under different regions, with no barrier between their steps. */
#include "support.h"

#include <starprof.h>
#include <starpu.h>

static struct starpu_codelet work = CODELET("work", empty_kernel);

static void team(const char *around)
{
    starprof_begin(around);
#pragma omp parallel num_threads(4)
    {
        for (int i = 0; i < 200; i++) {
            const char *name = i % 2 ? "odd" : "even";
            starprof_begin(name);
            spin(1e-5);
            starprof_end(name);
        }
        submit(&work, 1, 0);
    }
    starprof_end(around);
}

static void teams(void)
{
    start_starpu();
    starprof_begin("main");
    team("first");
    team("second");
    team("odd");
    starprof_end("main");
    stop_starpu();
}

SCENARIOS(SCENARIO(teams))

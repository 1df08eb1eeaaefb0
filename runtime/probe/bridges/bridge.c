#include "probe/bridges/bridge.h"

#include "core/base/choices.h"
#include "core/base/guard.h"
#include "probe/bridges/built.h"
#include "probe/bridges/tool.h"

#include <pthread.h>
#include <stdatomic.h>

enum {
    VTUNE,
    LIKWID,
    CALIPER,
    HPCTOOLKIT,
    GPROF,
    PERF,
    NVTX,
    BRIDGES
};

static const struct sp_choice choices[] = {{"vtune", 1 << VTUNE},
                                           {"likwid", 1 << LIKWID},
                                           {"caliper", 1 << CALIPER},
                                           {"hpctoolkit", 1 << HPCTOOLKIT},
                                           {"gprof", 1 << GPROF},
                                           {"perf", 1 << PERF},
                                           {"nvtx", 1 << NVTX},
                                           {"itt", 1 << VTUNE},
                                           {"none", 0},
                                           {NULL, 0}};

static const struct {
    const struct sp_bridge *bridge; /* NULL if it is not built */
    const char *options;            /* that build it */
} known[BRIDGES] = {
    [VTUNE] = {SP_BRIDGE_VTUNE, "-DSTARPROF_WITH_VTUNE=ON -DVTUNE_DIR=<the folder of Intel's ITT library>"},
    [LIKWID] = {SP_BRIDGE_LIKWID, "-DSTARPROF_WITH_LIKWID=ON"},
    [CALIPER] = {SP_BRIDGE_CALIPER, "-DSTARPROF_WITH_CALIPER=ON"},
    [HPCTOOLKIT] = {SP_BRIDGE_HPCTOOLKIT, "-DSTARPROF_WITH_HPCTOOLKIT=ON"},
    [GPROF] = {SP_BRIDGE_GPROF, "-DSTARPROF_WITH_GPROF=ON"},
    [PERF] = {SP_BRIDGE_PERF, "-DSTARPROF_WITH_PERF=ON"},
    [NVTX] = {SP_BRIDGE_NVTX, "-DSTARPROF_WITH_NVTX=ON -DNVTX_DIR=<the CUDA toolkit's folder>"},
};

static const struct sp_bridge *active[BRIDGES];
static atomic_uint active_count;

static unsigned chosen(void)
{
    return sp_choice_from_variable("STARPROF_BRIDGES", choices, true, 0);
}

bool sp_bridge_is_chosen(const struct sp_bridge *bridge)
{
    for (unsigned i = 0; i < BRIDGES; i++)
        if (known[i].bridge == bridge)
            return chosen() & 1U << i;
    return false;
}

bool sp_bridges_named(void)
{
    return chosen() != 0;
}

/* A forked child would switch its parent's perf, and write over its parent's LIKWID results. */
static void leave_to_parent(void)
{
    active_count = 0;
}

void sp_bridges_open(void)
{
    SP_GUARD_BLOCK;
    unsigned wanted = chosen(), count = 0;
    for (unsigned i = 0; i < BRIDGES; i++) {
        struct sp_error error;
        if (!(wanted & 1U << i))
            continue;
        if (!known[i].bridge)
            sp_warn_once("STARPROF_BRIDGES: this build has no %s bridge: configure starprof with %s",
                         choices[i].name, known[i].options);
        else if (known[i].bridge->open(&error))
            sp_warn_once("the %s bridge is off: %s", choices[i].name, error.text);
        else
            active[count++] = known[i].bridge;
    }
    active_count = count;
    if (count)
        pthread_atfork(NULL, NULL, leave_to_parent);
    sp_bridges_stop();
}

bool sp_bridges_are_open(void)
{
    return active_count > 0;
}

/* Tools start in one order and stop in the other, so that they nest. */
void sp_bridges_start(void)
{
    SP_GUARD_BLOCK;
    for (unsigned i = 0, count = active_count; i < count; i++)
        if (active[i]->start)
            active[i]->start();
}

void sp_bridges_stop(void)
{
    SP_GUARD_BLOCK;
    for (unsigned i = active_count; i--;)
        if (active[i]->stop)
            active[i]->stop();
}

void sp_bridges_close(void)
{
    SP_GUARD_BLOCK;
    for (unsigned i = atomic_exchange(&active_count, 0); i--;)
        if (active[i]->close)
            active[i]->close();
}

void sp_bridges_begin(int handle, const char *name)
{
    SP_GUARD_BLOCK;
    for (unsigned i = 0, count = active_count; i < count; i++)
        if (active[i]->begin)
            active[i]->begin(handle, name);
}

void sp_bridges_end(int handle, const char *name)
{
    SP_GUARD_BLOCK;
    for (unsigned i = active_count; i--;)
        if (active[i]->end)
            active[i]->end(handle, name);
}

void sp_bridges_begin_iteration(unsigned long number)
{
    SP_GUARD_BLOCK;
    for (unsigned i = 0, count = active_count; i < count; i++)
        if (active[i]->begin_iteration)
            active[i]->begin_iteration(number);
}

void sp_bridges_end_iteration(void)
{
    SP_GUARD_BLOCK;
    for (unsigned i = active_count; i--;)
        if (active[i]->end_iteration)
            active[i]->end_iteration();
}

/* Chameleon's tables, line for line. */
#include "config.h"
#include "core/base/guard.h"
#include "core/base/text.h"
#include "core/model/totals.h"
#include "probe/session/private.h"

#include <math.h>
#include <starprof.h>
#include <starprof/chameleon.h>
#include <starpu.h>
#include <string.h>

static const char precisions[] = "zcds";

/* Lines are gathered, and printed in one write, since ranks share stderr. */
struct display {
    FILE *out;
    char *text;
    size_t length;
    struct sp_guard guard;
    locale_t locale;
    struct sp_profile profile;
    struct sp_totals totals;
};

static void begin_display(struct display *display)
{
    *display = (struct display){.guard = sp_guard_enter()};
    display->locale = sp_locale_enter();
    display->out = open_memstream(&display->text, &display->length);
    if (!display->out)
        display->out = stderr;
}

static void measure(struct display *display)
{
    const struct sp_private *starprof = starprof_private(SP_VERSION);
    if (!starprof_enabled())
        sp_warn_once("there is no profile to display: run with STARPU_PROFILING=1");
    else if (starprof && (starprof->snapshot(&display->profile) ||
                          sp_totals_build(&display->totals, &display->profile, SP_ALL_RANKS)))
        sp_message("there is not enough memory for the report");
}

static void end_display(struct display *display)
{
    if (display->out != stderr && !fclose(display->out) && display->text)
        fputs(display->text, stderr);
    free(display->text);
    sp_totals_free(&display->totals);
    sp_profile_free(&display->profile);
    sp_locale_leave(display->locale);
    sp_guard_leave(&display->guard);
}

static void put_heading(FILE *out, const char *kernel)
{
    char *name = sp_text_escaped(kernel ? kernel : "", "\\");
    fprintf(out, "Performance for kernel %s\n", name ? name : "");
    free(name);
}

static void put_row(FILE *out, const char *worker, double mean, double deviation, long count)
{
    fprintf(out, "\t%s\t%.2f\t%.2f\t%ld\n", worker, mean, deviation, count);
}

void RUNTIME_profiling_display_info(const char *kernel, measure_t perf[STARPU_NMAXWORKERS])
{
    struct display display;
    begin_display(&display);
    bool has_heading = false;
    for (int worker = 0; perf && worker < STARPU_NMAXWORKERS; worker++) {
        const measure_t *sums = &perf[worker];
        if (sums->n <= 0)
            continue;
        if (!has_heading)
            put_heading(display.out, kernel);
        has_heading = true;
        char name[128];
        if (starpu_is_initialized() && (unsigned)worker < starpu_worker_get_count())
            starpu_worker_get_name(worker, name, sizeof name);
        else
            snprintf(name, sizeof name, "worker %d", worker);
        /* Rounding can take the variance of equal samples below 0. */
        double mean = sums->sum / (double)sums->n;
        put_row(display.out, name, mean, sqrt(fmax(sums->sum2 / (double)sums->n - mean * mean, 0)), sums->n);
    }
    end_display(&display);
}

static void display_efficiency(const char *before)
{
    struct display display;
    begin_display(&display);
    measure(&display);
    fprintf(display.out, "%sEfficiency\n", before);
    double longest = 0;
    SP_EACH (place, display.totals.workers) {
        const struct sp_worker *worker = *place;
        double executing = worker->time[SP_WORKER_EXECUTING];
        fprintf(display.out, "\t%s\ttotal %.2f s\texec %.2f s\toverhead %.2f%%\n", worker->name,
                worker->total, executing, worker->total > 0 ? 100 * (1 - executing / worker->total) : 0);
        longest = fmax(longest, worker->total);
    }
    fprintf(display.out, "Total execution time: %.2f us\n", 1e6 * longest);
    end_display(&display);
}

void RUNTIME_profiling_display_efficiency(void)
{
    display_efficiency("");
}

void RUNTIME_schedprofile_display(void)
{
    display_efficiency("\n");
    if (starpu_is_initialized())
        starpu_profiling_bus_helper_display_summary();
}

/* With the letter '\0', the kernels that begin with no precision's. */
static void put_kernels(struct display *display, char letter)
{
    SP_EACH (total, display->totals.kernels) {
        const char *precision = strchr(precisions, total->kernel->name[0]);
        if ((precision ? *precision : '\0') != letter)
            continue;
        put_heading(display->out, total->kernel->name);
        fputs("\tWorker  Gflop/s  delta  Nb\n", display->out);
        SP_EACH (part, total->parts) {
            const struct sp_worker *worker =
                sp_profile_find_worker(&display->profile, part->rank, part->worker);
            const struct sp_moments *gflops = &part->figures.gflops;
            put_row(display->out, worker ? worker->name : "", gflops->mean,
                    gflops->count ? sp_moments_deviation(gflops) : 0, (long)part->figures.time.count);
        }
    }
}

static void display_kernels(const char *letters, size_t count)
{
    struct display display;
    begin_display(&display);
    measure(&display);
    for (size_t i = 0; i < count; i++)
        put_kernels(&display, letters[i]);
    end_display(&display);
}

void RUNTIME_kernelprofile_display(void)
{
    display_kernels(precisions, sizeof precisions);
}

void RUNTIME_sdisplay_allprofile(void)
{
    display_kernels("s", 1);
}

void RUNTIME_ddisplay_allprofile(void)
{
    display_kernels("d", 1);
}

void RUNTIME_cdisplay_allprofile(void)
{
    display_kernels("c", 1);
}

void RUNTIME_zdisplay_allprofile(void)
{
    display_kernels("z", 1);
}

/* The HTML report of a million tasks: its size, the time to write it, and its speed in headless Chromium. */
#include "bench.h"
#include "synthetic.h"
#include "tool/report/html/html.h"

#include <math.h>

enum {
    FRAMES = 24 /* of timeFrames() in probes.js */
};

static void add_cholesky(struct synthetic *run)
{
    synthetic_begin(run, 1, 32);
    synthetic_cholesky(run, 181, MILLISECOND);
}

/* Every task is on the critical path, and most of the picture is idle. */
static void add_chain(struct synthetic *run)
{
    synthetic_begin(run, 1, 8);
    uint32_t last = SP_NONE;
    for (int i = 0; i < 1000000; i++)
        last = ADD_TASK(run, .time = 10 * MICROSECOND + i % 997, .neglect = 900, NEEDS(last));
}

/* As many tasks as stand alone, which makes about the largest page. */
static void add_unmerged(struct synthetic *run)
{
    synthetic_begin(run, 1, 32);
    synthetic_cholesky(run, 87, MILLISECOND);
}

static int write_page(struct synthetic *run)
{
    synthetic_end(run);
    FILE *page = fopen("page.html", "we");
    if (!page)
        return -errno;
    double begin = bench_now();
    int status = sp_analyse(&run->analysis, &run->profile, &run->trace);
    double analysed = bench_now();
    struct sp_report report = {
        .profile = &run->profile, .analysis = &run->analysis, .sections = SP_SECTIONS_OF_PAGE};
    if (!status)
        status = sp_report_html(page, &report, &run->trace);
    double written = bench_now();
    bench_figure("size of the page", (double)ftell(page) / 1e6, "MB", BENCH_AT_MOST, 10);
    bench_figure("writing it", written - analysed, "s", BENCH_NO_TARGET, 0);
    bench_figure("writing it / the analysis", (written - analysed) / (analysed - begin), "", BENCH_NO_TARGET,
                 0);
    return fclose(page) ? -errno : status;
}

static int browse(void)
{
    FILE *answer = popen("node '" BROWSER "' page.html 'timeFrames()'", "re");
    if (!answer)
        return -errno;
    char text[2048] = "", *next = text;
    bool answered = fgets(text, sizeof text, answer);
    if (pclose(answer) || !answered)
        return -EIO;
    double opened = strtod(next + 1, &next), selected = strtod(next + 1, &next), frames[FRAMES], slowest = 0;
    for (int i = 0; i < FRAMES; i++) {
        frames[i] = strtod(next + 1, &next);
        slowest = fmax(slowest, frames[i]);
    }
    bench_figure("opening it", opened / 1000, "s", BENCH_NO_TARGET, 0);
    bench_figure("selecting a kernel", selected, "ms", BENCH_NO_TARGET, 0);
    bench_figure("a step of zoom, median", bench_median(frames, FRAMES), "ms", BENCH_NO_TARGET, 0);
    bench_figure("a step of zoom, slowest", slowest, "ms", BENCH_AT_MOST, 100);
    return 0;
}

int main(void)
{
    static const struct {
        const char *name;
        void (*add)(struct synthetic *run);
    } cases[] = {{"Cholesky", add_cholesky}, {"one chain", add_chain}, {"Cholesky", add_unmerged}};
    bool has_browser = system("command -v chromium >/dev/null && command -v node >/dev/null") == 0;
    if (!has_browser)
        puts("  chromium or node is not installed: the page's speed is not measured");
    int status = 0;
    for (size_t i = 0; !status && i < SP_LENGTH(cases); i++) {
        struct synthetic run;
        cases[i].add(&run);
        printf("  %s, %zu tasks on %d workers\n", cases[i].name, run.trace.tasks.count, run.workers);
        status = write_page(&run);
        synthetic_free(&run);
        if (!status && has_browser)
            status = browse();
    }
    if (status)
        fputs("html_bench: the page could not be written or shown\n", stderr);
    return status != 0;
}

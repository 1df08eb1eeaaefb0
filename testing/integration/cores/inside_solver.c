/* Kernels that sleep, fault pages in or only compute, for one worker. Each prints what it knows it has done.
 */
#include "../core/support.h"

#include <starpu.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    MOST_PAGES = 512
};

static char *pages;
static size_t page_size;
static long faults;
static double napped;

static void touch(void **buffers, void *argument)
{
    (void)buffers;
    size_t count = (size_t)argument;
    for (size_t i = 0; i < count; i++)
        pages[i * page_size] = 1;
    CHECK(madvise(pages, count * page_size, MADV_DONTNEED) == 0);
    faults += (long)count;
}

static void doze(void **buffers, void *argument)
{
    (void)buffers;
    napped += argument ? nap(1e-6 * (double)(long)argument) : 0;
}

static struct starpu_codelet touching = CODELET("touch", touch);
static struct starpu_codelet dozing = CODELET("doze", doze);
static struct starpu_codelet plain = CODELET("plain", spinning_kernel);

/* The tasks run in the order of their submission, and the submitting thread is out of their way by then. */
static void begin(void)
{
    page_size = (size_t)sysconf(_SC_PAGESIZE);
    pages = mmap(NULL, MOST_PAGES * page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(pages != MAP_FAILED);
    madvise(pages, MOST_PAGES * page_size, MADV_NOHUGEPAGE);
    start_starpu();
    starpu_pause();
}

static void end(void)
{
    starpu_resume();
    stop_starpu();
    printf("{\"faults\": %ld, \"napped\": %.6f}\n", faults, napped);
}

static void long_tasks(void)
{
    begin();
    for (int i = 0; i < 150; i++) {
        submit(&touching, 1, MOST_PAGES);
        submit(&plain, 1, 1000);
        submit(&dozing, 1, 1000);
    }
    end();
}

static void short_tasks(void)
{
    begin();
    for (int i = 0; i < 4000; i++) {
        submit(&touching, 1, 8);
        submit(&plain, 1, 5);
        submit(&dozing, 1, 20);
    }
    end();
}

static void long_after_short(void)
{
    begin();
    for (int i = 0; i < 400; i++) {
        submit(&touching, 4, 8);
        submit(&plain, 1, 400);
    }
    end();
}

static void rare_sleeps(void)
{
    begin();
    for (int i = 0; i < 5; i++) {
        submit(&dozing, 2000, 0);
        submit(&dozing, 1, 20000);
        submit(&plain, 2000, 2);
    }
    end();
}

SCENARIOS(SCENARIO(long_tasks), SCENARIO(short_tasks), SCENARIO(long_after_short), SCENARIO(rare_sleeps))

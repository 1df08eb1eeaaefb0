/* A StarPU program that takes its steps from its arguments; see `steps`. It exits with 0 after the last. */
#include <fcntl.h>
#include <locale.h>
#include <starprof.h>
#include <starpu.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static void increment(void *buffers[], void *unused)
{
    (void)unused;
    usleep(200);
    ++*(int *)STARPU_VARIABLE_GET_PTR(buffers[0]); // NOLINT(performance-no-int-to-ptr)
}

static void rest(void *buffers[], void *unused)
{
    (void)buffers;
    (void)unused;
    usleep(200);
}

static void idle(void *buffers[], void *unused)
{
    (void)buffers;
    (void)unused;
}

static void check(int status)
{
    if (status)
        exit(99);
}

/* Two chains of `length` tasks, in a region of the kernel's name. */
static void run_chains(const char *name, int length)
{
    struct starpu_codelet codelet = {
        .cpu_funcs = {increment}, .nbuffers = 1, .modes = {STARPU_RW}, .name = name};
    int counters[2] = {0, 0};
    starpu_data_handle_t handles[2];
    starprof_begin(name);
    for (int chain = 0; chain < 2; chain++) {
        starpu_variable_data_register(&handles[chain], STARPU_MAIN_RAM, (uintptr_t)&counters[chain],
                                      sizeof(int));
        starprof_iteration_push((unsigned long)chain);
        for (int i = 0; i < length; i++)
            check(starpu_task_insert(&codelet, STARPU_RW, handles[chain], STARPU_FLOPS, 2e6, 0));
        starprof_iteration_pop();
    }
    starpu_task_wait_for_all();
    for (int chain = 0; chain < 2; chain++)
        starpu_data_unregister(handles[chain]);
    starprof_end_work(name, 0.5, "cells");
    printf("counted %d\n", counters[0] + counters[1]);
    fflush(stdout);
}

static void chains(const char *length)
{
    run_chains("increment", (int)strtol(length, NULL, 10));
}

static void named(const char *name)
{
    run_chains(name, 1);
}

/* One chain, held together by tags alone. */
static void tags(const char *length)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {rest}, .name = "tagged"};
    for (starpu_tag_t tag = strtoul(length, NULL, 10); tag > 0; tag--) {
        if (tag > 1)
            starpu_tag_declare_deps(tag, 1, tag - 1);
        check(starpu_task_insert(&codelet, STARPU_TAG, tag, 0));
    }
    starpu_task_wait_for_all();
}

static void leave(const char *status)
{
    exit((int)strtol(status, NULL, 10));
}

static void die(const char *number)
{
    /* The LLVM in PoCL has handlers for these, which survive a signal that no instruction caused. */
    signal(SIGSEGV, SIG_DFL);
    signal(SIGABRT, SIG_DFL);
    kill(getpid(), (int)strtol(number, NULL, 10));
    pause();
}

static void raise_in_kernel(void *buffers[], void *number)
{
    (void)buffers;
    die(number);
}

static void crash(const char *number)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {raise_in_kernel}, .name = "fatal"};
    check(starpu_task_insert(&codelet, STARPU_CL_ARGS_NFREE, number, strlen(number) + 1, STARPU_NAME,
                             "the last one", 0));
    starpu_task_wait_for_all();
}

static void fork_and_exit(const char *status)
{
    pid_t child = fork();
    if (child == 0)
        leave(status);
    check(waitpid(child, NULL, 0) != child);
}

/* Says its process id in the file, and waits for a signal, but not for ever. */
static void hang(const char *path)
{
    FILE *file = fopen(path, "w");
    check(!file || fprintf(file, "%d\n", getpid()) < 0 || fclose(file));
    sleep(60);
    check(1);
}

static void enter(const char *folder)
{
    check(chdir(folder));
}

/* As a daemon does that closes what it has inherited, and then opens files of its own. */
static void replace_descriptors(const char *path)
{
    int file = open(path, O_WRONLY | O_CREAT, 0666);
    check(file < 0);
    for (int other = STDERR_FILENO + 1; other < 200; other++)
        if (fcntl(other, F_GETFD) >= 0)
            check(dup2(file, other) < 0);
}

/* Tasks that do nothing, with few in flight. */
static void many(const char *count)
{
    static struct starpu_codelet codelet = {.cpu_funcs = {idle}, .name = "idle"};
    for (long left = strtol(count, NULL, 10); left > 0; left--) {
        check(starpu_task_insert(&codelet, 0));
        if (left % 4096 == 1)
            starpu_task_wait_for_all();
    }
}

static void say(const char *word)
{
    printf("%s %.1f\n", word, 0.5);
}

static const struct {
    const char *name;
    void (*take)(const char *value);
} steps[] = {{"chains", chains}, {"named", named}, {"tags", tags}, {"exit", leave},
             {"die", die},       {"crash", crash}, {"hang", hang}, {"fork", fork_and_exit},
             {"cd", enter},      {"say", say},     {"many", many}, {"replace", replace_descriptors}};

int main(int count, char **words)
{
    check(starpu_init(NULL));
    /* After the start, since StarPU reads its own calibration files in the program's locale. */
    setlocale(LC_ALL, "");
    for (int i = 1; i + 1 < count; i += 2) {
        size_t step = 0;
        while (strcmp(steps[step].name, words[i]) != 0)
            check(++step == sizeof steps / sizeof *steps);
        steps[step].take(words[i + 1]);
    }
    starpu_shutdown();
    return 0;
}

#include "tool/adapt/helper.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static _Noreturn void become_helper(const char *const *words, int output, bool shows_errors)
{
    /* These are meant for the measured program, or would make each shell read the site's modules. */
    static const char *const withheld[] = {"LD_PRELOAD", "LD_AUDIT", "LD_DEBUG", "BASH_ENV", "SHELLOPTS"};
    for (size_t i = 0; i < sizeof withheld / sizeof *withheld; i++)
        unsetenv(withheld[i]);
    /* If a standard stream is closed, the pipe has its number. */
    output = fcntl(output, F_DUPFD, STDERR_FILENO + 1);
    int nothing = fcntl(open("/dev/null", O_RDWR | O_CLOEXEC), F_DUPFD, STDERR_FILENO + 1);
    if (dup2(output, STDOUT_FILENO) >= 0 && dup2(nothing, STDIN_FILENO) >= 0 &&
        (shows_errors || dup2(nothing, STDERR_FILENO) >= 0))
        execvp(words[0], (char *const *)words);
    _exit(127);
}

char *sp_helper_output(const char *const *words, bool shows_errors)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return NULL;
    pid_t child = fork();
    if (child == 0)
        become_helper(words, ends[1], shows_errors);
    close(ends[1]);

    char *text = NULL;
    size_t capacity = 0;
    FILE *output = fdopen(ends[0], "r");
    ssize_t length = output ? getdelim(&text, &capacity, '\0', output) : -1;
    if (output)
        fclose(output);
    else
        close(ends[0]);
    while (child > 0 && waitpid(child, NULL, 0) < 0 && errno == EINTR)
        continue;
    if (length <= 0) {
        free(text);
        return NULL;
    }
    if (text[length - 1] == '\n')
        text[length - 1] = '\0';
    return text;
}

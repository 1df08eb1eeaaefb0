/* Preloaded: writes to a trace, after its header, wait until the file that GATE names exists, or for WAIT_MS.
 */
#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int is_trace(int descriptor)
{
    char link[64];
    char path[PATH_MAX] = "";
    snprintf(link, sizeof link, "/proc/self/fd/%d", descriptor);
    return readlink(link, path, sizeof path - 1) > 0 && strstr(path, ".trace") &&
           lseek(descriptor, 0, SEEK_CUR) > 0;
}

ssize_t write(int fd, const void *buf, size_t n)
{
    const char *gate = getenv("GATE");
    const char *wait = getenv("WAIT_MS");
    if (gate && wait && is_trace(fd) && access(gate, F_OK) != 0)
        for (int waited = 0; waited < atoi(wait) && access(gate, F_OK) != 0; waited++)
            usleep(1000);
    return ((ssize_t(*)(int, const void *, size_t))dlsym(RTLD_NEXT, "write"))(fd, buf, n);
}

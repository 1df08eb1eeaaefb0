#include "core/base/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* From 64 on Linux enlarges the process's table, which stops a process with threads for milliseconds. */
enum {
    FIRST_NUMBER = 56
};

int sp_descriptor_move_away(int descriptor)
{
    int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, FIRST_NUMBER);
    if (moved < 0) /* under a low `ulimit -n` */
        moved = fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    int result = moved < 0 ? -errno : moved;
    close(descriptor);
    return result;
}

bool sp_descriptor_is_of(int descriptor, const struct stat *file)
{
    struct stat now;
    return !fstat(descriptor, &now) && now.st_dev == file->st_dev && now.st_ino == file->st_ino;
}

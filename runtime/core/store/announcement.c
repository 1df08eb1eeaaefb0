#include "core/store/announcement.h"

#include "core/base/names.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static uint64_t own_numbering(void)
{
    char boot[64] = "";
    FILE *file = fopen("/proc/sys/kernel/random/boot_id", "re");
    uint64_t host = file && fgets(boot, sizeof boot, file) ? sp_names_hash(boot) : 0;
    if (file)
        fclose(file);
    struct stat space;
    return stat("/proc/self/ns/pid", &space) ? host : host ^ space.st_ino;
}

void sp_announce(const char *folder, int rank, const char *run, bool has_moved)
{
    const char *path = getenv(SP_ANNOUNCEMENTS_VARIABLE);
    int file = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (file < 0)
        return;
    struct sp_announcement *announcement = calloc(1, sizeof *announcement);
    if (announcement) {
        announcement->numbering = own_numbering();
        announcement->process = (uint32_t)getpid();
        announcement->rank = rank;
        announcement->has_moved = has_moved;
        snprintf(announcement->run, sizeof announcement->run, "%s", run);
        snprintf(announcement->folder, sizeof announcement->folder, "%s", folder);
        (void)!write(file, announcement, sizeof *announcement);
    }
    free(announcement);
    close(file);
}

bool sp_announcement_read(FILE *file, struct sp_announcement *announcement)
{
    size_t size = fread(announcement, 1, sizeof *announcement, file);
    if (size < sizeof *announcement) {
        /* The rest of it may be on its way. */
        clearerr(file);
        fseek(file, -(long)size, SEEK_CUR);
        return false;
    }
    announcement->run[sizeof announcement->run - 1] = announcement->folder[sizeof announcement->folder - 1] =
        '\0';
    announcement->is_local = announcement->numbering == own_numbering();
    return true;
}

#include "core/store/live.h"

#include "core/store/folder.h"
#include "core/store/profile_json.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const extensions[SP_LIVE_PARTS] = {"live", "head"};

/* Spaces cover what is left of a longer text, so that one write does all. */
static int overwrite(int file, char **text, size_t length)
{
    struct stat status;
    if (fstat(file, &status))
        return -errno;
    size_t size = (size_t)status.st_size > length ? (size_t)status.st_size : length;
    char *padded = realloc(*text, size);
    if (!padded)
        return -ENOMEM;
    *text = padded;
    memset(padded + length, ' ', size - length);
    return write(file, padded, size) == (ssize_t)size ? 0 : -EIO;
}

int sp_live_save(const char *folder, int rank, enum sp_live_part part, const struct sp_profile *profile)
{
    size_t length;
    char *text = sp_profile_to_text(profile, &length), *path = sp_folder_file(folder, rank, extensions[part]);
    int file = text && path ? open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666) : -1;
    int status = file < 0 ? -EIO : overwrite(file, &text, length);
    if (file >= 0)
        close(file);
    free(path);
    free(text);
    return status;
}

void sp_live_remove(const char *folder, int rank, enum sp_live_part part)
{
    char *path = sp_folder_file(folder, rank, extensions[part]);
    if (path)
        unlink(path);
    free(path);
}

/* Reads the part that goes with `stored`. Gives 0 or a negative errno. */
static int read_part(const char *folder, const struct sp_profile *stored, enum sp_live_part part,
                     struct sp_profile *live)
{
    int rank = stored->ranks.items->rank, status = -EINVAL;
    char *path = sp_folder_file(folder, rank, extensions[part]);
    for (int tries = 0; path && status == -EINVAL && tries < 3; tries++) {
        struct sp_error error;
        FILE *file = fopen(path, "re");
        sp_profile_free(live);
        status = file ? sp_profile_read(file, path, live, &error) : -ENOENT;
        if (file)
            fclose(file);
    }
    if (!status && (live->ranks.count != 1 || live->ranks.items->rank != rank || !live->run || !stored->run ||
                    strcmp(live->run, stored->run) != 0))
        status = -EXDEV;
    free(path);
    return path ? status : -ENOMEM;
}

int sp_live_update(const char *folder, struct sp_profile *profile)
{
    for (int part = 0; part < SP_LIVE_PARTS && !profile->ranks.items->complete; part++) {
        struct sp_profile live = {0};
        int status = read_part(folder, profile, (enum sp_live_part)part, &live);
        if (!status && part == SP_LIVE_WHOLE) {
            struct sp_profile older = *profile;
            *profile = live;
            live = older;
        } else if (!status) {
            profile->ranks.items->settings.count = profile->ranks.items->libraries.count = 0;
            profile->running.count = profile->arrivals.count = 0;
            profile->buses.count = profile->traffic.count = profile->threads.count = 0;
            status = sp_profile_merge(profile, &live);
        }
        sp_profile_free(&live);
        if (status == -ENOMEM)
            return status;
    }
    return 0;
}

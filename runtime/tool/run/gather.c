#include "tool/run/gather.h"

#include "core/base/text.h"
#include "core/store/folder.h"
#include "tool/run/load.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

/* Every part has a file such as `job`, and the first one's serves. */
static int link_file(const char *folder, const char *part, const char *name, struct sp_error *error)
{
    char *target = sp_text_format("%s/%s", part, name);
    char *link = sp_text_format("%s/%s", folder, name);
    int status = !target || !link ? -ENOMEM : symlink(target, link) ? -errno : 0;
    free(target);
    free(link);
    if (status == -EEXIST && strncmp(name, "rank-", strlen("rank-")) != 0)
        return 0;
    if (status == -EEXIST)
        return sp_fail(
            error, status,
            "%s is in %s and in a folder before it; give each part of one run once, or compare two "
            "runs with starprof diff",
            name, part);
    return status ? sp_fail(error, status, "cannot make a link in %s: %s", folder, strerror(-status)) : 0;
}

static int link_files(const char *folder, const char *part, struct sp_error *error)
{
    char *absolute = realpath(part, NULL);
    DIR *files = absolute ? opendir(absolute) : NULL;
    int status = files ? 0 : sp_fail(error, -EIO, "cannot open %s: %s", part, strerror(errno));
    for (const struct dirent *entry; files && !status && (entry = readdir(files));)
        if (*entry->d_name != '.')
            status = link_file(folder, absolute, entry->d_name, error);
    if (files)
        closedir(files);
    free(absolute);
    return status;
}

int sp_run_gather(const char *folder, char *const *paths, struct sp_error *error)
{
    int status = 0;
    for (char *const *path = paths; !status && *path; path++) {
        struct sp_run part;
        status = sp_run_find(&part, *path, error);
        if (!status)
            status = link_files(folder, part.folder, error);
        if (!status && strcmp(sp_folder_job(folder).key, sp_folder_job(part.folder).key) != 0)
            status = sp_fail(error, -EXDEV, "%s is of another job than %s; give the run-N folders of one job",
                             part.folder, *paths);
        sp_run_free(&part);
    }
    return status;
}

#include "tool/store/series.h"

#include "core/base/text.h"

#include <stdio.h>
#include <string.h>

static FILE *open_mark(const char *folder, const char *mode)
{
    char *path = sp_text_format("%s/series", folder);
    FILE *file = path ? fopen(path, mode) : NULL;
    int cause = errno;
    free(path);
    errno = cause;
    return file;
}

int sp_series_mark(const char *folder, const struct sp_job *series, bool failed)
{
    FILE *file = open_mark(folder, "we");
    if (!file)
        return -errno;
    fprintf(file, "%s%s\n", series->key, failed ? " failed" : "");
    return fclose(file) ? -errno : 0;
}

struct mark {
    struct sp_job series; /* empty for a run that stands alone */
    char outcome[8];
};

static struct mark read_mark(const char *folder)
{
    struct mark mark = {0};
    FILE *file = open_mark(folder, "re");
    if (file && fscanf(file, "%16s %7s", mark.series.key, mark.outcome) < 1)
        mark = (struct mark){0};
    if (file)
        fclose(file);
    return mark;
}

/* Adds the run if it has the key. With no series, only sets the key to the run's. */
static int visit(sp_series *series, const char *directory, int number, struct sp_job *key)
{
    char *folder = sp_folder_of_run(directory, number);
    if (!folder)
        return -ENOMEM;
    struct mark mark = read_mark(folder);
    if (!series)
        *key = mark.series;
    bool belongs = series && strcmp(mark.series.key, key->key) == 0;
    struct sp_series_member *member = belongs ? sp_array_push(series) : NULL;
    if (member)
        *member = (struct sp_series_member){folder, strcmp(mark.outcome, "failed") == 0, mark.series};
    else
        free(folder);
    return belongs && !member ? -ENOMEM : 0;
}

int sp_series_find(sp_series *series, const char *directory)
{
    sp_numbers runs = {0};
    struct sp_job key = {0};
    int status = sp_folder_list_runs(directory, &runs) == -ENOMEM ? -ENOMEM : 0;
    if (!status && runs.count)
        status = visit(NULL, directory, runs.items[runs.count - 1], &key);
    for (size_t i = 0; !status && *key.key && i < runs.count; i++)
        status = visit(series, directory, runs.items[i], &key);
    sp_array_free(&runs);
    return status;
}

void sp_series_free(sp_series *series)
{
    SP_EACH (member, *series)
        free(member->folder);
    sp_array_free(series);
}

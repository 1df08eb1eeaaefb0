#include "tool/cli/trials/models.h"

#include "core/base/text.h"
#include "core/store/folder.h"
#include "tool/cli/process.h"

#include <string.h>
#include <unistd.h>

/* StarPU cuts a model's path at 256 bytes, of which its own folders, the kernel and the host need the rest.
 */
#define LONGEST_PATH 170

/* A file that the copy has already is replaced. */
static int copy_from(const char *source, char *copy, struct sp_error *error)
{
    char *content = sp_text_format("%s/.", source);
    if (!content)
        return -ENOMEM;
    const char *words[] = {"cp", "-RLf", "--no-preserve=mode", "--", content, copy, NULL};
    int status = *source && access(content, F_OK) == 0 ? sp_process_run((char *const *)words, NULL, NULL) : 0;
    free(content);
    return status && !sp_process_stop_request()
               ? sp_fail(error, -EIO, "cannot copy StarPU's performance models from %s to %s", source, copy)
               : 0;
}

/* In StarPU's order. */
static const char *home_of_starpu(void)
{
    static const char *const variables[] = {"XDG_CACHE_HOME", "STARPU_HOME", "HOME", "TMPDIR", "TEMP", "TMP"};
    for (size_t i = 0; i < SP_LENGTH(variables); i++)
        if (getenv(variables[i]))
            return getenv(variables[i]);
    return "/tmp";
}

/*
 * StarPU 1.4 looks in several folders, and writes a model back where it found it. So the copy needs the
 * models of them all. The folder that it looks in first is copied last.
 */
static int copy_own(char *copy, struct sp_error *error)
{
    const char *further = getenv("STARPU_PERF_MODEL_PATH");
    char *list = sp_text_format(":%s", further ? further : "");
    char *home = sp_text_format("%s/.starpu/sampling", home_of_starpu());
    int status = list && home ? 0 : -ENOMEM;
    for (size_t end = list ? strlen(list) : 0; !status && end--;) {
        if (list[end] == ':' || list[end] == ',') {
            status = copy_from(list + end + 1, copy, error);
            list[end] = '\0';
        }
    }
    status = status ? status : copy_from(home, copy, error);
    const char *first = getenv(SP_MODELS_VARIABLE);
    if (!status && first)
        status = copy_from(first, copy, error);
    free(home);
    free(list);
    return status;
}

int sp_models_copy(char **copy, const char *folder, const char *source, struct sp_error *error)
{
    char *path = sp_text_format("%s/models", folder);
    int status = path ? sp_folder_create(path) : -ENOMEM;
    *copy = status ? NULL : realpath(path, NULL);
    if (!status && !*copy)
        status = -errno;
    free(path);
    if (!*copy)
        return sp_fail(error, status, "cannot make %s/models: %s", folder, strerror(-status));
    if (strlen(*copy) > LONGEST_PATH)
        return sp_fail(error, -ENAMETOOLONG,
                       "StarPU cannot keep its models in a path as long as %s; give -o a shorter one", *copy);
    sp_error_set(error, "there is not enough memory");
    return source ? copy_from(source, *copy, error) : copy_own(*copy, error);
}

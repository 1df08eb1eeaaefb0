#include "core/model/devices.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

/* Launching a kernel and noticing its end take the host tens of microseconds. */
#define SHORT_DEVICE_TASK 200e-6

/* In an import that knows workers only by their memory, no device's worker is looked for from this id on. */
#define MOST_DEVICE_WORKERS 256

#define DIGITS "0123456789"

enum sp_runs_on sp_kind_bit(const char *kind)
{
    return strcmp(kind, "CPU") == 0          ? SP_RUNS_ON_CPU
           : strcmp(kind, "CUDA") == 0       ? SP_RUNS_ON_CUDA
           : strcasecmp(kind, "OpenCL") == 0 ? SP_RUNS_ON_OPENCL
           : strcmp(kind, "HIP") == 0        ? SP_RUNS_ON_HIP
                                             : SP_RUNS_ON_OTHER;
}

/* An import of tasks.rec alone knows workers only by their memory, and node 0 is the host's. */
const char *sp_worker_kind(const struct sp_worker *worker)
{
    return worker->kind && strcmp(worker->kind, "memory node 0") != 0 ? worker->kind : "CPU";
}

bool sp_has_several_kinds(const struct sp_profile *profile)
{
    SP_EACH (worker, profile->workers)
        if (strcmp(sp_worker_kind(worker), sp_worker_kind(profile->workers.items)) != 0)
            return true;
    return false;
}

/* The dot of "CUDA 0.1", which FxT writes as an underscore, or NULL. */
static const char *before_stream(const char *name)
{
    if (!name || (strncmp(name, "CUDA ", strlen("CUDA ")) != 0 && strncmp(name, "HIP ", strlen("HIP ")) != 0))
        return NULL;
    const char *device = strchr(name, ' ') + 1, *mark = device + strspn(device, DIGITS);
    size_t digits = *mark == '.' || *mark == '_' ? strspn(mark + 1, DIGITS) : 0;
    return digits && digits <= 4 ? mark : NULL;
}

int sp_stream_in_name(const char *name)
{
    const char *mark = before_stream(name);
    return mark ? (int)strtol(mark + 1, NULL, 10) : 0;
}

bool sp_is_known_by_memory(const struct sp_worker *worker)
{
    return worker->id < MOST_DEVICE_WORKERS &&
           strncmp(sp_worker_kind(worker), "memory node ", strlen("memory node ")) == 0;
}

/* Devices have their numbers before any core has, so later workers in another memory are a NUMA node's cores.
 */
static const struct sp_worker *first_in_memory(const struct sp_profile *profile,
                                               const struct sp_worker *worker)
{
    const struct sp_worker *first = worker;
    for (int id = worker->id; id-- > 0;) {
        const struct sp_worker *other = sp_profile_find_worker(profile, worker->rank, id);
        if (other && !sp_worker_is_device(other))
            return worker;
        first = other && strcmp(sp_worker_kind(other), sp_worker_kind(worker)) == 0 ? other : first;
    }
    return first;
}

/* StarPU numbers the streams of a device one after the other. */
const struct sp_worker *sp_first_stream(const struct sp_profile *profile, const struct sp_worker *worker)
{
    if (sp_is_known_by_memory(worker))
        return first_in_memory(profile, worker);
    int stream = sp_stream_in_name(worker->name);
    const struct sp_worker *first =
        stream ? sp_profile_find_worker(profile, worker->rank, worker->id - stream) : NULL;
    bool is_first = first && before_stream(first->name) && !sp_stream_in_name(first->name) &&
                    strcmp(sp_worker_kind(first), sp_worker_kind(worker)) == 0 &&
                    strcmp(sp_device_name(first).text, sp_device_name(worker).text) == 0;
    return is_first ? first : worker;
}

bool sp_shares_device(const struct sp_profile *profile, const struct sp_worker *worker)
{
    if (!sp_is_known_by_memory(worker) && (!before_stream(worker->name) || worker->id == INT32_MAX))
        return false;
    /* Such an import lacks the streams that ran no task. */
    const struct sp_worker *next = sp_profile_find_worker(profile, worker->rank, worker->id + 1);
    for (int id = worker->id + 1; !next && sp_is_known_by_memory(worker) && id < MOST_DEVICE_WORKERS; id++)
        next = sp_profile_find_worker(profile, worker->rank, id);
    return sp_first_stream(profile, worker) != worker || (next && sp_first_stream(profile, next) == worker);
}

/* A name that does not fit is replaced, since cutting it could split a character. */
static struct sp_short_name name_up_to(const struct sp_worker *worker, const char *end)
{
    struct sp_short_name name;
    size_t length = !worker->name ? 0 : end ? (size_t)(end - worker->name) : strlen(worker->name);
    if (length && length < sizeof name.text)
        snprintf(name.text, sizeof name.text, "%.*s", (int)length, worker->name);
    else
        snprintf(name.text, sizeof name.text, "worker %d", worker->id);
    return name;
}

static const char *before_model(const struct sp_worker *worker)
{
    return worker->name && sp_worker_is_device(worker) ? strstr(worker->name, " (") : NULL;
}

struct sp_short_name sp_device_name(const struct sp_worker *worker)
{
    const char *mark = before_stream(worker->name);
    return name_up_to(worker, mark ? mark : before_model(worker));
}

struct sp_short_name sp_worker_name(const struct sp_profile *profile, const struct sp_worker *worker)
{
    if (!sp_shares_device(profile, worker))
        return sp_device_name(worker);
    struct sp_short_name name = name_up_to(worker, before_model(worker));
    char *underscore = strchr(name.text, '_');
    if (underscore)
        *underscore = '.';
    return name;
}

/* A worker that is known only by its memory may be a core of another NUMA node. */
static bool is_timed_by_host(const struct sp_worker *worker)
{
    return worker && isnan(worker->device) &&
           sp_kind_bit(sp_worker_kind(worker)) & (SP_RUNS_ON_CUDA | SP_RUNS_ON_OPENCL | SP_RUNS_ON_HIP);
}

struct sp_timing_doubt sp_doubt_device_times(const struct sp_profile *profile)
{
    struct sp_timing_doubt doubt = {""};
    struct sp_moments brief = {0};
    uint64_t all = 0;
    bool has_cuda = false;
    SP_EACH (kernel, profile->kernels)
        SP_EACH (part, kernel->parts) {
            const struct sp_worker *worker = sp_profile_find_worker(profile, part->rank, part->worker);
            if (!is_timed_by_host(worker))
                continue;
            all += part->figures.time.count;
            has_cuda |= sp_kind_bit(sp_worker_kind(worker)) == SP_RUNS_ON_CUDA;
            if (part->figures.time.mean < SHORT_DEVICE_TASK)
                sp_moments_merge(&brief, &part->figures.time);
        }
    if (brief.count > all / 2)
        snprintf(doubt.text, sizeof doubt.text,
                 "The GPU's tasks are too short for the host's times to be trusted: %s of them take %s on "
                 "average, which includes launching each and noticing its end. The device may be far less "
                 "busy than it looks%s.",
                 sp_shown(SP_UNIT_SHARE, (double)brief.count / (double)all).text,
                 sp_shown(SP_UNIT_SECONDS, brief.mean).text,
                 has_cuda && !profile->device_routes.count ? "; starprof run --cuda-times reads its own clock"
                                                           : "");
    return doubt;
}

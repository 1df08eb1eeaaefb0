#include "model/device_times.h"

#include "model/profile.h"

#include <string.h>

void sp_profile_add_device_function(struct sp_profile *profile, const struct sp_device_function *function)
{
    struct sp_device_function *row = sp_array_push(&profile->device_functions);
    profile->failed |= !row;
    if (!row)
        return;
    *row = *function;
    row->kernel = sp_profile_text(profile, function->kernel);
    row->name = sp_profile_text(profile, function->name);
}

void sp_profile_add_device_route(struct sp_profile *profile, const struct sp_device_route *route)
{
    struct sp_device_route *row = sp_array_push(&profile->device_routes);
    profile->failed |= !row;
    if (row)
        *row = *route;
}

static int compare_kernels(const char *a, const char *b)
{
    return a && b ? strcmp(a, b) : SP_COMPARE(!a, !b);
}

static int by_name(const void *first, const void *second)
{
    const struct sp_device_function *a = first, *b = second;
    int order = compare_kernels(a->kernel, b->kernel);
    return order ? order : strcmp(a->name, b->name);
}

static int by_time(const void *first, const void *second)
{
    const struct sp_device_function *a = first, *b = second;
    int order = compare_kernels(a->kernel, b->kernel);
    order = order ? order : SP_COMPARE(b->time, a->time);
    return order ? order : strcmp(a->name, b->name);
}

int sp_device_functions_sum(sp_device_functions *sums, const struct sp_profile *profile)
{
    *sums = (sp_device_functions){0};
    if (!profile->device_functions.count)
        return 0;
    if (sp_array_extend(sums, profile->device_functions.count) || !sums->items)
        return -ENOMEM;
    memcpy(sums->items, profile->device_functions.items, sums->count * sizeof *sums->items);
    sp_array_sort(sums, by_name);
    struct sp_device_function *last = sums->items;
    for (const struct sp_device_function *row = last + 1; row < sums->items + sums->count; row++) {
        if (by_name(last, row)) {
            *++last = *row;
        } else {
            last->launches += row->launches;
            last->time += row->time;
        }
    }
    sums->count = (size_t)(last - sums->items) + 1;
    sp_array_sort(sums, by_time);
    return 0;
}

const struct sp_device_function *sp_device_functions_of(const sp_device_functions *sums, const char *kernel,
                                                        size_t *count)
{
    size_t first = 0;
    for (size_t end = sums->count; first < end;) {
        size_t middle = (first + end) / 2;
        if (compare_kernels(sums->items[middle].kernel, kernel) < 0)
            first = middle + 1;
        else
            end = middle;
    }
    *count = 0;
    while (first + *count < sums->count && !compare_kernels(sums->items[first + *count].kernel, kernel))
        ++*count;
    return *count ? sums->items + first : NULL;
}

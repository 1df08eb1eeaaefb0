/* Stands in for LIKWID, Caliper, hpcrun and VTune's collector: appends each call to the file "calls". */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if __has_include(<likwid.h>)
#include <likwid.h>
#endif
#if __has_include(<caliper/cali.h>)
#include <caliper/cali.h>
#endif
#if __has_include(<hpctoolkit.h>)
#include <hpctoolkit.h>
#endif

static int record(const char *call, const char *argument)
{
    FILE *file = fopen("calls", "a");
    if (!file)
        abort();
    fprintf(file, "%s(%s)\n", call, argument);
    fclose(file);
    errno = ERANGE; /* as any tool may */
    return 0;
}

#define RECORD_PLAIN(name)                                                                                   \
    void name(void)                                                                                          \
    {                                                                                                        \
        record(#name, "");                                                                                   \
    }

RECORD_PLAIN(likwid_markerInit)
RECORD_PLAIN(likwid_markerClose)
RECORD_PLAIN(cali_init)
RECORD_PLAIN(hpctoolkit_sampling_start)
RECORD_PLAIN(hpctoolkit_sampling_stop)

int likwid_markerStartRegion(const char *regionTag)
{
    return record(__func__, regionTag);
}

int likwid_markerStopRegion(const char *regionTag)
{
    return record(__func__, regionTag);
}

void cali_begin_region(const char *name)
{
    record(__func__, name);
}

void cali_end_region(const char *name)
{
    record(__func__, name);
}

#if __has_include(<ittnotify.h>)
#define INTEL_NO_MACRO_BODY /* declares the collector's side */
#include <ittnotify.h>

RECORD_PLAIN(__itt_pause)
RECORD_PLAIN(__itt_resume)

const char *__itt_api_version(void)
{
    return "recording";
}

__itt_domain *__itt_domain_create(const char *name)
{
    static __itt_domain domain = {.flags = 1};
    domain.nameA = name;
    return &domain;
}

__itt_string_handle *__itt_string_handle_create(const char *name)
{
    static __itt_string_handle strings[16];
    static size_t count;
    record(__func__, name);
    strings[count].strA = name;
    return &strings[count++];
}

void __itt_task_begin(const __itt_domain *domain, __itt_id taskid, __itt_id parentid,
                      __itt_string_handle *name)
{
    (void)domain;
    (void)taskid;
    (void)parentid;
    record(__func__, name->strA);
}

void __itt_task_end(const __itt_domain *domain)
{
    record(__func__, domain->nameA);
}
#endif

/* Stands in for Nsight behind NVTX's real headers: appends each range's beginning and end to the file
 * "calls". */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Ranges are numbered from 0, which NVTX does not forbid. */
static nvtxRangeId_t ranges;

static int record(const char *call, nvtxDomainHandle_t domain, const nvtxEventAttributes_t *range)
{
    FILE *file = fopen("calls", "a");
    if (!file || (range && (range->version != NVTX_VERSION || range->size != sizeof *range)))
        abort();
    bool is_registered = range && range->messageType == NVTX_MESSAGE_TYPE_REGISTERED;
    fprintf(file, "%s(%s%s@%s)\n", call, is_registered ? "&" : "",
            !range          ? ""
            : is_registered ? (const char *)range->message.registered
                            : range->message.ascii,
            (const char *)domain);
    fclose(file);
    errno = ERANGE; /* as any tool may */
    return 0;
}

/* A handle is its text, which must be copied. */
static nvtxStringHandle_t register_string(nvtxDomainHandle_t domain, const char *text)
{
    static char texts[16][64];
    static size_t count;
    (void)domain;
    if (count == sizeof texts / sizeof *texts)
        abort();
    snprintf(texts[count], sizeof *texts, "%s", text);
    return (nvtxStringHandle_t)texts[count++];
}

static nvtxDomainHandle_t create_domain(const char *name)
{
    return (nvtxDomainHandle_t)register_string(NULL, name);
}

static nvtxRangeId_t start(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *range)
{
    record("start", domain, range);
    return ranges++;
}

static void end(nvtxDomainHandle_t domain, nvtxRangeId_t range)
{
    record(range + 1 == ranges ? "end" : "end_of_another", domain, NULL);
}

static int push(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *range)
{
    return record("push", domain, range);
}

static int pop(nvtxDomainHandle_t domain)
{
    return record("pop", domain, NULL);
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    unsigned size;
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size))
        return 0;
    *table[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)create_domain;
    *table[NVTX_CBID_CORE2_DomainRegisterStringA] = (NvtxFunctionPointer)register_string;
    *table[NVTX_CBID_CORE2_DomainRangeStartEx] = (NvtxFunctionPointer)start;
    *table[NVTX_CBID_CORE2_DomainRangeEnd] = (NvtxFunctionPointer)end;
    *table[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
    return 1;
}

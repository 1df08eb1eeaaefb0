#include "tool/store/cache.h"

#include "core/base/names.h"
#include "core/base/text.h"

#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zstd.h>

#define LARGEST_CACHE (UINT64_C(1) << 31)

void sp_bytes_put(struct sp_bytes *bytes, const void *from, size_t size)
{
    bytes->failed |= sp_array_reserve(&bytes->all, bytes->all.count + size) != 0;
    if (bytes->failed || !size)
        return;
    memcpy(bytes->all.items + bytes->all.count, from, size);
    bytes->all.count += size;
}

void sp_bytes_take(struct sp_bytes *bytes, void *into, size_t size)
{
    bytes->failed |= size > bytes->all.count - bytes->taken;
    if (!size)
        return;
    if (bytes->failed) {
        memset(into, 0, size);
        return;
    }
    memcpy(into, bytes->all.items + bytes->taken, size);
    bytes->taken += size;
}

size_t sp_bytes_take_count(struct sp_bytes *bytes, size_t item_size)
{
    size_t count;
    sp_bytes_take(bytes, &count, sizeof count);
    bytes->failed |= count > (bytes->all.count - bytes->taken) / item_size;
    return bytes->failed ? 0 : count;
}

void sp_bytes_put_text(struct sp_bytes *bytes, const char *text)
{
    size_t size = text ? strlen(text) + 1 : 0;
    sp_bytes_put(bytes, &size, sizeof size);
    sp_bytes_put(bytes, text, size);
}

const char *sp_bytes_take_text(struct sp_bytes *bytes)
{
    size_t size = sp_bytes_take_count(bytes, 1);
    const char *text = size ? bytes->all.items + bytes->taken : NULL;
    bytes->taken += size;
    bytes->failed |= text && text[size - 1];
    return bytes->failed ? NULL : text;
}

uint64_t sp_cache_stamp(const char *source, uint64_t more)
{
    struct stat file = {0};
    struct stat build = {0};
    stat(source, &file);
    stat("/proc/self/exe", &build);
    char text[160];
    snprintf(text, sizeof text, "%lld %lld.%ld %lld %lld %llu", (long long)file.st_size,
             (long long)file.st_mtim.tv_sec, file.st_mtim.tv_nsec, (long long)build.st_size,
             (long long)build.st_mtim.tv_sec, (unsigned long long)more);
    return sp_names_hash(text);
}

/* The file is one frame of zstd, with its checksum. The stamp is the last of its bytes. */
static void unpack(struct sp_bytes *bytes, const char *packed, size_t size, uint64_t stamp)
{
    unsigned long long wanted = ZSTD_getFrameContentSize(packed, size);
    if (wanted < sizeof stamp || wanted > LARGEST_CACHE || sp_array_reserve(&bytes->all, wanted) ||
        ZSTD_decompress(bytes->all.items, wanted, packed, size) != wanted ||
        memcmp(bytes->all.items + wanted - sizeof stamp, &stamp, sizeof stamp) != 0)
        sp_array_free(&bytes->all);
    else
        bytes->all.count = wanted - sizeof stamp;
}

bool sp_cache_read(struct sp_bytes *bytes, const char *path, uint64_t stamp)
{
    *bytes = (struct sp_bytes){0};
    struct stat found;
    if (stat(path, &found) || !S_ISREG(found.st_mode) || (uint64_t)found.st_size > LARGEST_CACHE)
        return false;
    FILE *file = fopen(path, "rbe");
    char *packed = file ? malloc((size_t)found.st_size + 1) : NULL;
    if (packed)
        unpack(bytes, packed, fread(packed, 1, (size_t)found.st_size, file), stamp);
    if (file)
        fclose(file);
    free(packed);
    return bytes->all.count;
}

static void replace(const char *path, const char *content, size_t size)
{
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    char *draft = sp_text_format("%s.%s.%d", path, host, (int)getpid());
    FILE *file = draft ? fopen(draft, "wbxe") : NULL;
    if (file) {
        bool is_whole = fwrite(content, 1, size, file) == size;
        if (fclose(file) || !is_whole || rename(draft, path))
            unlink(draft);
    }
    free(draft);
}

void sp_cache_write(struct sp_bytes *bytes, const char *path, uint64_t stamp)
{
    sp_bytes_put(bytes, &stamp, sizeof stamp);
    if (bytes->failed)
        return;
    size_t size = ZSTD_compressBound(bytes->all.count);
    char *packed = malloc(size);
    ZSTD_CCtx *compressor = ZSTD_createCCtx();
    if (packed && compressor) {
        ZSTD_CCtx_setParameter(compressor, ZSTD_c_checksumFlag, 1);
        size = ZSTD_compress2(compressor, packed, size, bytes->all.items, bytes->all.count);
        if (!ZSTD_isError(size))
            replace(path, packed, size);
    }
    bytes->all.count -= sizeof stamp;
    ZSTD_freeCCtx(compressor);
    free(packed);
}

#include "tool/model/sites.h"

#include <stdio.h>
#include <string.h>

size_t sp_site_length(const char *site, unsigned frames)
{
    const char *end = site;
    while (frames--)
        if (!(end = strstr(end + (end > site), SP_SITE_FROM)))
            return strlen(site);
    return (size_t)(end - site);
}

bool sp_sites_share(const char *one, const char *other, unsigned frames)
{
    size_t length = sp_site_length(one, frames);
    return length == sp_site_length(other, frames) && memcmp(one, other, length) == 0;
}

/* A cut must not split a character. */
static void copy(char *out, size_t size, const char *text, size_t length)
{
    if (length >= size)
        for (length = size - 1; length && (text[length] & 0xc0) == 0x80;)
            length--;
    *(char *)mempcpy(out, text, length) = 0;
}

struct sp_site_frame sp_site_first(const char *site)
{
    size_t length = sp_site_length(site, 1);
    struct sp_site_frame frame = {.callers = site[length] ? site + length + strlen(SP_SITE_FROM) : NULL};
    const char *at = memmem(site, length, SP_SITE_AT, strlen(SP_SITE_AT)), *source = site;
    /* A folder's name may have that word too. */
    const char *slash = at ? memchr(site, '/', (size_t)(at - site)) : NULL;
    if (at && (!slash || memmem(site, (size_t)(at - site), "operator/", strlen("operator/")))) {
        copy(frame.function, sizeof frame.function, site, (size_t)(at - site));
        source = at + strlen(SP_SITE_AT);
    }
    copy(frame.source, sizeof frame.source, source, length - (size_t)(source - site));
    return frame;
}

struct sp_brief_site sp_site_brief(const char *site, unsigned frames)
{
    struct sp_brief_site brief = {""};
    for (size_t used = 0; site && frames; frames--, used = strlen(brief.text)) {
        struct sp_site_frame frame = sp_site_first(site);
        char text[2 * sizeof brief.text];
        snprintf(text, sizeof text, *frame.function ? "%s%s (%s)" : "%s%s%s", used ? SP_SITE_FROM : "",
                 sp_brief_name(frame.function).text, basename(frame.source));
        copy(brief.text + used, sizeof brief.text - used, text, strlen(text));
        site = frame.callers;
    }
    return brief;
}

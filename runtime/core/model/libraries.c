#include "core/model/libraries.h"

#include "core/base/array.h"
#include "core/base/text.h"

#include <stdio.h>

struct sp_library_detail sp_library_detail(const struct sp_library *library)
{
    char threads[24] = "";
    if (library->threads > 0)
        snprintf(threads, sizeof threads, "%d thread%s", library->threads, library->threads > 1 ? "s" : "");
    const char *parts[] = {library->version, library->core_type, threads};

    struct sp_library_detail detail = {""};
    size_t used = 0;
    for (size_t i = 0; i < SP_LENGTH(parts); i++) {
        char part[sizeof detail.text / 4];
        sp_text_escape(part, sizeof part, parts[i] ? parts[i] : "", "");
        if (*part)
            used += (size_t)snprintf(detail.text + used, sizeof detail.text - used, "%s%s", used ? ", " : "",
                                     part);
    }
    return detail;
}

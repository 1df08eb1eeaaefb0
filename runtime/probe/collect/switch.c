#include "probe/collect/switch.h"

#include "core/base/message.h"

struct sp_switch sp_switch;

int sp_refuse_null_name(const char *of_what)
{
    sp_warn_once("a name for %s is NULL; the call is ignored", of_what);
    return -EINVAL;
}

#include "tool/model/tuning.h"

#include <math.h>

const char *const sp_ending_names[SP_ENDINGS] = {"interrupted", "finished", "budget", "failed"};

struct sp_tuning sp_tuning_unknown(void)
{
#define UNKNOWN(member, key) .member = NAN,
    return (struct sp_tuning){SP_TUNING_FIGURES(UNKNOWN)};
#undef UNKNOWN
}

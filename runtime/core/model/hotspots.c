#include "core/model/hotspots.h"

void sp_hotspots_free(struct sp_hotspots *hotspots)
{
    SP_EACH (tally, hotspots->kernels)
        sp_array_free(&tally->functions);
    for (int owner = 0; owner < SP_OWNERS; owner++)
        sp_array_free(&hotspots->owners[owner].functions);
    SP_EACH (part, hotspots->program)
        sp_array_free(&part->tally.functions);
    sp_array_free(&hotspots->kernels);
    sp_array_free(&hotspots->program);
    sp_array_free(&hotspots->lines);
    sp_array_free(&hotspots->waits);
    *hotspots = (struct sp_hotspots){0};
}

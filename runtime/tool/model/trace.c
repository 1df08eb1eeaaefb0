#include "tool/model/trace.h"

void sp_trace_free(struct sp_trace *trace)
{
    sp_array_free(&trace->part.numbers);
    sp_array_free(&trace->part.cut.bystanders);
    sp_array_free(&trace->part.stage_ends);
    sp_array_free(&trace->tasks);
    sp_array_free(&trace->edges);
    sp_array_free(&trace->accesses);
    sp_array_free(&trace->tags);
    sp_array_free(&trace->threads);
    sp_array_free(&trace->waits);
    sp_array_free(&trace->awaited);
    sp_array_free(&trace->spans);
    sp_array_free(&trace->deliveries);
    sp_array_free(&trace->windows);
    sp_array_free(&trace->names);
    sp_array_free(&trace->teams);
    sp_array_free(&trace->members);
    sp_array_free(&trace->roles);
    sp_array_free(&trace->off_core);
    sp_movement_free(&trace->movement);
    sp_samples_free(&trace->samples);
    sp_array_free(&trace->system_threads);
    sp_array_free(&trace->clocks);
    *trace = (struct sp_trace){0};
}

bool sp_trace_waits_for_contexts(const struct sp_trace *trace)
{
    SP_EACH (wait, trace->waits)
        if (wait->kind == SP_WAIT_CONTEXT)
            return true;
    return false;
}

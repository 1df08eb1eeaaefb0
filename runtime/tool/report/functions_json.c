/* The keys of the JSON report that say where in the code the time went. */
#include "tool/model/sites.h"
#include "tool/model/tallies.h"
#include "tool/report/json.h"

#include <math.h>

static json_t *functions_of(const struct sp_tally *tally)
{
    json_t *list = json_array();
    SP_EACH (hotspot, tally->functions)
        list = sp_json_append(
            list, SP_JSON_OBJECT(
                      {"name", json_string(hotspot->function.name)},
                      {"library", sp_json_text(hotspot->function.library)},
                      {"share", sp_json_real(hotspot->time / tally->amounts[SP_COUNTER_TIME])},
                      {"samples", sp_json_count(hotspot->samples)}, {"time_s", sp_json_real(hotspot->time)},
                      {"source", sp_json_text(hotspot->source)}, {"caller", sp_json_text(hotspot->caller)},
                      {"unoptimised", hotspot->function.is_unoptimised ? json_true() : json_null()}));
    return list;
}

/* Takes over both, and gives the first with the second's keys. NULL without memory. */
static json_t *joined(json_t *object, json_t *more)
{
    if (json_object_update_new(object, more) == 0)
        return object;
    json_decref(object);
    return NULL;
}

/* The tally is NULL in a run that was not sampled. */
static json_t *with_functions(json_t *object, const struct sp_tally *tally)
{
    return joined(
        object,
        SP_JSON_OBJECT({"samples", tally ? sp_json_count(tally->samples[SP_COUNTER_TIME]) : json_null()},
                       {"too_few_samples", tally ? json_boolean(!sp_tally_is_enough(tally)) : json_null()},
                       {"sampled_s", sp_json_real(tally ? tally->amounts[SP_COUNTER_TIME] : NAN)},
                       {"functions", tally ? functions_of(tally) : json_null()}));
}

static json_t *count_of(const struct sp_hotspots *hotspots, const struct sp_tally *tally,
                        enum sp_counter counter)
{
    double amount = tally ? sp_tally_amount(hotspots, tally, counter) : NAN;
    return amount < 0x1p63 ? json_integer((json_int_t)amount) : json_null();
}

static json_t *with_counters(json_t *object, const struct sp_hotspots *hotspots, const struct sp_tally *tally)
{
    return joined(
        with_functions(object, tally),
        SP_JSON_OBJECT({"page_faults", count_of(hotspots, tally, SP_COUNTER_PAGE_FAULTS)},
                       {"context_switches", count_of(hotspots, tally, SP_COUNTER_SWITCHES)},
                       {"instructions_per_cycle",
                        sp_json_real(tally ? sp_tally_instructions_per_cycle(hotspots, tally) : NAN)},
                       {"cache_misses", count_of(hotspots, tally, SP_COUNTER_CACHE_MISSES)}));
}

static json_t *frame_of(const struct sp_site_frame *frame)
{
    return SP_JSON_OBJECT({"source", json_string(frame->source)},
                          {"function", sp_json_text(*frame->function ? frame->function : NULL)});
}

static json_t *site_of(const char *site, unsigned frames, uint64_t count, double time)
{
    struct sp_site_frame first = sp_site_first(site), frame = first;
    json_t *callers = json_array();
    for (unsigned depth = 1; depth < frames && frame.callers; depth++) {
        frame = sp_site_first(frame.callers);
        callers = sp_json_append(callers, frame_of(&frame));
    }
    return joined(frame_of(&first), SP_JSON_OBJECT({"count", sp_json_count(count)},
                                                   {"time_s", sp_json_real(time)}, {"callers", callers}));
}

json_t *sp_json_with_hotspots(json_t *object, const struct sp_profile *profile,
                              const struct sp_kernel *kernel)
{
    size_t count, index = (size_t)(kernel - profile->kernels.items);
    const struct sp_submitting_line *lines = sp_kernel_lines(&profile->hotspots, index, &count);
    json_t *list = json_array();
    for (size_t i = 0; i < count; i++)
        list = sp_json_append(list, site_of(lines[i].site, lines[i].frames, lines[i].tasks, lines[i].time));
    const struct sp_tally *tally = sp_kernel_tally(&profile->hotspots, index);
    json_t *more = SP_JSON_OBJECT({"submitted_at", list},
                                  {"sleeps_in", sp_json_text(tally ? tally->sleeping_call.name : NULL)});
    more = with_counters(more, &profile->hotspots, tally);
    /* The workers' own count of page faults is the better one. */
    if (json_is_number(json_object_get(object, "page_faults")))
        json_object_del(more, "page_faults");
    return joined(object, more);
}

json_t *sp_json_waiting_lines(const struct sp_profile *profile)
{
    json_t *list = json_array();
    SP_EACH (line, profile->hotspots.waits)
        list = sp_json_append(list, site_of(line->site, SP_WAIT_FRAMES, line->calls, line->time));
    return list;
}

json_t *sp_json_sampling(const struct sp_profile *profile)
{
    const struct sp_hotspots *hotspots = &profile->hotspots;
    if (!hotspots->counters)
        return json_null();
    json_t *owners = json_array(), *program = json_array();
    for (int owner = 0; owner < SP_OWNERS; owner++)
        owners =
            sp_json_append(owners, with_counters(SP_JSON_OBJECT({"name", json_string(sp_owner_names[owner])}),
                                                 hotspots, &hotspots->owners[owner]));
    SP_EACH (part, hotspots->program)
        program = sp_json_append(
            program,
            with_functions(
                SP_JSON_OBJECT(
                    {"period", json_string(sp_period_label(part->period, hotspots->stage_count).text)},
                    {"region", sp_json_region_path(profile, part->region)}),
                &part->tally));
    return SP_JSON_OBJECT({"lost", sp_json_count(hotspots->lost)}, {"owners", owners}, {"program", program});
}

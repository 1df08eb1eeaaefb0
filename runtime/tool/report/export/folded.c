/* Folded stacks: a line for each stack, with its frames joined by semicolons, and its number of samples. */
#include "core/base/text.h"
#include "core/model/totals.h"
#include "tool/report/export/export.h"

#include <math.h>
#include <string.h>

struct line {
    const struct sp_sample *sample; /* the first of them */
    double time;
};

/* A task's region says where it was submitted, and is no part of its thread's stack. */
static uint32_t label_of(const struct sp_sample *sample)
{
    return sample->kernel != SP_NONE ? sample->kernel : sample->region;
}

static int compare_lines(const void *a, const void *b)
{
    const struct sp_sample *left = ((const struct line *)a)->sample,
                           *right = ((const struct line *)b)->sample;
    int order = SP_COMPARE(sp_map_pair(left->period, left->owner), sp_map_pair(right->period, right->owner));
    return order ? order
                 : SP_COMPARE(sp_map_pair(label_of(left), left->stack),
                              sp_map_pair(label_of(right), right->stack));
}

static bool put_frame(FILE *stream, const char *name)
{
    char *text = sp_text_escaped(name, ";");
    if (text)
        fprintf(stream, ";%s", text);
    free(text);
    return text;
}

static int put_line(FILE *stream, const struct sp_profile *profile, const struct sp_samples *samples,
                    const struct sp_sample *sample, double count)
{
    const char *regions[SP_MAX_REGION_DEPTH];
    uint32_t functions[SP_MAX_STACK_DEPTH];
    bool written = true;
    fputs(sp_period_label(sample->period, samples->stage_count).text, stream);
    if (sample->owner != SP_OWNER_KERNEL)
        fprintf(stream, ";(%s)", sp_owner_names[sample->owner]);
    if (sample->kernel != SP_NONE)
        written &= put_frame(stream, profile->kernels.items[sample->kernel].name);
    for (size_t i = 0,
                depth = sample->kernel == SP_NONE ? sp_region_path(profile, sample->region, regions) : 0;
         i < depth; i++)
        written &= put_frame(stream, regions[i]);
    for (size_t i = 0, depth = sp_stack_functions(samples, sample->stack, functions); i < depth; i++)
        written &= put_frame(stream, samples->functions.items[functions[i]].name);
    fprintf(stream, " %.0f\n", count);
    return written ? 0 : -ENOMEM;
}

int sp_export_folded(FILE *stream, const struct sp_profile *profile, const struct sp_trace *trace)
{
    SP_ARRAY(struct line) lines = {0};
    if (sp_array_reserve(&lines, trace->samples.list.count))
        return -ENOMEM;
    /* The samples that a long run keeps late stand for several. */
    double least = INFINITY;
    SP_EACH (sample, trace->samples.list) {
        if (sample->counter != SP_COUNTER_TIME)
            continue;
        lines.items[lines.count++] = (struct line){sample, sample->weight};
        least = fmin(least, sample->weight);
    }
    sp_array_sort(&lines, compare_lines);
    int status = 0;
    for (size_t i = 0; !status && i < lines.count && !ferror(stream); i++) {
        if (i + 1 < lines.count && !compare_lines(&lines.items[i], &lines.items[i + 1]))
            lines.items[i + 1].time += lines.items[i].time;
        else
            status = put_line(stream, profile, &trace->samples, lines.items[i].sample,
                              lines.items[i].time / least);
    }
    sp_array_free(&lines);
    return status ? status : sp_export_flush(stream);
}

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

/* Of all pieces so far. */
struct stacks {
    struct sp_names texts;
    SP_ARRAY(double) times; /* by text */
    double least;           /* of the samples' weights: those that a long run keeps late stand for several */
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

static bool put_stack(FILE *stream, const struct sp_profile *profile, const struct sp_samples *samples,
                      const struct sp_sample *sample)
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
    return written && !ferror(stream);
}

static int add_line(struct stacks *stacks, const struct sp_piece *piece, const struct line *line)
{
    char *text = NULL;
    size_t length;
    FILE *memory = open_memstream(&text, &length);
    if (!memory)
        return -ENOMEM;
    bool written = put_stack(memory, piece->profile, &piece->trace->samples, line->sample);
    uint32_t number = !fclose(memory) && written ? sp_names_intern(&stacks->texts, text) : SP_NONE;
    free(text);
    if (number == SP_NONE || sp_array_extend(&stacks->times, (size_t)number + 1))
        return -ENOMEM;
    stacks->times.items[number] += line->time;
    return 0;
}

static int fold_piece(FILE *stream, void *context, const struct sp_piece *piece)
{
    struct stacks *stacks = context;
    SP_ARRAY(struct line) lines = {0};
    if (sp_array_reserve(&lines, piece->trace->samples.list.count))
        return -ENOMEM;
    SP_EACH (sample, piece->trace->samples.list) {
        if (sample->counter != SP_COUNTER_TIME)
            continue;
        lines.items[lines.count++] = (struct line){sample, sample->weight};
        stacks->least = fmin(stacks->least, sample->weight);
    }
    sp_array_sort(&lines, compare_lines);
    int status = 0;
    for (size_t i = 0; !status && i < lines.count; i++) {
        if (i + 1 < lines.count && !compare_lines(&lines.items[i], &lines.items[i + 1]))
            lines.items[i + 1].time += lines.items[i].time;
        else
            status = add_line(stacks, piece, &lines.items[i]);
    }
    sp_array_free(&lines);
    for (size_t i = 0; !status && piece->is_last && i < stacks->times.count && !ferror(stream); i++)
        fprintf(stream, "%s %.0f\n", stacks->texts.texts.items[i], stacks->times.items[i] / stacks->least);
    return status;
}

int sp_export_folded(FILE *stream, const struct sp_run *run, struct sp_error *error)
{
    struct stacks stacks = {.least = INFINITY};
    int status = sp_run_write(
        stream, run,
        &(struct sp_piece_writer){.write = fold_piece, .context = &stacks, .needs_samples = true}, error);
    if (!status && !stacks.times.count && sp_run_is_large(run))
        status = sp_fail(error, -ENODATA,
                         "no usable sample of %s fell in this time; see the notes of starprof report",
                         run->folder);
    sp_names_free(&stacks.texts);
    sp_array_free(&stacks.times);
    return status;
}

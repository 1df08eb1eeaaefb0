/* The sentences that open and close a report. */
#include "core/base/text.h"
#include "core/report/sections.h"

#include "core/account/ending.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum {
    LISTED_FXT_FILES = 8
};

#define NEARLY_ALL 0.99

static const char *plural(uint64_t count)
{
    return count == 1 ? "" : "s";
}

static void describe_job(char *text, size_t size, const struct sp_rank *rank)
{
    if (!rank->batch_system || !rank->job)
        return;
    int used = snprintf(text, size, "%.16s job %.64s", rank->batch_system, rank->job);
    if (rank->array_index)
        snprintf(text + used, size - (size_t)used, ", index %.32s of %s%.64s", rank->array_index,
                 rank->array_job ? "array " : "its array", rank->array_job ? rank->array_job : "");
}

static void describe_run(struct sp_tables *tables, const struct sp_section_input *input)
{
    const struct sp_rank *first = input->profile->ranks.count ? input->profile->ranks.items : NULL;
    if (first && first->command)
        sp_tables_remark(tables, "%.300s%s", first->command, strlen(first->command) > 300 ? " ..." : "");
    if (first && first->starpu_version && first->scheduler)
        sp_tables_remark(tables, "StarPU %s, scheduler %s", first->starpu_version, first->scheduler);
    char job[256] = "";
    if (first)
        describe_job(job, sizeof job, first);
    size_t ranks = input->profile->ranks.count;
    const char *between = *job ? " in " : "";
    if (first && ranks == 1 && input->several_ranks)
        sp_tables_remark(tables, "Rank %d of %d%s%s", first->rank, input->profile->world_size, between, job);
    else if (input->several_ranks)
        sp_tables_remark(tables, "%zu of %d ranks%s%s", ranks, input->profile->world_size, between, job);
    else if (*job)
        sp_tables_remark(tables, "%s", job);
}

/* StarPU's own figure is of the buffers that it allocated in main memory, whether or not they were touched.
 */
static void say_peak_memory(struct sp_tables *tables, const struct sp_section_input *input)
{
    const struct sp_rank *largest = NULL;
    SP_EACH (rank, input->profile->ranks)
        if (rank->peak_resident > (largest ? largest->peak_resident : 0))
            largest = rank;
    if (!largest)
        return;
    char where[64] = "";
    if (input->profile->ranks.count > 1)
        snprintf(where, sizeof where, " on rank %d, which has the most", largest->rank);
    char allocated[80] = "";
    uint32_t node = sp_profile_find_memory_node(input->profile, largest->rank, 0);
    if (node != SP_NONE && input->profile->memory_nodes.items[node].peak > 0)
        snprintf(allocated, sizeof allocated, "; StarPU allocated up to %s",
                 sp_shown(SP_UNIT_BYTES, (double)input->profile->memory_nodes.items[node].peak).text);
    sp_tables_remark(tables, "Peak memory %s in RAM%s%s",
                     sp_shown(SP_UNIT_BYTES, largest->peak_resident).text, where, allocated);
}

/* The run's rate, and what it covers unless that is nearly all of the work. */
static void describe_rate(char *text, size_t size, const struct sp_totals *totals)
{
    if (!(sp_ratio(totals->tasks.flops, totals->wall) > 0))
        return;
    int used = snprintf(text, size, "; %s GFlop/s over the wall time",
                        sp_shown(SP_UNIT_NUMBER, totals->tasks.flops / 1e9 / totals->wall).text);
    double covered = sp_ratio(totals->tasks.flops_time, sp_moments_sum(&totals->tasks.time));
    size_t kernels = 0;
    SP_EACH (total, totals->kernels)
        kernels += total->figures.flops > 0;
    if (covered < NEARLY_ALL)
        snprintf(text + used, size - (size_t)used,
                 ", counting only the tasks with known flops: %s of the busy time, in %zu of %zu kernel%s",
                 sp_shown(SP_UNIT_SHARE, covered).text, kernels, totals->kernels.count,
                 plural(totals->kernels.count));
}

static void say_missed_messages(struct sp_tables *tables, const struct sp_profile *profile)
{
    double missed = 0;
    bool misses_all = false;
    SP_EACH (rank, profile->ranks) {
        missed += fmax(0, (double)rank->missed_messages);
        misses_all |= rank->misses_all_messages;
    }
    if (misses_all)
        sp_tables_remark(tables,
                         "Messages between ranks are not measured: starprof does not know this StarPU-MPI.");
    else if (missed > 0)
        sp_tables_remark(tables,
                         "Messages that are missing from this report: %.0f. Their destination is not known, "
                         "or memory ran out.",
                         missed);
}

void sp_section_summary(struct sp_tables *tables, const struct sp_section_input *input)
{
    const struct sp_totals *totals = input->totals;
    sp_tables_begin(tables, "summary", "starprof report", NULL, 0);
    sp_remark_on_endings(tables, input);
    describe_run(tables, input);
    sp_remark_on_running(tables, input);
    if (totals->missed_tasks > 0)
        sp_tables_remark(tables,
                         "Warning: starprof missed %" PRId64
                         " of the tasks that StarPU ran. The figures below leave %s out.",
                         totals->missed_tasks, totals->missed_tasks == 1 ? "it" : "them");

    uint64_t tasks = sp_kernel_count(&totals->tasks);
    struct sp_shown wall = sp_shown(SP_UNIT_SECONDS, totals->wall);
    if (tasks) {
        char rate[256] = "";
        describe_rate(rate, sizeof rate, totals);
        sp_tables_remark(tables, "Wall time %s; %" PRIu64 " task%s kept %zu worker%s busy for %s%s",
                         wall.text, tasks, plural(tasks), totals->workers.count,
                         plural(totals->workers.count),
                         sp_shown(SP_UNIT_SECONDS, sp_moments_sum(&totals->tasks.time)).text, rate);
    } else if (sp_has_unmeasured_tasks(input->profile)) {
        sp_tables_remark(tables, "Wall time %s; tasks could not be measured: see the notes.", wall.text);
    } else if (totals->waiting_tasks >= 0) {
        sp_tables_remark(tables, "Wall time %s; no task had ended.", wall.text);
    } else if (!totals->complete) {
        sp_tables_remark(tables, "No task was saved.");
    } else if (totals->wall == 0) {
        sp_tables_remark(tables,
                         "Nothing was measured, as no window was open: call starprof_start(), or unset "
                         "STARPROF_AUTOSTART.");
    } else if (totals->workers.count || !(totals->timers[SP_REGION].count + totals->timers[SP_PHASE].count)) {
        sp_tables_remark(tables, "Wall time %s; no task ended inside a measuring window.", wall.text);
    } else {
        sp_tables_remark(tables, "Wall time %s", wall.text);
    }

    say_peak_memory(tables, input);
    say_missed_messages(tables, input->profile);
    SP_EACH (rank, input->profile->ranks)
        if (!rank->complete) {
            sp_tables_remark(tables,
                             sp_first_dead_rank(input->profile)
                                 ? "This profile is incomplete."
                                 : "This profile is incomplete: the run did not end, or a file is damaged.");
            break;
        }
}

void sp_section_notes(struct sp_tables *tables, const struct sp_section_input *input)
{
    sp_tables_begin(tables, "notes", "Notes", NULL, 0);
    SP_EACH (note, input->profile->notes)
        sp_tables_remark(tables, "%s", *note);
}

void sp_section_more(struct sp_tables *tables, const struct sp_section_input *input)
{
    if (!input->totals->kernels.count && !input->totals->timers[SP_REGION].count)
        return;
    sp_tables_begin(tables, "more", NULL, NULL, 0);
    sp_tables_remark(tables,
                     "For every table, set STARPROF_REPORT=all, or use starprof report --sections all.");
}

static void put_word(FILE *out, const char *before, const char *text)
{
    char *word = sp_text_shell_word(text);
    fprintf(out, "%s%s", before, word ? word : "...");
    free(word);
}

/* Many ranks' files are named by a pattern: FxT's names end in the rank. */
static void put_fxt_files(FILE *out, const struct sp_profile *profile, const struct sp_rank *first)
{
    if (profile->ranks.count <= LISTED_FXT_FILES) {
        SP_EACH (rank, profile->ranks)
            if (rank->fxt_trace)
                put_word(out, " -i ", rank->fxt_trace);
        return;
    }
    const char *rank_suffix = strrchr(first->fxt_trace, '_');
    char *stem = strndup(first->fxt_trace, rank_suffix ? (size_t)(rank_suffix - first->fxt_trace) : SIZE_MAX);
    put_word(out, " -i ", stem ? stem : "");
    fprintf(out, "_{0..%d}", profile->world_size - 1);
    free(stem);
}

void sp_section_fxt(struct sp_tables *tables, const struct sp_section_input *input)
{
    const struct sp_rank *first = NULL;
    SP_EACH (rank, input->profile->ranks)
        if (!first && rank->fxt_trace)
            first = rank;
    if (!first)
        return;
    sp_tables_begin(tables, "fxt", "FxT trace", NULL, 0);
    sp_tables_remark(tables, "%s%s", first->fxt_trace,
                     input->profile->ranks.count > 1 ? ", and one for each other rank" : "");
    sp_tables_remark(tables, "Once StarPU has shut down, this converts it and opens it:");

    char *command = NULL;
    size_t length;
    FILE *out = open_memstream(&command, &length);
    if (out) {
        put_word(out, "", first->fxt_tool ? first->fxt_tool : "starpu_fxt_tool");
        put_fxt_files(out, input->profile, first);
        fputs(" && vite paje.trace", out);
        fclose(out);
    }
    sp_tables_command(tables, command);
    free(command);
}

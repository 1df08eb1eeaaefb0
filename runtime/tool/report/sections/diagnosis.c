#include "tool/report/sections/diagnosis.h"

#include "core/base/clock.h"
#include "core/report/verdict.h"

#include <math.h>

double sp_known_time(const struct sp_analysis *analysis, const struct sp_split *split, int cause)
{
    bool known = cause == SP_COMMUNICATION ? !analysis->lacks_messages
                 : cause == SP_RUNTIME     ? analysis->details_known
                 : cause == SP_TRANSFERS   ? analysis->fetches_known
                                           : true;
    return known ? split->time[cause] : NAN;
}

static void add_findings(struct sp_tables *tables, const struct sp_report *report)
{
    sp_findings_table(tables, &report->analysis->findings, report->every_row);
    SP_EACH (caveat, report->analysis->caveats)
        sp_tables_remark(tables, "Note: %s", *caveat);
    sp_findings_command(tables, &report->analysis->findings, report->profile);
}

/* A trace that was cut short does not know where its window ends. */
static double share_of_wall(const struct sp_report *report, double time)
{
    const struct sp_analysis *analysis = report->analysis;
    SP_EACH (rank, report->profile->ranks)
        if (!rank->complete)
            return NAN;
    return sp_ratio(time, sp_seconds(analysis->schedule.axis.windows));
}

/* A row for time in which no task was in flight. */
static void add_pause(struct sp_tables *tables, const struct sp_report *report, const char *label,
                      double start, double end, double time)
{
    double measured = sp_seconds(report->analysis->schedule.axis.windows);
    if (report->every_row ? !(time > 0) : !(time > measured / 200))
        return;
    sp_cell_text(tables, label);
    sp_cell_number(tables, start);
    sp_cell_number(tables, end);
    sp_cell_number(tables, time);
    sp_cell_number(tables, share_of_wall(report, time));
    sp_cell_count(tables, 0);
    sp_row_end(tables);
}

static void add_stage(struct sp_tables *tables, const struct sp_report *report, size_t place)
{
    const struct sp_stage *stage = &report->analysis->stages.items[place];
    const struct sp_analysis *part = sp_stage_analysis(report->analysis, place);
    sp_cell_format(tables, "%u", stage->number);
    sp_cell_number(tables, sp_seconds(stage->start));
    sp_cell_number(tables, sp_seconds(stage->end));
    sp_cell_number(tables, part->makespan);
    sp_cell_number(tables, share_of_wall(report, part->makespan));
    sp_cell_count(tables, stage->tasks);
    sp_cell_number(tables, part->critical_path);
    sp_cell_number(tables, part->area_bound);
    sp_cell_text(tables, part->findings.count ? sp_finding_name(part->findings.items->kind) : NULL);
    sp_cell_text(tables, report->profile->kernels.items[SP_HEAVIEST_KERNEL(part, time)].name);
}

static bool is_in_headline(const struct sp_analysis *analysis, const struct sp_finding *finding)
{
    SP_EACH (named, analysis->findings)
        if (named->kind == finding->kind && named->stage == finding->stage)
            return true;
    return false;
}

static void add_stages(struct sp_tables *tables, const struct sp_report *report)
{
    static const struct sp_column columns[] = {{"stage", "stage", SP_UNIT_TEXT},
                                               {"from", "start_s", SP_UNIT_SECONDS},
                                               {"to", "end_s", SP_UNIT_SECONDS},
                                               {"time", "time_s", SP_UNIT_SECONDS},
                                               {"of wall", "share", SP_UNIT_SHARE},
                                               {"tasks", "tasks", SP_UNIT_COUNT},
                                               {"path", "critical_path_s", SP_UNIT_SECONDS},
                                               {"area", "area_bound_s", SP_UNIT_SECONDS},
                                               {"finding", "finding", SP_UNIT_TEXT},
                                               {"main kernel", "kernel", SP_UNIT_TEXT}};
    const struct sp_analysis *analysis = report->analysis;
    const struct sp_stage *stages = analysis->stages.items;
    size_t count = analysis->stages.count;
    sp_tables_begin(tables, "stages", "Stages", columns, SP_LENGTH(columns));
    add_pause(tables, report, "before", sp_seconds(analysis->schedule.axis.first_window),
              sp_seconds(stages[0].start), analysis->before);
    for (size_t i = 0; i < count; i++) {
        if (i)
            add_pause(tables, report, "between", sp_seconds(stages[i - 1].end), sp_seconds(stages[i].start),
                      analysis->gaps[i]);
        add_stage(tables, report, i);
    }
    add_pause(tables, report, "after", sp_seconds(stages[count - 1].end),
              sp_seconds(analysis->schedule.axis.last_window), analysis->after);
    for (size_t i = 0; count > 1 && i < count; i++)
        SP_EACH (finding, sp_stage_analysis(analysis, i)->findings)
            if (finding->kind != SP_FINDING_HEALTHY && !is_in_headline(analysis, finding))
                sp_tables_remark(tables, "In stage %u: %s", stages[i].number, finding->sentence);
    if (count > 1)
        sp_tables_remark(tables, "For one stage alone, add --stage N to starprof report, export or predict.");
}

static void add_submission(struct sp_tables *tables, const struct sp_analysis *analysis)
{
    static const struct sp_column columns[] = {{"stage", "stage", SP_UNIT_TEXT},
                                               {NULL, "cost_s", SP_UNIT_SECONDS},
                                               {"tasks in flight", "in_flight", SP_UNIT_NUMBER},
                                               {"at most", "most_in_flight", SP_UNIT_COUNT},
                                               {"waits", "waits", SP_UNIT_COUNT},
                                               {"to submit a task", "usual_cost_s", SP_UNIT_SECONDS},
                                               {"pauses in all", "paused_s", SP_UNIT_SECONDS}};
    sp_tables_begin(tables, "submission", "Submission", columns, SP_LENGTH(columns));
    for (size_t i = 0; i < analysis->stages.count; i++) {
        const struct sp_submission *submission = &sp_stage_analysis(analysis, i)->submission;
        size_t waits = 0;
        for (size_t kind = 0; kind < SP_LENGTH(submission->waits); kind++)
            waits += submission->waits[kind];
        sp_cell_format(tables, "%u", analysis->stages.items[i].number);
        sp_cell_number(tables, submission->cost);
        sp_cell_number(tables, submission->in_flight);
        sp_cell_index(tables, submission->most_in_flight ? (int64_t)submission->most_in_flight : -1);
        sp_cell_index(tables, analysis->details_known ? (int64_t)waits : -1);
        double usual = sp_usual_submission(sp_stage_analysis(analysis, i));
        sp_cell_number(tables, usual >= 0 ? usual : NAN);
        sp_cell_number(tables, analysis->details_known ? submission->paused : NAN);
    }
}

static void add_causes(struct sp_tables *tables, const struct sp_report *report)
{
    static const struct sp_column columns[] = {{"cause", "cause", SP_UNIT_TEXT},
                                               {"time", "time_s", SP_UNIT_SECONDS},
                                               {"share", "share", SP_UNIT_SHARE},
                                               {"meaning", NULL, SP_UNIT_TEXT}};
    const struct sp_analysis *analysis = report->analysis;
    double total = sp_split_total(&analysis->split);
    sp_tables_begin(tables, "causes", "Worker time by cause", columns, SP_LENGTH(columns));
    /* A reader gets two of the causes under the factor that they make up. */
    for (int row = 0; row < SP_CAUSES; row++) {
        int cause = report->every_row ? row : sp_shown_causes[row];
        if (cause == SP_DEPENDENCIES && !report->every_row) {
            sp_cell_text(tables, sp_factors[SP_FACTOR_PARALLELISM].name);
            sp_cell_number(tables, sp_parallelism_time(&analysis->split));
            sp_cell_number(tables, sp_ratio(sp_parallelism_time(&analysis->split), total));
            sp_cell_text(tables, sp_factors[SP_FACTOR_PARALLELISM].loses_to);
        }
        double time = sp_known_time(analysis, &analysis->split, cause);
        sp_cell_indented(tables, cause == SP_DEPENDENCIES || cause == SP_SUBMISSION, sp_cause_names[cause]);
        sp_cell_number(tables, time);
        sp_cell_number(tables, sp_ratio(time, total));
        sp_cell_text(tables, sp_cause_meanings[cause]);
    }
    if (report->every_row)
        return;
    sp_cell_text(tables, "total");
    sp_cell_number(tables, total);
    sp_cell_number(tables, sp_ratio(total, total));
    sp_cell_format(tables, "%zu worker%s x the makespan", analysis->worker_count,
                   analysis->worker_count == 1 ? "" : "s");
}

static void add_bounds(struct sp_tables *tables, const struct sp_analysis *analysis)
{
    static const struct sp_column columns[] = {{"makespan", "makespan_s", SP_UNIT_SECONDS},
                                               {"critical path", "critical_path_s", SP_UNIT_SECONDS},
                                               {"area bound", "area_bound_s", SP_UNIT_SECONDS},
                                               {"above the larger", "above_bound", SP_UNIT_SHARE},
                                               {"parallelism", "parallelism", SP_UNIT_NUMBER},
                                               {"longest chain", "longest_chain", SP_UNIT_COUNT},
                                               {"tasks", "tasks", SP_UNIT_COUNT}};
    sp_tables_begin(tables, "bounds", "Lower bounds on the makespan", columns, SP_LENGTH(columns));
    sp_cell_number(tables, analysis->makespan);
    sp_cell_number(tables, analysis->critical_path);
    sp_cell_number(tables, analysis->area_bound);
    sp_cell_number(tables, sp_analysis_above_bound(analysis));
    sp_cell_number(tables, analysis->parallelism);
    sp_cell_count(tables, analysis->longest_chain);
    sp_cell_count(tables, analysis->task_count);
    if (analysis->path_partial)
        sp_tables_remark(tables, "The critical path, the parallelism and the longest chain rest on a part of "
                                 "the dependencies.");
}

void sp_section_diagnosis(struct sp_tables *tables, const struct sp_section_input *input)
{
    const struct sp_report *report = input->report;
    if (!report->analysis)
        return;
    add_findings(tables, report);
    sp_efficiency_table(tables, input, &report->analysis->account);
    if (input->is_brief || !report->analysis->task_count)
        return;
    add_stages(tables, report);
    add_causes(tables, report);
    add_bounds(tables, report->analysis);
    add_submission(tables, report->analysis);
    sp_task_time_tables(tables, report, input->totals);
    sp_cause_tables(tables, report, input->totals);
}

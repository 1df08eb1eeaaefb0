#include "tool/analysis/samples/call_sites.h"

#include "core/base/text.h"
#include "tool/model/sites.h"

#include <string.h>

/* A finding, and the stage that it is about. */
struct subject {
    const struct sp_profile *profile;
    const struct sp_trace *trace;
    const struct sp_stages *stages;
    unsigned place;
    const struct sp_analysis *part;
    double *amounts; /* by site, as tasks and waits count them */
};

struct leader {
    struct sp_brief_site site; /* empty if none is worth naming */
    double share;
};

static int find_leader(const struct subject *subject, unsigned frames, struct leader *leader)
{
    struct sp_names briefs = {0};
    double *sums = calloc(subject->trace->names.count + 1, sizeof *sums);
    double all = subject->amounts[0], most = subject->amounts[0];
    int status = sums ? 0 : -ENOMEM;
    *leader = (struct leader){0};
    for (size_t i = 0; !status && i < subject->trace->names.count; i++) {
        if (!(subject->amounts[i + 1] > 0))
            continue;
        const char *site = subject->trace->names.items[i];
        struct sp_brief_site brief = sp_site_brief(site, frames);
        uint32_t at = sp_names_intern(&briefs, brief.text);
        if ((status = at == SP_NONE ? -ENOMEM : 0))
            break;
        all += subject->amounts[i + 1];
        if ((sums[at] += subject->amounts[i + 1]) <= most)
            continue;
        most = sums[at];
        /* A bare address, of a stripped file, tells a reader nothing. */
        struct sp_site_frame first = sp_site_first(site);
        leader->site = *first.function || strchr(first.source, ':') ? brief : (struct sp_brief_site){""};
    }
    leader->share = sp_ratio(most, all);
    sp_names_free(&briefs);
    free(sums);
    return status;
}

/* Takes over the addition. */
static int append(struct sp_finding *finding, char *addition)
{
    char *longer = addition ? sp_text_format("%s %s", finding->sentence, addition) : NULL;
    free(addition);
    if (!longer)
        return -ENOMEM;
    free(finding->sentence);
    finding->sentence = longer;
    return 0;
}

static bool is_in_stage(const struct subject *subject, const struct sp_task *task)
{
    return sp_stage_of(subject->stages, task) == subject->place;
}

/* The waits that the finding has counted: of one kind, and between two submissions of their thread. */
static int name_waits(const struct subject *subject, struct sp_finding *finding)
{
    const struct sp_trace *trace = subject->trace;
    const double *waited = subject->part->submission.waited;
    enum sp_wait_kind kind = finding->kind == SP_FINDING_THROTTLE ? SP_WAIT_THROTTLE : SP_WAIT_ALL;
    for (enum sp_wait_kind other = 0; kind != SP_WAIT_THROTTLE && other < SP_WAIT_KINDS; other++)
        kind = other != SP_WAIT_THROTTLE && waited[other] > waited[kind] ? other : kind;
    struct submitting {
        bool any;
        int64_t first, last;
    } *threads = calloc(trace->threads.count + 1, sizeof *threads);
    if (!threads)
        return -ENOMEM;
    SP_EACH (task, trace->tasks) {
        struct submitting *own = &threads[task->thread];
        if (task->submitter == SP_NONE && is_in_stage(subject, task))
            *own = (struct submitting){true, own->any ? sp_earlier(own->first, task->submit) : task->submit,
                                       own->any ? sp_later(own->last, task->submit) : task->submit};
    }
    SP_EACH (wait, trace->waits) {
        const struct submitting *own = &threads[wait->thread];
        if (own->any && own->first <= wait->begin && wait->end <= own->last &&
            (sp_wait_is_throttle(wait) ? SP_WAIT_THROTTLE : wait->kind) == kind)
            subject->amounts[wait->source] += (double)(wait->end - wait->begin);
    }
    free(threads);
    struct leader leader;
    int status = find_leader(subject, SP_WAIT_FRAMES, &leader);
    if (status || !*leader.site.text)
        return status;
    return append(finding, leader.share >= 1
                               ? sp_text_format("It waits in %s.", leader.site.text)
                               : sp_text_format("It waits longest in %s: %s of that time.", leader.site.text,
                                                sp_shown(SP_UNIT_SHARE, leader.share).text));
}

static int name_submissions(const struct subject *subject, struct sp_finding *finding, size_t kernel)
{
    if (kernel >= subject->profile->kernels.count)
        return 0;
    const char *name = subject->profile->kernels.items[kernel].name;
    SP_EACH (task, subject->trace->tasks)
        if (task->kernel == kernel && is_in_stage(subject, task))
            subject->amounts[task->source]++;
    struct leader leader;
    int status = find_leader(subject, 1, &leader);
    if (status || !*leader.site.text || leader.share <= 0.5)
        return status;
    return append(finding, sp_text_format("%s tasks of %s are submitted in %s.",
                                          leader.share >= 1 ? "The" : "Most", name, leader.site.text));
}

static int name_in(const struct subject *subject, struct sp_finding *finding)
{
    memset(subject->amounts, 0, (subject->trace->names.count + 1) * sizeof *subject->amounts);
    switch (finding->sentence ? finding->kind : SP_FINDING_KINDS) {
    case SP_FINDING_WAITS:
    case SP_FINDING_THROTTLE:
        return name_waits(subject, finding);
    case SP_FINDING_CHAIN:
    case SP_FINDING_TAIL:
        return name_submissions(subject, finding, SP_HEAVIEST_KERNEL(subject->part, critical_time));
    case SP_FINDING_GRANULARITY:
        return name_submissions(subject, finding, sp_first_small_kernel(subject->part));
    default:
        return 0;
    }
}

int sp_name_call_sites(struct sp_analysis *analysis, const struct sp_profile *profile,
                       const struct sp_trace *trace)
{
    if (!trace->names.count || !analysis->task_count)
        return 0;
    struct subject subject = {.profile = profile,
                              .trace = trace,
                              .stages = &analysis->stages,
                              .amounts = calloc(trace->names.count + 1, sizeof *subject.amounts)};
    int status = subject.amounts ? 0 : -ENOMEM;
    for (; subject.place < analysis->stages.count; subject.place++) {
        subject.part = &analysis->parts[subject.place];
        SP_EACH (finding, analysis->parts[subject.place].findings)
            status = status ? status : name_in(&subject, finding);
        SP_EACH (finding, analysis->findings)
            if (!status && finding->stage == analysis->stages.items[subject.place].number)
                status = name_in(&subject, finding);
    }
    free(subject.amounts);
    return status;
}

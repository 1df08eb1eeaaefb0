#include "tool/cli/narrowing.h"

#include "core/base/clock.h"
#include "core/store/profile_json.h"
#include "tool/analysis/slices/slices.h"
#include "tool/analysis/sort.h"
#include "tool/cli/answer.h"

#include <math.h>
#include <string.h>

/* Three years: far from overflowing nanoseconds. */
#define LATEST_SECONDS 1e8

struct request {
    const char *stage, *from, *to; /* as given, or NULL */
    double stage_number;
    struct sp_interval interval;
    sp_rank_choice ranks;
    bool wants_figures;
};

bool sp_cli_is_instant(const char *value)
{
    return *value && strchr("0123456789.+-", *value);
}

static const char *given_end(const struct sp_arguments *arguments)
{
    bool only_instants = false;
    for (const struct sp_option *option = arguments->command->options; option->name; option++)
        only_instants |= strcmp(option->name, "to") == 0 && strcmp(option->value, "SECONDS") == 0;
    const char *value = NULL;
    SP_EACH (given, arguments->options)
        if (strcmp(given->name, "to") == 0 && (only_instants || sp_cli_is_instant(given->value)))
            value = given->value;
    return value;
}

static int read_instant(const char *option, const char *given, int64_t *instant)
{
    if (!given)
        return SP_EXIT_OK;
    double seconds = sp_cli_number(given, 's');
    if (!(seconds >= 0))
        return sp_cli_fail("--%s takes the seconds from the start of the run, as in 1.5, not \"%s\"", option,
                           given);
    *instant = llround(fmin(seconds, LATEST_SECONDS) * 1e9);
    return SP_EXIT_OK;
}

static bool read_range(char *item, struct sp_extent *range)
{
    char *dash = strchr(item, '-');
    if (dash)
        *dash = '\0';
    double least = sp_cli_number(item, 0), most = dash ? sp_cli_number(dash + 1, 0) : least;
    if (!(least >= 0 && least <= most && most <= SP_MAX_RANKS) || least != floor(least) ||
        most != floor(most))
        return false;
    *range = (struct sp_extent){(int64_t)least, (int64_t)most};
    return true;
}

static int read_ranks(const char *given, sp_rank_choice *ranks)
{
    char *copy = given ? strdup(given) : NULL, *rest = copy;
    bool is_valid = true;
    for (char *item; copy && is_valid && (item = sp_list_next(&rest));) {
        struct sp_extent *range = sp_array_push(ranks);
        is_valid = range && read_range(item, range);
    }
    free(copy);
    if (given && (!is_valid || !ranks->count))
        return sp_cli_fail("--ranks takes numbers of ranks and ranges of them, as in 0,4-7, not \"%s\"",
                           given);
    return SP_EXIT_OK;
}

static int read_request(const struct sp_arguments *arguments, struct request *request)
{
    *request = (struct request){.stage = sp_cli_option(arguments, "stage"),
                                .from = sp_cli_option(arguments, "from"),
                                .to = given_end(arguments),
                                .interval = {INT64_MIN, INT64_MAX}};
    if (request->stage) {
        request->stage_number = sp_cli_number(request->stage, 0);
        if (!(request->stage_number >= 1) || request->stage_number != floor(request->stage_number))
            return sp_cli_fail("--stage takes the number of a stage, from 1, not \"%s\"; starprof report "
                               "lists the stages",
                               request->stage);
    }
    if (read_ranks(sp_cli_option(arguments, "ranks"), &request->ranks) ||
        read_instant("from", request->from, &request->interval.from) ||
        read_instant("to", request->to, &request->interval.to))
        return SP_EXIT_BAD_INPUT;
    if (request->from && request->to && request->interval.from >= request->interval.to)
        return sp_cli_fail("--from %s is not before --to %s", request->from, request->to);
    return SP_EXIT_OK;
}

static bool has_kernel(const struct sp_trace *trace)
{
    SP_EACH (task, trace->tasks)
        if (task->kind == SP_TASK_EXECUTED)
            return true;
    return false;
}

static void note_part(struct sp_run *run, const struct request *request, size_t stage_count)
{
    char stage[64] = "a part of the run";
    if (request->stage)
        snprintf(stage, sizeof stage, "%sstage %u of %zu", request->from || request->to ? "a part of " : "",
                 (unsigned)request->stage_number, stage_count);
    int64_t from = INT64_MAX, to = 0;
    SP_EACH (window, run->trace.windows) {
        from = sp_earlier(from, window->begin);
        to = sp_later(to, window->end);
    }
    sp_profile_add_note(&run->profile, "This is %s: the tasks that ended from %s to %s.", stage,
                        sp_shown(SP_UNIT_SECONDS, sp_seconds(sp_earlier(from, to))).text,
                        sp_shown(SP_UNIT_SECONDS, sp_seconds(to)).text);
}

static int narrow(struct sp_run *run, const struct request *request)
{
    struct sp_stages stages;
    if (sp_run_stages(&stages, run))
        return sp_cli_fail("there is not enough memory to find the stages of %s", run->folder);
    if (!stages.count)
        return sp_cli_fail("the trace of %s holds no task, so there is no part to choose", run->folder);
    if (request->stage && request->stage_number > (double)stages.count)
        return sp_cli_fail("--stage %s: %s has only %zu stage%s; starprof report lists them", request->stage,
                           run->folder, stages.count, stages.count == 1 ? "" : "s");

    const struct sp_stage *first = &stages.items[0], *last = &stages.items[stages.count - 1];
    struct sp_interval interval = request->interval;
    if (request->stage) {
        first = last = &stages.items[(size_t)request->stage_number - 1];
        struct sp_interval own = sp_stage_interval(&stages, (size_t)request->stage_number - 1);
        interval = (struct sp_interval){sp_later(interval.from, own.from), sp_earlier(interval.to, own.to)};
    }
    struct sp_error error;
    sp_progress_begin("Reading the run");
    int status = (request->wants_figures ? sp_run_narrow : sp_run_narrow_trace)(run, interval, &error);
    sp_progress_end();
    if (status)
        return sp_cli_fail("%s", error.text);
    if (!sp_run_is_large(run) && !has_kernel(&run->trace))
        return sp_cli_fail("no task of %s ended in that interval; %s tasks ran from %.6f to %.6f seconds",
                           run->folder, request->stage ? "that stage's" : "its", sp_seconds(first->start),
                           sp_seconds(last->end));
    note_part(run, request, stages.count);
    return SP_EXIT_OK;
}

/* An import has all of its ranks in one file. */
static int check_ranks(struct sp_run *run, const struct request *request)
{
    if (!request->ranks.count)
        return SP_EXIT_OK;
    if (run->traced && !run->trace.details_known && run->profile.ranks_left_out)
        return sp_cli_fail("--ranks: %s is an import, whose ranks share one trace; use --per-rank",
                           run->folder);
    if (run->profile.ranks_left_out)
        sp_profile_add_note(&run->profile,
                            "These are %zu of the run's %d ranks. Times count from their start.",
                            run->profile.ranks.count, run->profile.world_size);
    return SP_EXIT_OK;
}

static int load(struct sp_run *run, const struct sp_arguments *arguments, const char *path,
                enum sp_trace_need need, bool wants_figures)
{
    struct request request;
    *run = (struct sp_run){0};
    int status = read_request(arguments, &request);
    request.wants_figures = wants_figures;
    bool narrows = request.stage || request.from || request.to;
    status = status ? status : sp_cli_open(run, path, narrows ? SP_TRACE_REQUIRED : need, &request.ranks);
    status = status ? status : check_ranks(run, &request);
    if (!status && narrows)
        status = narrow(run, &request);
    else if (!status && (wants_figures || !sp_run_is_large(run)))
        status = sp_cli_complete(run);
    sp_array_free(&request.ranks);
    return status;
}

int sp_cli_load_part(struct sp_run *run, const struct sp_arguments *arguments, const char *path,
                     enum sp_trace_need need)
{
    return load(run, arguments, path, need, true);
}

int sp_cli_load_tasks(struct sp_run *run, const struct sp_arguments *arguments, const char *path,
                      enum sp_trace_need need)
{
    return load(run, arguments, path, need, false);
}

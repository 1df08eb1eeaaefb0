#include "tool/cli/narrowing.h"

#include "core/base/clock.h"
#include "tool/analysis/narrow.h"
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
    if (read_instant("from", request->from, &request->interval.from) ||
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
    if (sp_find_stages(&stages, &run->trace))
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
    struct sp_trace part;
    int status = sp_narrow_trace(&part, &run->trace, &stages, interval);
    sp_trace_free(&run->trace);
    run->trace = part;
    if (!status && !has_kernel(&part))
        return sp_cli_fail("no task of %s ended in that interval; %s tasks ran from %.6f to %.6f seconds",
                           run->folder, request->stage ? "that stage's" : "its", sp_seconds(first->start),
                           sp_seconds(last->end));
    note_part(run, request, stages.count);
    if (status || sp_narrow_profile(&run->profile, &run->trace))
        return sp_cli_fail("there is not enough memory to narrow %s", run->folder);
    return SP_EXIT_OK;
}

int sp_cli_load_part(struct sp_run *run, const struct sp_arguments *arguments, const char *path,
                     enum sp_trace_need need)
{
    struct request request;
    *run = (struct sp_run){0};
    if (read_request(arguments, &request))
        return SP_EXIT_BAD_INPUT;
    if (!request.stage && !request.from && !request.to)
        return sp_cli_load(run, path, need);
    int status = sp_cli_load(run, path, SP_TRACE_REQUIRED);
    return status ? status : narrow(run, &request);
}

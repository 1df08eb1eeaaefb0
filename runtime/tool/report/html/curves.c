/* Figures of each rank over time, as steps: its ready tasks, its speed, its workers off their cores, its
 * memory. */
#include "tool/report/html/parts.h"

#include <math.h>

enum {
    FEWEST_STEPS = 16 /* of one curve */
};

/* A change is an instant, and what the figure gains there. */
struct curve {
    SP_ARRAY(struct sp_pair) changes;
    bool failed;
};

struct stepper {
    json_t *layouts, *steps;
    int64_t value;
    int64_t written, begin, now; /* where the last step began, and the extent of the one that is open */
    double area;
    int64_t peak;
};

static void close_step(struct stepper *stepper)
{
    if (stepper->now == stepper->begin)
        return;
    double mean = stepper->area / (double)(stepper->now - stepper->begin);
    json_t *step = SP_HTML_RECORD(stepper->layouts, "step",
                                  {"sinceLast", json_integer(stepper->begin - stepper->written)},
                                  {"mean", json_real(mean < 1000 ? round(100 * mean) / 100 : round(mean))},
                                  {"peak", json_integer(stepper->peak)});
    stepper->steps = sp_json_append(stepper->steps, step);
    stepper->written = stepper->begin;
    stepper->begin = stepper->now;
    stepper->area = 0;
    stepper->peak = 0;
}

/* Changes that fit within the grain share a step. */
static void advance(struct stepper *stepper, int64_t instant, int64_t grain)
{
    if (instant == stepper->now)
        return;
    if (instant - stepper->begin > grain)
        close_step(stepper);
    stepper->area += (double)stepper->value * (double)(instant - stepper->now);
    stepper->peak = sp_later(stepper->peak, stepper->value);
    stepper->now = instant;
}

/* Gives the steps and the last one's end, and frees the curve. */
static json_t *take_steps(const struct sp_page *page, struct curve *curve, size_t most_steps, int64_t *end)
{
    const struct sp_pair *changes = curve->changes.items;
    size_t count = curve->changes.count;
    bool failed = curve->failed || sp_sort_pairs(curve->changes.items, count);
    int64_t first = count ? changes[0].key : 0, last = count ? changes[count - 1].key : 0;
    /* Two steps in a row are longer than the grain. */
    int64_t steps = sp_later((int64_t)most_steps, FEWEST_STEPS);
    int64_t grain = (int64_t)count <= steps ? 0 : 2 * ((last - first) / steps + 1);
    struct stepper stepper = {
        .layouts = page->layouts, .steps = failed ? NULL : json_array(), .begin = first, .now = first};
    for (size_t i = 0; !failed && i < count; i++) {
        advance(&stepper, changes[i].key, grain);
        stepper.value += changes[i].value;
    }
    close_step(&stepper);
    sp_array_free(&curve->changes);
    *end = last;
    return stepper.steps;
}

static void add_change(struct curve *curve, int64_t instant, int64_t amount)
{
    struct sp_pair *change = sp_array_push(&curve->changes);
    if (change)
        *change = (struct sp_pair){instant, amount};
    curve->failed |= !change;
}

/* Adds to the curve of the worker's rank, from one instant to another. */
static void add_stretch(const struct sp_page *page, struct curve *curves, uint32_t worker, int64_t begin,
                        int64_t end, int64_t amount)
{
    uint32_t rank = page->analysis->schedule.workers.items[worker].rank;
    if (rank == SP_NONE || begin >= end || amount <= 0)
        return;
    add_change(&curves[rank], begin, amount);
    add_change(&curves[rank], end, -amount);
}

static void add_ready_tasks(const struct sp_page *page, struct curve *curves)
{
    SP_EACH (task, page->trace->tasks)
        if (task->kind == SP_TASK_EXECUTED)
            add_stretch(page, curves, task->worker, task->ready, task->start - task->before, 1);
}

/* In kFlop/s. Each task is taken to compute at an even pace. */
static void add_speed(const struct sp_page *page, struct curve *curves)
{
    const double fastest = 1e14; /* so that no sum overflows, whatever flops a program claims */
    SP_EACH (task, page->trace->tasks)
        if (task->kind == SP_TASK_EXECUTED && task->flops > 0 && task->end > task->start)
            add_stretch(page, curves, task->worker, task->start, task->end,
                        llround(fmin(1e6 * task->flops / (double)(task->end - task->start), fastest)));
}

/* In thousandths of a worker. */
static void add_off_core(const struct sp_page *page, struct curve *curves)
{
    SP_EACH (stretch, page->trace->off_core)
        if (stretch->end > stretch->begin)
            add_stretch(
                page, curves, stretch->worker, stretch->begin, stretch->end,
                llround(1000 * fmin(1, (double)stretch->time / (double)(stretch->end - stretch->begin))));
}

static const struct figure {
    const char *kind;
    void (*add)(const struct sp_page *page, struct curve *curves);
    size_t most_steps; /* of all ranks together */
} figures[] = {
    {"ready", add_ready_tasks, 30000}, {"speed", add_speed, 10000}, {"offCore", add_off_core, 6000}};

static json_t *append_figure(json_t *list, const struct sp_page *page, const struct figure *figure)
{
    size_t ranks = page->analysis->ranks.count;
    struct curve *curves = calloc(ranks, sizeof *curves);
    if (!curves)
        return sp_json_append(list, NULL);
    figure->add(page, curves);
    for (size_t i = 0; i < ranks; i++) {
        int64_t end;
        if (!curves[i].changes.count && !curves[i].failed)
            continue;
        json_t *steps = take_steps(page, &curves[i], figure->most_steps / ranks, &end);
        list = sp_json_append(
            list, SP_JSON_OBJECT({"kind", json_string(figure->kind)},
                                 {"rank", json_integer(page->profile->ranks.items[i].rank)},
                                 {"workers", sp_json_count(page->analysis->ranks.items[i].workers)},
                                 {"steps", steps}, {"end", json_integer(end)}));
    }
    free(curves);
    return list;
}

/* A node's last use holds until the last window closes. */
static json_t *append_memory(json_t *list, const struct sp_page *page)
{
    const size_t most_steps = 10000;
    const struct sp_memory_use *use = page->trace->movement.uses.items;
    for (size_t left = page->trace->movement.uses.count; left;) {
        uint32_t index = use->node;
        struct curve curve = {0};
        int64_t bytes = 0, end = page->analysis->schedule.axis.last_window;
        for (; left && use->node == index; left--, use++) {
            int64_t now = (int64_t)(use->bytes & (INT64_MAX >> 1));
            add_change(&curve, use->instant, now - bytes);
            bytes = now;
        }
        add_change(&curve, sp_later(end, use[-1].instant), -bytes);
        const struct sp_memory_node *node = &page->profile->memory_nodes.items[index];
        json_t *steps = take_steps(page, &curve, most_steps / page->profile->memory_nodes.count, &end);
        list = sp_json_append(list, SP_JSON_OBJECT({"kind", json_string("memory")},
                                                   {"rank", json_integer(node->rank)},
                                                   {"node", sp_html_name(sp_node_name(node).text)},
                                                   {"limit", sp_json_tally(node->limit)}, {"steps", steps},
                                                   {"end", json_integer(end)}));
    }
    return list;
}

json_t *sp_html_curves(const struct sp_page *page)
{
    json_t *list = json_array();
    for (size_t i = 0; i < SP_LENGTH(figures); i++)
        list = append_figure(list, page, &figures[i]);
    return append_memory(list, page);
}

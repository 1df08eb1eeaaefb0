#include "tool/analysis/compare/ranking.h"

#include "tool/analysis/compare/statistics.h"

#include <math.h>

static void add_trial(struct sp_ranked *row, const struct sp_trial *trial, bool traced)
{
    if (trial->failure) {
        row->failed_round = row->failures++ + row->time.count;
        row->failure = trial->failure;
        return;
    }
    const double shortest = 1e-9, time = traced ? trial->makespan : trial->wall;
    sp_moments_add(&row->time, time);
    sp_moments_add(&row->wall, trial->wall);
    sp_moments_add(&row->log_time, log(fmax(time, shortest)));
    sp_moments_add(&row->log_wall, log(fmax(trial->wall, shortest)));
}

/* A tally for each configuration and kind of loss; the kind with most runs is the configuration's. */
static int find_losses(struct sp_ranking *ranking, const struct sp_sweep *sweep)
{
    SP_ARRAY(struct sp_moments) costs = {0};
    struct sp_map index = {0};
    uint64_t *most = calloc(ranking->rows.count + 1, sizeof *most);
    int status = most ? 0 : -ENOMEM;
    SP_EACH (trial, sweep->trials) {
        if (status || trial->failure || !trial->loss)
            continue;
        uint64_t key = sp_map_pair((uint32_t)trial->configuration, sp_names_find(&sweep->texts, trial->loss));
        uint32_t at = sp_map_get(&index, key);
        at = at == SP_NONE ? (uint32_t)costs.count : at;
        status = sp_array_extend(&costs, (size_t)at + 1);
        status = status ? status : sp_map_put(&index, key, at);
        if (status)
            continue;
        sp_moments_add(&costs.items[at], trial->loss_cost);
        if (costs.items[at].count >= most[trial->configuration]) {
            most[trial->configuration] = costs.items[at].count;
            ranking->rows.items[trial->configuration].loss = trial->loss;
            ranking->rows.items[trial->configuration].loss_cost = costs.items[at].mean;
        }
    }
    free(most);
    sp_map_free(&index);
    sp_array_free(&costs);
    return status;
}

static int compare_rows(const void *left, const void *right)
{
    const struct sp_ranked *a = left, *b = right;
    int order = SP_COMPARE(a->time.count ? a->time.mean : INFINITY, b->time.count ? b->time.mean : INFINITY);
    return order ? order : SP_COMPARE(a->configuration, b->configuration);
}

/* Chance helped to choose the fastest, so every pair of configurations counts as a comparison. */
static enum sp_standing standing_of(const struct sp_moments *logarithms, const struct sp_moments *fastest,
                                    const struct sp_pool *pool, size_t measured)
{
    double margin = sp_pooled_margin(logarithms, fastest, pool, measured * (measured - 1) / 2);
    if (isnan(margin))
        return SP_STANDING_UNTESTED;
    return logarithms->mean - fastest->mean > fmax(margin, log1p(SP_LEAST_CHANGE)) ? SP_STANDING_SLOWER
                                                                                   : SP_STANDING_NOISE;
}

static void judge(struct sp_ranking *ranking)
{
    struct sp_pool times = {0}, walls = {0};
    SP_EACH (row, ranking->rows) {
        sp_pool_add(&times, &row->log_time);
        sp_pool_add(&walls, &row->log_wall);
    }
    struct sp_ranked *fastest = ranking->rows.items;
    if (ranking->measured)
        fastest->standing = SP_STANDING_FASTEST;
    for (size_t i = 1; i < ranking->measured; i++) {
        struct sp_ranked *row = &ranking->rows.items[i];
        row->standing = standing_of(&row->log_time, &fastest->log_time, &times, ranking->measured);
        ranking->slower += row->standing == SP_STANDING_SLOWER;
        if (standing_of(&fastest->log_wall, &row->log_wall, &walls, ranking->measured) ==
                SP_STANDING_SLOWER &&
            (!ranking->shorter_wall || row->wall.mean < ranking->shorter_wall->wall.mean))
            ranking->shorter_wall = row;
    }
}

int sp_rank_sweep(struct sp_ranking *ranking, const struct sp_sweep *sweep)
{
    *ranking = (struct sp_ranking){.traced = true};
    if (sp_array_extend(&ranking->rows, sp_sweep_configurations(sweep)))
        return -ENOMEM;
    for (size_t i = 0; i < ranking->rows.count; i++)
        ranking->rows.items[i] = (struct sp_ranked){.configuration = i, .loss_cost = NAN};
    SP_EACH (trial, sweep->trials)
        ranking->traced &= trial->failure || !isnan(trial->makespan);
    SP_EACH (trial, sweep->trials)
        add_trial(&ranking->rows.items[trial->configuration], trial, ranking->traced);
    if (find_losses(ranking, sweep))
        return -ENOMEM;
    SP_EACH (row, ranking->rows)
        ranking->measured += row->time.count > 0;
    sp_array_sort(&ranking->rows, compare_rows);
    judge(ranking);
    return 0;
}

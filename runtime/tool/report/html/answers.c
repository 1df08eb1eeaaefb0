/* The pages of a comparison and of a sweep: their tables, and the few figures that those lack. */
#include "tool/report/html/document.h"
#include "tool/report/html/html.h"

#include "core/base/text.h"
#include "tool/report/tuning.h"

#include <string.h>

enum {
    MOST_TRIALS = 100000 /* that are drawn one by one */
};

static json_t *side_of(const struct sp_comparison *comparison, enum sp_side which, const char *path)
{
    return SP_JSON_OBJECT({"path", sp_html_sentence(path)},
                          {"time", sp_json_real(comparison->run.time[which])},
                          {"runs", sp_json_count(comparison->sides[which].runs)});
}

int sp_comparison_html(FILE *stream, const struct sp_comparison *comparison, char *const paths[SP_SIDES])
{
    struct sp_tables tables = {0};
    struct sp_shown_scaling scaling;
    sp_comparison_tables(&tables, comparison, &scaling);
    json_t *layouts = json_array();
    return sp_html_write(stream, SP_JSON_OBJECT({"kind", json_string("diff")}, {"layouts", layouts},
                                                {"tables", sp_html_tables(layouts, &tables)},
                                                {"measure", json_string(sp_measure_name(comparison->traced))},
                                                {"before", side_of(comparison, SP_BEFORE, paths[SP_BEFORE])},
                                                {"after", side_of(comparison, SP_AFTER, paths[SP_AFTER])},
                                                {"noise", sp_json_real(comparison->run.noise)},
                                                {"hasFindings", json_boolean(comparison->findings.count)},
                                                {"isReal", json_boolean(comparison->run.significant)}));
}

static json_t *trials_of(json_t *layouts, const struct sp_ranked_sweep *ranked)
{
    json_t *list = json_array();
    SP_EACH (trial, ranked->sweep->trials)
        if (!trial->failure && ranked->sweep->trials.count <= MOST_TRIALS)
            list = sp_json_append(
                list, SP_HTML_RECORD(
                          layouts, "trial", {"configuration", sp_json_count(trial->configuration + 1)},
                          {"time", sp_json_real(ranked->ranking.traced ? trial->makespan : trial->wall)}));
    return list;
}

/* The values of each setting, in the order in which the user gave them. */
static json_t *values_of(const struct sp_sweep *sweep)
{
    json_t *settings = json_array();
    for (size_t i = 0; i < sweep->settings.texts.count; i++) {
        json_t *values = json_array();
        SP_EACH (value, sweep->values[i].texts)
            values = sp_json_append(values, sp_html_name(*value));
        settings = sp_json_append(settings, values);
    }
    return settings;
}

/* The lines that a search gives to paste; null for a sweep. */
static json_t *script_of(const struct sp_sweep *sweep)
{
    if (!sweep->is_search)
        return json_null();
    const char *script = sp_tuning_script(sweep);
    char *copy = script ? strdup(script) : NULL;
    json_t *lines = script && !copy ? NULL : json_array();
    for (char *rest = copy; rest;)
        lines = sp_json_append(lines, sp_html_sentence(strsep(&rest, "\n")));
    free(copy);
    return lines;
}

int sp_sweep_html(FILE *stream, const struct sp_sweep *sweep, const char *folder)
{
    struct sp_ranked_sweep ranked = {.sweep = sweep, .folder = folder};
    struct sp_tables tables = {0};
    json_t *data = NULL;
    char *word = sp_text_shell_word(folder);
    if (word && !sp_ranked_sweep_build(&ranked)) {
        sp_sweep_tables(&tables, &ranked);
        json_t *layouts = json_array();
        data = SP_JSON_OBJECT({"kind", json_string("sweep")}, {"layouts", layouts},
                              {"tables", sp_html_tables(layouts, &tables)},
                              {"folder", sp_html_sentence(folder)}, {"folderInShell", sp_html_sentence(word)},
                              {"measure", json_string(sp_measure_name(ranked.ranking.traced))},
                              {"script", script_of(sweep)}, {"values", values_of(sweep)},
                              {"trials", trials_of(layouts, &ranked)});
    }
    free(word);
    sp_ranked_sweep_free(&ranked);
    return sp_html_write(stream, data);
}

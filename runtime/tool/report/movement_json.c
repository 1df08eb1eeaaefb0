#include "tool/report/json.h"

#include "tool/report/sections/diagnosis.h"

json_t *sp_memory_nodes_json(const struct sp_profile *profile)
{
    json_t *list = json_array();
    SP_EACH (node, profile->memory_nodes)
        list = sp_json_append(
            list,
            SP_JSON_OBJECT({"rank", json_integer(node->rank)}, {"id", json_integer(node->id)},
                           {"name", sp_json_text(node->name)}, {"peak_bytes", sp_json_tally(node->peak)},
                           {"limit_bytes", sp_json_tally(node->limit)},
                           {"refetched_bytes", sp_json_tally(node->refetched)},
                           {"needed_bytes", sp_json_tally(node->needed ? node->needed : -1)}));
    return list;
}

static json_t *bytes_of(double bytes)
{
    return bytes < 0x1p63 ? json_integer(llround(bytes)) : sp_json_real(bytes);
}

json_t *sp_movement_json(const struct sp_movement_analysis *movement, const struct sp_profile *profile)
{
    if (!profile->memory_nodes.count)
        return json_null();
    json_t *links = json_array(), *most = json_array();
    SP_EACH (link, movement->links) {
        const struct sp_memory_node *from = &profile->memory_nodes.items[link->source],
                                    *to = &profile->memory_nodes.items[link->destination];
        links = sp_json_append(
            links,
            SP_JSON_OBJECT({"rank", json_integer(from->rank)}, {"source", sp_json_text(from->name)},
                           {"destination", sp_json_text(to->name)},
                           {"transfers", sp_json_count(link->transfers)}, {"bytes", bytes_of(link->bytes)},
                           {"busy_s", sp_json_real(link->busy)}, {"busy_share", sp_json_real(link->share)},
                           {"busy_gbytes_per_s", sp_json_real(link->rate / 1e9)},
                           {"hidden_share", sp_json_real(link->hidden)}));
    }
    SP_EACH (data, movement->most)
        most = sp_json_append(
            most, SP_JSON_OBJECT(
                      {"rank", json_integer(data->rank)}, {"name", json_string(data->label.text)},
                      {"size_bytes", bytes_of(data->size)}, {"transfers", sp_json_count(data->transfers)},
                      {"bytes", bytes_of(data->bytes)}, {"refetched_bytes", bytes_of(data->refetched)},
                      {"round_trips", sp_json_tally(data->round_trips)}));
    return SP_JSON_OBJECT({"hidden_share", sp_json_real(movement->hidden)}, {"links", links},
                          {"moved_data", most});
}

json_t *sp_repeats_json(const struct sp_repeats *repeats)
{
    if (!repeats->is_known)
        return json_null();
    json_t *worst = json_null();
    if (repeats->repeated)
        worst = SP_JSON_OBJECT({"rank", json_integer(repeats->worst.rank)},
                               {"name", sp_json_text(repeats->worst.label.text)},
                               {"repeated", sp_json_count(repeats->worst.repeated)});
    return SP_JSON_OBJECT({"messages", sp_json_count(repeats->messages)},
                          {"repeated", sp_json_count(repeats->repeated)},
                          {"repeated_bytes", bytes_of(repeats->repeated_bytes)}, {"most_repeated", worst});
}

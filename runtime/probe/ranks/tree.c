#include "probe/ranks/tree.h"

#include "core/store/profile_json.h"

/* Texts travel in pieces, so that a rank with no memory for one can still take it off the wire. */
enum {
    PIECE = 16384
};

struct header {
    struct sp_wishes wishes;
    uint64_t length; /* of the text that follows */
};

int sp_tree_parent(int rank)
{
    return rank ? rank & (rank - 1) : -1;
}

int sp_tree_next_child(const struct sp_link *link, int previous)
{
    int64_t rank = link->rank, step = previous == rank ? 1 : 2 * (previous - rank);
    bool is_in_subtree = !rank || step < (rank & -rank);
    return is_in_subtree && rank + step < link->size ? (int)(rank + step) : -1;
}

static size_t piece_at(uint64_t offset, uint64_t length)
{
    return length - offset < PIECE ? (size_t)(length - offset) : PIECE;
}

/* The lowest rank that measures chooses the sections, as it does for a stored run. */
static void merge_wishes(struct sp_wishes *into, const struct sp_wishes *from)
{
    if (!into->measures) {
        into->sections = from->sections;
        into->per_rank = from->per_rank;
    }
    into->measures |= from->measures;
    into->owes_report |= from->owes_report;
    into->lacked_memory |= from->lacked_memory;
}

/* NULL without memory. */
static char *receive_text(const struct sp_link *link, int child, uint64_t length)
{
    char discarded[PIECE], *text = malloc(length);
    for (uint64_t offset = 0; offset < length; offset += PIECE)
        if (link->receive(link, child, text ? text + offset : discarded, piece_at(offset, length))) {
            free(text);
            return NULL;
        }
    return text;
}

static void receive_share(const struct sp_link *link, int child, struct sp_share *share)
{
    struct header header;
    if (link->receive(link, child, &header, sizeof header))
        return;
    merge_wishes(&share->wishes, &header.wishes);
    if (!header.length)
        return;
    struct sp_profile part = {0};
    struct sp_error error;
    char *text = receive_text(link, child, header.length);
    int status =
        text ? sp_profile_from_text(text, header.length, "a rank's profile", &part, &error) : -ENOMEM;
    free(text);
    if (!status)
        status = sp_profile_merge(&share->profile, &part);
    else if (status != -ENOMEM)
        sp_profile_add_note(&share->profile, "%s.", error.text);
    share->wishes.lacked_memory |= status == -ENOMEM;
    sp_profile_free(&part);
}

/* A profile that failed may lack any row, and no figure is better than a wrong one. */
static void drop_if_failed(struct sp_share *share)
{
    if (!share->profile.failed)
        return;
    share->wishes.lacked_memory = true;
    sp_profile_free(&share->profile);
}

static void send_share(const struct sp_link *link, int parent, const struct sp_share *share)
{
    size_t length = 0;
    char *text = share->profile.ranks.count ? sp_profile_to_text(&share->profile, &length) : NULL;
    struct header header = {.wishes = share->wishes, .length = text ? length : 0};
    header.wishes.lacked_memory |= share->profile.ranks.count && !text;
    int status = link->send(link, parent, &header, sizeof header);
    for (uint64_t offset = 0; !status && offset < header.length; offset += PIECE)
        status = link->send(link, parent, text + offset, piece_at(offset, length));
    free(text);
}

void sp_tree_merge(const struct sp_link *link, struct sp_share *share)
{
    drop_if_failed(share);
    for (int child = link->rank; (child = sp_tree_next_child(link, child)) >= 0;) {
        receive_share(link, child, share);
        drop_if_failed(share);
    }
    if (link->rank)
        send_share(link, sp_tree_parent(link->rank), share);
}

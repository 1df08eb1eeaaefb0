#include "core/model/labels.h"

#include <stdio.h>
#include <string.h>

struct sp_data_label sp_data_label_of(const char *name, const int *coordinates, unsigned dimensions)
{
    enum {
        MOST_DIMENSIONS = 5, /* as in StarPU */
        LONGEST_NAME = SP_DATA_LABEL_SIZE - MOST_DIMENSIONS * sizeof ",-2147483648" - 1
    };
    struct sp_data_label label = {""};
    size_t length = name ? strnlen(name, LONGEST_NAME) : 0;
    /* A name is cut between characters of UTF-8. */
    while (length && ((unsigned char)name[length] & 0xc0) == 0x80)
        length--;
    memcpy(label.text, length ? name : "", length);
    dimensions = dimensions < MOST_DIMENSIONS ? dimensions : MOST_DIMENSIONS;
    for (unsigned i = 0; i < dimensions; i++)
        length += (size_t)snprintf(label.text + length, sizeof label.text - length, "%c%d%s", i ? ',' : '(',
                                   coordinates[i], i + 1 == dimensions ? ")" : "");
    return label;
}

struct sp_node_label sp_node_name(const struct sp_memory_node *node)
{
    struct sp_node_label label;
    if (node->name && strlen(node->name) < sizeof label.text - sizeof " of rank 2147483647")
        snprintf(label.text, sizeof label.text, "%s", node->name);
    else
        snprintf(label.text, sizeof label.text, "node %d", node->id);
    return label;
}

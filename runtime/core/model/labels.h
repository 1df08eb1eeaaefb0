/* What users see data and memory nodes called. Use each as `.text`. */
#ifndef SP_CORE_MODEL_LABELS_H
#define SP_CORE_MODEL_LABELS_H

#include "core/model/profile.h"

#define SP_DATA_LABEL_SIZE 128
struct sp_data_label {
    char text[SP_DATA_LABEL_SIZE];
};

/* The label for a name, which may be NULL, and coordinates. Empty if there are neither. */
struct sp_data_label sp_data_label_of(const char *name, const int *coordinates, unsigned dimensions);

struct sp_node_label {
    char text[96];
};

/* "CUDA 0", or "node 1" if it has no name. */
struct sp_node_label sp_node_name(const struct sp_memory_node *node);

#endif

/* The dependencies that reach from one piece of a run into earlier ones, through its tasks' data. */
#ifndef SP_TOOL_REPORT_EXPORT_LINEAGE_H
#define SP_TOOL_REPORT_EXPORT_LINEAGE_H

#include "tool/report/export/task_facts.h"

/* Each datum's latest accesses. Zeroed is empty. */
struct sp_lineage {
    bool declares; /* the program declares dependencies, which may reach back from any task */
    struct sp_map places;
    SP_ARRAY(struct sp_datum_history) data;
    size_t tasks;       /* in all their groups */
    uint32_t forgotten; /* data up to this number may have had accesses that are no longer known */
    SP_ARRAY(struct sp_datum_in_piece) piece;
};

/* Call both for every piece in turn, before and after asking for its predecessors. They give 0 or -ENOMEM. */
int sp_lineage_recall(struct sp_lineage *lineage, struct sp_task_facts *facts, bool is_first);
int sp_lineage_record(struct sp_lineage *lineage, struct sp_task_facts *facts);

void sp_lineage_free(struct sp_lineage *lineage);

#endif

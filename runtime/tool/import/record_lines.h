/*
 * The syntax of tasks.rec, comms.rec and data.rec: records of "Key: value" lines between blank ones, as GNU
 * recutils has them, with the liberties that StarPU takes.
 */
#ifndef SP_TOOL_IMPORT_RECORD_LINES_H
#define SP_TOOL_IMPORT_RECORD_LINES_H

#include "core/base/array.h"
#include "core/base/message.h"

#include <stdbool.h>
#include <stdio.h>

/* Only what an import reads, by the files' names. Those of the first line may start a record. */
// clang-format off
#define SP_KEY_ROWS(ROW) \
    ROW(Name) ROW(Model) ROW(Control) ROW(JobId) ROW(Handle) ROW(Src) \
    ROW(SubmitOrder) ROW(DependsOn) ROW(Tag) ROW(WorkerId) ROW(MemoryNode) ROW(SubmitTime) ROW(StartTime) \
    ROW(EndTime) ROW(GFlop) ROW(Iteration) ROW(Sizes) ROW(MPIRank) ROW(Dst) ROW(SendTime) ROW(RecvTime) \
    ROW(SendJobId) ROW(RecvJobId) ROW(Size) ROW(Priority) ROW(Handles) ROW(Modes) ROW(Coordinates) ROW(File) ROW(Line) \
    ROW(MPITag) ROW(DepLabels)
// clang-format on

#define SP_KEY_NUMBER(name) SP_KEY_##name,
enum sp_key {
    SP_KEY_ROWS(SP_KEY_NUMBER) SP_KEYS
};

extern const char *const sp_key_names[SP_KEYS];

/* Set the first four, and leave the rest zeroed. `take` is given each record, and gives 0 or a negative
 * errno. */
struct sp_record_lines {
    int (*take)(void *context);
    void *context;
    const char *name; /* of the file, for messages */
    struct sp_error *error;

    size_t line, records;   /* so far */
    bool is_cut_short;      /* the last record was not whole, and was left out */
    bool ranks_end_records; /* as they do from StarPU 1.3 on */

    /* The record under way. */
    struct {
        size_t at, line; /* where its value is in `text`; line 0 if the record lacks it */
    } fields[SP_KEYS];
    SP_ARRAY(char) text;
    size_t first_line;
    enum sp_key last_key; /* SP_KEYS for one that is passed over */
};

/* NULL if the record under way lacks the key. */
static inline char *sp_record_value(const struct sp_record_lines *lines, enum sp_key key)
{
    return lines->fields[key].line ? lines->text.items + lines->fields[key].at : NULL;
}

/* Sets the error to say that the file is wrong at this line, and gives -EINVAL. */
int sp_record_lines_refuse(struct sp_record_lines *lines, const char *cause);

/* Gives 0 or a negative errno, with the error set unless that is -ENOMEM. */
int sp_record_lines_read(struct sp_record_lines *lines, FILE *file);

#endif

/*
 * The events of a Paje file, by the definitions in its own header: their numbers and the order of their
 * fields vary with StarPU's version, and with whether it writes through Poti.
 */
#ifndef SP_TOOL_IMPORT_PAJE_LINES_H
#define SP_TOOL_IMPORT_PAJE_LINES_H

#include "core/base/message.h"

#include <stdio.h>

/* Each list has only what an import reads, by Paje's names. */
// clang-format off
#define SP_PAJE_EVENTS(ROW) \
    ROW(CreateContainer) ROW(DestroyContainer) ROW(NewEvent) ROW(SetState) ROW(SetVariable) ROW(StartLink) \
    ROW(EndLink)
#define SP_PAJE_FIELDS(ROW) \
    ROW(Time) ROW(Alias) ROW(Type) ROW(Container) ROW(Name) ROW(Value) ROW(StartContainer) ROW(EndContainer) \
    ROW(Key) ROW(Size) ROW(JobId) ROW(GFlop) ROW(Iteration) ROW(Subiteration) ROW(Handle) ROW(HName) ROW(X) ROW(Y) \
    ROW(MPITAG)
// clang-format on

#define SP_PAJE_NUMBER(name) SP_PAJE_##name,
enum sp_paje_kind {
    SP_PAJE_EVENTS(SP_PAJE_NUMBER) SP_PAJE_KINDS
};
enum sp_paje_field {
    SP_PAJE_FIELDS(SP_PAJE_NUMBER) SP_PAJE_FIELD_COUNT
};

struct sp_paje_event {
    enum sp_paje_kind kind;
    char *fields[SP_PAJE_FIELD_COUNT]; /* without their quotes; empty if the event has none */
};

/* `take` gives 0, -EINVAL to have the line counted as unreadable, or -ENOMEM. */
struct sp_paje_reading {
    int (*take)(void *context, const struct sp_paje_event *event);
    void *context;
    size_t unreadable, first_unreadable; /* lines, and the number of the first */
};

/* Gives 0 or a negative errno. */
int sp_paje_read(struct sp_paje_reading *reading, FILE *file);

#endif

/*
 * The functions and lines of the addresses in a trace. They come from the program's files, if those are still
 * the ones that ran, and are then kept in lines.json beside the trace: a program is soon built again.
 */
#ifndef SP_TOOL_SYMBOLS_LINES_H
#define SP_TOOL_SYMBOLS_LINES_H

#include "core/base/array.h"

struct sp_line_store;

/* For the trace file at this path. NULL without memory. */
struct sp_line_store *sp_line_store_open(const char *trace);

/* Stores what is new, if the folder can be written. */
void sp_line_store_close(struct sp_line_store *lines);

/*
 * The address as a site (tool/model/sites.h), which has several frames where functions were inlined. `binary`
 * is a file's identity, a space and its path. In new memory, or NULL without memory.
 */
char *sp_line_store_look_up(struct sp_line_store *lines, const char *binary, uint64_t address);

#endif

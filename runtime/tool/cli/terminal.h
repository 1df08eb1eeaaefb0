/* What a terminal may be sent. */
#ifndef SP_TOOL_CLI_TERMINAL_H
#define SP_TOOL_CLI_TERMINAL_H

#include <stdio.h>

/* The sequences around a heading. Both are empty unless the stream is a terminal and NO_COLOR allows them. */
struct sp_style {
    const char *on, *off;
};
struct sp_style sp_heading_style(FILE *stream);

/*
 * Runs the writer on the stream. A terminal gets control characters as text, but for newlines and tabs, so
 * that no name can steer it. A file or a pipe gets every byte. Gives the writer's status, or a negative
 * errno.
 */
int sp_write_as_text(FILE *stream, int (*write)(FILE *stream, const void *what), const void *what);

#endif

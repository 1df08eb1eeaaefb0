/* What a terminal may be sent. */
#ifndef SP_TOOL_CLI_TERMINAL_H
#define SP_TOOL_CLI_TERMINAL_H

#include <stdio.h>

/* The sequences around a heading. Both are empty unless the stream is a terminal and NO_COLOR allows them. */
struct sp_style {
    const char *on, *off;
};
struct sp_style sp_heading_style(FILE *stream);

#endif

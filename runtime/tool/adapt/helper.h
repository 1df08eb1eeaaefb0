/* The programs that adapting runs for their output. */
#ifndef SP_TOOL_ADAPT_HELPER_H
#define SP_TOOL_ADAPT_HELPER_H

#include <stdbool.h>

/*
 * Runs a program found on PATH, with no input, and gives what it printed, less a last newline. NULL if it
 * printed nothing. Unlike sp_process_run, this leaves signals alone: one that ends this process still does.
 */
char *sp_helper_output(const char *const *words, bool shows_errors);

#endif

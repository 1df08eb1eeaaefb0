/* How a process ended that stored no whole profile. Only the `starprof run` that started it can tell. */
#ifndef SP_TOOL_STORE_ENDING_H
#define SP_TOOL_STORE_ENDING_H

#include <stdbool.h>

/* Makes a board (core/store/board.h) and names it in the environment. Gives its descriptor, or -1. */
int sp_ending_watch(void);

/*
 * Once the program has ended with this status of waitpid's: adds that, and the tasks that were running, to
 * the profile of the process that had the board, unless it is complete. Closes the board.
 */
void sp_ending_record(int board, int wait_status, bool is_launched);

#endif

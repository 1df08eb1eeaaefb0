/*
 * Under a launcher each rank has a `starprof run` of its own, and one of them prints the run's report: the
 * last to end, of those that have marked the run (core/store/journal.h).
 */
#ifndef SP_TOOL_STORE_LAST_RANK_H
#define SP_TOOL_STORE_LAST_RANK_H

#include <stdbool.h>

enum sp_turn {
    SP_TURN_NONE,
    SP_TURN_LAST,
    SP_TURN_EARLY /* other ranks still run, but the launcher may kill them as soon as this one exits */
};

/*
 * Removes this command's mark, and tells whether it is to print. After a program that succeeded it returns at
 * once. After one that failed it gives the other ranks up to a second to end, and their report ten more.
 * `was_stopped` tells that this command was asked to stop, as the other ranks' then are.
 */
enum sp_turn sp_last_rank_take_turn(const char *folder, const char *mark, bool has_failed, bool was_stopped);

/* Once the report is printed. */
void sp_last_rank_end_turn(const char *folder);

#endif

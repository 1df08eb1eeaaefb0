/* Descriptors that stay open inside a program, which does not know of them. */
#ifndef SP_CORE_BASE_DESCRIPTOR_H
#define SP_CORE_BASE_DESCRIPTOR_H

#include <stdbool.h>
#include <sys/stat.h>

/*
 * Moves a descriptor away from the numbers that the program's next files would get, and above all from a
 * standard stream that it has closed. Closes the old one. Gives the new one, or a negative errno.
 */
int sp_descriptor_move_away(int descriptor);

/* Whether it still stands for that file. A program may close it, and get the number for a file of its own. */
bool sp_descriptor_is_of(int descriptor, const struct stat *file);

#endif

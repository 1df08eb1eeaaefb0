/*
 * Ending a program with all that it has started. A process group would not do: launchers give each rank a
 * group of its own, and a program outside the terminal's group can neither read it nor be stopped from it.
 */
#ifndef SP_TOOL_CLI_DESCENDANTS_H
#define SP_TOOL_CLI_DESCENDANTS_H

/*
 * From the first call on, a descendant whose parent ends becomes this process's child. The children that it
 * has by then, such as a shell's >(tee log), are not the program's, and are spared.
 */
void sp_descendants_adopt(void);

/* Sends them SIGTERM, so that a launcher can end its ranks on other hosts, and later SIGKILL. Reaps them. */
void sp_descendants_end(void);

#endif

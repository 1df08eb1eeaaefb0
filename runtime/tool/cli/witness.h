/*
 * Tells a signal that was sent to this process alone from one that was sent to its whole group or job, which
 * the kernel does not. The witness is an idle child that gets the second kind too.
 */
#ifndef SP_TOOL_CLI_WITNESS_H
#define SP_TOOL_CLI_WITNESS_H

#include <signal.h>
#include <stdbool.h>

struct sp_witness {
    pid_t process; /* 0 if there is none: it then has seen nothing */
    int socket;
};

/* Call it with the signals blocked. */
struct sp_witness sp_witness_start(void);

/* Whether the witness got this signal too, from the same sender. If not, it takes some 50 ms to answer. */
bool sp_witness_saw(struct sp_witness *witness, const siginfo_t *signal);

void sp_witness_stop(struct sp_witness *witness);

#endif

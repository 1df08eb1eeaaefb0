/*
 * Sees StarPU's copies by chaining the functions of each data interface, the program's own too.
 *
 * A copy method is given no handle. But StarPU asks the handle's size just before, on the same thread, for
 * its bus counters: so the last such question names the data, and its answer is the bytes that StarPU counts.
 */
#ifndef SP_PROBE_STARPU_DATA_INTERFACES_H
#define SP_PROBE_STARPU_DATA_INTERFACES_H

#include "probe/starpu/real.h"

void sp_interfaces_chain_builtin(void);

/* Costs next to nothing for an interface that was met before. */
void sp_interface_meet(starpu_data_handle_t handle);

/* The sum of sp_interface_size over the task's buffers. */
uint64_t sp_interfaces_size_of_buffers(const struct starpu_task *task);

/* Whether sp_datum_ends will hear of this handle. */
bool sp_interface_reports_end(starpu_data_handle_t handle);

/* Whether some interface could not be chained. */
bool sp_interfaces_missed(void);

#endif

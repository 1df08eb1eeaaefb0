/* What StarPU has allocated on each memory node, read where that can have grown, and what came there again.
 */
#ifndef SP_PROBE_STARPU_DATA_NODES_H
#define SP_PROBE_STARPU_DATA_NODES_H

#include <stdbool.h>
#include <stdint.h>

/* From any thread, while StarPU is measured. */
void sp_nodes_read(unsigned node);

/* The same. False if no window is open. */
bool sp_nodes_count_copy(unsigned source, unsigned destination, uint64_t refetched_bytes);

#endif

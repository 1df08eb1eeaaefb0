/* Where the workers run, from StarPU's hwloc topology. Under the session's lock. */
#ifndef SP_PROBE_STARPU_TOPOLOGY_H
#define SP_PROBE_STARPU_TOPOLOGY_H

#include "probe/collect/workers.h"

struct starpu_conf;

/* Before StarPU starts, with the program's configuration or NULL. It needs no lock. */
void sp_topology_expect(const struct starpu_conf *configuration);

/* While StarPU runs. */
void sp_topology_read(void);
void sp_topology_place(struct sp_worker_clock *worker, int id);

/* Such as "Package:2 NUMANode:2 Core:64 PU:128", or NULL before StarPU has started. */
const char *sp_topology_text(void);

#endif

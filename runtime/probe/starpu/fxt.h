/* StarPU's FxT trace: windows switch it, and the report says where it is. Under the session's lock. */
#ifndef SP_PROBE_STARPU_FXT_H
#define SP_PROBE_STARPU_FXT_H

#include "core/model/profile.h"

/* Before StarPU starts, after it has, and before it ends. */
void sp_fxt_prepare(bool record_from_start);
void sp_fxt_attach(void);
void sp_fxt_detach(void);

/* Before StarPU starts: whether to mend the events of tasks that the start of a recording cuts. */
void sp_fxt_watch_events(bool watches);

void sp_fxt_describe(struct sp_profile *profile, struct sp_rank *rank);

#endif

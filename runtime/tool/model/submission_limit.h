/* StarPU's limit on submitted tasks: with more than `most` unfinished, a submission waits until `least` are.
 */
#ifndef SP_TOOL_MODEL_SUBMISSION_LIMIT_H
#define SP_TOOL_MODEL_SUBMISSION_LIMIT_H

#include "core/model/profile.h"

struct sp_submission_limit {
    bool is_set;
    uint32_t most, least;
};

/* From the rank's settings. */
struct sp_submission_limit sp_submission_limit_of(const struct sp_rank *rank);

#endif

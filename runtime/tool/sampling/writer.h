/* Writes one process's samples to rank-R.samples, with the names that they need. See docs/trace-format.md. */
#ifndef SP_TOOL_SAMPLING_WRITER_H
#define SP_TOOL_SAMPLING_WRITER_H

#include "core/store/announcement.h"
#include "tool/sampling/code.h"

struct sp_sample_writer;

/* NULL if the file cannot be made, which is said. */
struct sp_sample_writer *sp_writer_open(const struct sp_announcement *announcement, unsigned counters);

/* The process has moved to another run. */
void sp_writer_move(struct sp_sample_writer *writer, const struct sp_announcement *announcement);

/* Takes a sample or the birth of a thread. The longer the file, the fewer samples it keeps. Gives 0 or
 * -ENOMEM. */
int sp_writer_put(struct sp_sample_writer *writer, struct sp_code *code, const sp_mappings *mappings,
                  const struct sp_perf_record *record);

void sp_writer_put_losses(struct sp_sample_writer *writer, struct sp_perf_losses losses);

/*
 * Looks up and stores the lines that its samples still lack, until the monotonic clock reaches `deadline`.
 * That is the sampler's only costly work, and its cores are the program's.
 */
void sp_writer_put_lines(struct sp_sample_writer *writer, struct sp_code *code, int64_t deadline);

void sp_writer_flush(struct sp_sample_writer *writer);

/* Stores all lines. Without `is_whole`, a reader will say that samples are missing. */
void sp_writer_close(struct sp_sample_writer *writer, struct sp_code *code, bool is_whole);

#endif

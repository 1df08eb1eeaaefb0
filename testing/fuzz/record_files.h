/*
 * Makes files of records, as traces and samples are, from a fuzzer's input.
 *
 * An input that starts like such a file is one. Checksums stop nearly every change to those, so any other
 * input is taken as bare records and packed into valid frames; a frame numbered 0 starts the next rank's
 * file.
 */
#ifndef SP_FUZZ_RECORD_FILES_H
#define SP_FUZZ_RECORD_FILES_H

#include "tool/graph/trace_file.h"

#include <stdio.h>

#define MOST_RANKS 3
#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "not true: %s\n", #condition), abort()))

struct files {
    int descriptors[MOST_RANKS];
    char paths[MOST_RANKS][32];
    struct sp_trace_file list[MOST_RANKS];
    int count;
};

void open_files(struct files *files, const uint8_t *data, size_t size, uint8_t version);
void close_files(struct files *files);

#endif

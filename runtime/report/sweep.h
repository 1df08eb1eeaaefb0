/* A sweep's ranking as text, CSV and JSON. */
#ifndef SP_REPORT_SWEEP_H
#define SP_REPORT_SWEEP_H

#include "model/sweep.h"

#include <stdio.h>

enum sp_sweep_format {
    SP_SWEEP_TEXT,
    SP_SWEEP_CSV,
    SP_SWEEP_JSON
};

/* `folder` is where the sweep is stored. Gives 0 or a negative errno. */
int sp_sweep_print(FILE *stream, const struct sp_sweep *sweep, const char *folder,
                   enum sp_sweep_format format);

#endif

/* The name of a function of this process. */
#ifndef SP_PROBE_STARPU_SYMBOL_H
#define SP_PROBE_STARPU_SYMBOL_H

struct sp_symbol {
    char name[512];  /* as its source has it; empty if its file was stripped */
    char place[128]; /* "solver+0x1a40": the same in every run, and what addr2line takes */
};

void sp_symbol_find(const void *function, struct sp_symbol *symbol);

#endif

/* Sets of the system's CPUs, and their text: "0-3,8". A zeroed one is empty. */
#ifndef SP_CORE_MODEL_CPUS_H
#define SP_CORE_MODEL_CPUS_H

#include <stdbool.h>
#include <stdint.h>

#define SP_MAX_CPUS 8192 /* the most that Linux can be built for */

struct sp_cpus {
    unsigned count;
    unsigned first_word, end_word; /* the words outside these are 0 */
    uint64_t words[SP_MAX_CPUS / 64];
};

bool sp_cpus_has(const struct sp_cpus *cpus, unsigned cpu);
void sp_cpus_add(struct sp_cpus *cpus, unsigned cpu);
void sp_cpus_join(struct sp_cpus *into, const struct sp_cpus *from);

/* How many are in both. */
unsigned sp_cpus_common(const struct sp_cpus *a, const struct sp_cpus *b);

/* Gives 0, or -EINVAL and an empty set for NULL and for what is no such text. */
int sp_cpus_parse(struct sp_cpus *cpus, const char *text);

/* In new memory, or NULL. */
char *sp_cpus_text(const struct sp_cpus *cpus);

#endif

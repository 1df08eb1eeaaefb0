#include "core/model/cpus.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

bool sp_cpus_has(const struct sp_cpus *cpus, unsigned cpu)
{
    return cpu < SP_MAX_CPUS && cpus->words[cpu / 64] >> cpu % 64 & 1;
}

static void add_bits(struct sp_cpus *cpus, unsigned word, uint64_t bits)
{
    if (!cpus->count || word < cpus->first_word)
        cpus->first_word = word;
    if (word >= cpus->end_word)
        cpus->end_word = word + 1;
    cpus->count += (unsigned)__builtin_popcountll(bits & ~cpus->words[word]);
    cpus->words[word] |= bits;
}

void sp_cpus_add(struct sp_cpus *cpus, unsigned cpu)
{
    add_bits(cpus, cpu / 64, UINT64_C(1) << cpu % 64);
}

void sp_cpus_join(struct sp_cpus *into, const struct sp_cpus *from)
{
    for (unsigned word = from->first_word; word < from->end_word; word++)
        add_bits(into, word, from->words[word]);
}

unsigned sp_cpus_common(const struct sp_cpus *a, const struct sp_cpus *b)
{
    unsigned count = 0;
    for (unsigned word = a->first_word; word < a->end_word; word++)
        count += (unsigned)__builtin_popcountll(a->words[word] & b->words[word]);
    return count;
}

/* SP_MAX_CPUS if the text starts with no CPU's number. */
static unsigned next_number(const char **text)
{
    if (**text < '0' || **text > '9')
        return SP_MAX_CPUS;
    unsigned long number = strtoul(*text, (char **)text, 10);
    return number < SP_MAX_CPUS ? (unsigned)number : SP_MAX_CPUS;
}

int sp_cpus_parse(struct sp_cpus *cpus, const char *text)
{
    *cpus = (struct sp_cpus){0};
    for (unsigned least = 0; text; text = *text == ',' ? text + 1 : NULL) {
        unsigned first = next_number(&text), last = first;
        if (*text == '-') {
            text++;
            last = next_number(&text);
        }
        if (first < least || last < first || last == SP_MAX_CPUS)
            break;
        for (least = first; least <= last; least++)
            sp_cpus_add(cpus, least);
        if (!*text)
            return 0;
    }
    *cpus = (struct sp_cpus){0};
    return -EINVAL;
}

char *sp_cpus_text(const struct sp_cpus *cpus)
{
    char *text = calloc(cpus->count + 1, sizeof ",8191"), *end = text;
    for (unsigned cpu = 64 * cpus->first_word; text && cpu < 64 * cpus->end_word; cpu++) {
        if (!sp_cpus_has(cpus, cpu))
            continue;
        if (!sp_cpus_has(cpus, cpu - 1))
            end += sprintf(end, "%s%u", end > text ? "," : "", cpu);
        else if (!sp_cpus_has(cpus, cpu + 1))
            end += sprintf(end, "-%u", cpu);
    }
    return text;
}

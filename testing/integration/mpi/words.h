/* The programs here take words that each switch something on. */
#ifndef WORDS_H
#define WORDS_H

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static char **words;

static inline bool asked(const char *word)
{
    for (char **given = words + 1; *given; given++)
        if (strcmp(*given, word) == 0)
            return true;
    return false;
}

#define EXPECT(condition)                                                                                    \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition), exit(3)))

#endif

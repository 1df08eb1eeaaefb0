/*
 * Numbers as JSON text, in any locale. A running program stores its profile every second, and printf's
 * "%.17g" would be most of that time.
 */
#ifndef SP_CORE_STORE_DIGITS_H
#define SP_CORE_STORE_DIGITS_H

#include <stdint.h>

#define SP_MOST_DIGITS 32

/* Each writes at most SP_MOST_DIGITS bytes and no NUL, and gives their end. */
char *sp_digits_whole(char *out, uint64_t number);
char *sp_digits_real(char *out, double number); /* a finite one; strtod reads every bit of it back */

#endif

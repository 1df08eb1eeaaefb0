/* Numbers for writers of millions of rows, for which printf is too slow. The caller alone uses the stream. */
#ifndef SP_TOOL_REPORT_EXPORT_DIGITS_H
#define SP_TOOL_REPORT_EXPORT_DIGITS_H

#include <stdint.h>
#include <stdio.h>

/* Writes number / 10^decimals, with that many digits after the point, of at most 18. */
static inline void sp_put_scaled(FILE *stream, uint64_t number, int decimals)
{
    char text[24];
    char *at = text + sizeof text;
    for (int place = 0; place < decimals; place++, number /= 10)
        *--at = (char)('0' + number % 10);
    if (decimals)
        *--at = '.';
    do
        *--at = (char)('0' + number % 10);
    while (number /= 10);
    for (; at < text + sizeof text; at++)
        putc_unlocked(*at, stream);
}

static inline void sp_put_signed(FILE *stream, int64_t number, int decimals)
{
    if (number < 0)
        putc_unlocked('-', stream);
    sp_put_scaled(stream, number < 0 ? -(uint64_t)number : (uint64_t)number, decimals);
}

static inline void sp_put_count(FILE *stream, uint64_t count)
{
    sp_put_scaled(stream, count, 0);
}

static inline void sp_put_seconds(FILE *stream, int64_t nanoseconds)
{
    sp_put_signed(stream, nanoseconds, 9);
}

#endif

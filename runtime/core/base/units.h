/* Numbers with their units, for readers. */
#ifndef SP_CORE_BASE_UNITS_H
#define SP_CORE_BASE_UNITS_H

enum sp_unit {
    SP_UNIT_TEXT,
    SP_UNIT_COUNT,
    SP_UNIT_SECONDS,
    SP_UNIT_SHARE, /* 0 to 1; a reader sees a percentage */
    SP_UNIT_NUMBER,
    SP_UNIT_BYTES
};

/* A number as a reader sees it: "1.25 ms", "93.1%", "4.19 MB", or "-" if unknown. Use as `.text`. */
struct sp_shown {
    char text[32];
};
struct sp_shown sp_shown(enum sp_unit unit, double number);

#endif

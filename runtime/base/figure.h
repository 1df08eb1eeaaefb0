/* Numbers with their units, for readers. */
#ifndef SP_BASE_FIGURE_H
#define SP_BASE_FIGURE_H

enum sp_unit {
    SP_UNIT_TEXT,
    SP_UNIT_COUNT,
    SP_UNIT_SECONDS,
    SP_UNIT_SHARE, /* 0 to 1; a reader sees a percentage */
    SP_UNIT_NUMBER,
    SP_UNIT_BYTES
};

/* A figure as a reader sees it: "1.25 ms", "93.1%", "4.19 MB", or "-" if unknown. Use as `.text`. */
struct sp_figure {
    char text[32];
};
struct sp_figure sp_figure(enum sp_unit unit, double number);

#endif

#include "core/render/text.h"

#include "core/base/text.h"

#include <string.h>

enum {
    PAGE_WIDTH = 100,
    MARGIN = 2,
    MAX_INDENT = 40,
    NARROW_TEXT = 16,
    NARROWEST_TEXT = 7,
    MAX_COLUMNS = 32
};

struct page {
    FILE *out;
    size_t printed; /* columns of this line */
    bool failed;
};

struct layout {
    size_t width[MAX_COLUMNS]; /* 0 for a column that is not shown */
    size_t gap;
};

static void new_line(struct page *page)
{
    fputc('\n', page->out);
    page->printed = 0;
}

static void move_to(struct page *page, size_t column)
{
    for (; page->printed < column; page->printed++)
        fputc(' ', page->out);
}

/* Prints `length` bytes from `column` on, and goes on in the next line at the edge of the page. */
static void put(struct page *page, size_t column, const char *text, size_t length)
{
    move_to(page, column);
    for (const char *end = text + length; text < end;) {
        char character[5] = {*text++};
        for (size_t size = 1; size < 4 && text < end && (*text & 0xc0) == 0x80; size++)
            character[size] = *text++;
        size_t width = character[1] ? sp_text_width(character) : 1;
        if (page->printed + width > PAGE_WIDTH) {
            new_line(page);
            move_to(page, column);
        }
        fputs(character, page->out);
        page->printed += width;
    }
}

static size_t indent_of(const struct sp_cell *cell)
{
    return 2 * cell->indent < MAX_INDENT ? 2 * (size_t)cell->indent : MAX_INDENT;
}

/* In new memory. */
static char *cell_text(struct page *page, const struct sp_table *table, size_t row, size_t column)
{
    const struct sp_cell *cell = sp_table_cell(table, row, column);
    enum sp_unit unit = table->columns[column].unit;
    char *text = unit != SP_UNIT_TEXT ? strdup(sp_cell_shown(unit, cell).text)
                                      : sp_text_escaped(cell->known ? cell->text : "", "\\");
    page->failed |= !text;
    return text;
}

/* Takes from the widest text column, down to `least`, until the total fits the room. Gives the new total. */
static size_t narrow(const struct sp_table *table, struct layout *layout, size_t total, size_t room,
                     size_t least)
{
    for (; total > room; total--) {
        size_t *widest = &least;
        for (size_t column = 0; column < table->column_count; column++)
            if (table->columns[column].unit == SP_UNIT_TEXT && layout->width[column] > *widest)
                widest = &layout->width[column];
        if (widest == &least)
            break;
        --*widest;
    }
    return total;
}

/* Text columns give up what the page lacks; a text that no longer fits gets a line of its own. */
static struct layout lay_out(struct page *page, const struct sp_table *table)
{
    struct layout layout = {.gap = 2};
    size_t total = MARGIN, gaps = 0;
    for (size_t column = 0; column < table->column_count; column++) {
        if (!sp_table_shows(table, column))
            continue;
        size_t *width = &layout.width[column];
        *width = strlen(table->columns[column].heading);
        for (size_t row = 0; row < sp_table_rows(table); row++) {
            char *text = cell_text(page, table, row, column);
            size_t needed = indent_of(sp_table_cell(table, row, column)) + (text ? sp_text_width(text) : 0);
            *width = needed > *width && needed < PAGE_WIDTH / 2 ? needed : *width;
            free(text);
        }
        gaps += total > MARGIN;
        total += *width;
    }

    total = narrow(table, &layout, total, PAGE_WIDTH - 2 * gaps, NARROW_TEXT);
    if (total + 2 * gaps > PAGE_WIDTH)
        layout.gap = 1;
    narrow(table, &layout, total, PAGE_WIDTH - layout.gap * gaps, NARROWEST_TEXT);
    return layout;
}

static void print_cell(struct page *page, size_t left, size_t width, bool flush_left, const char *text)
{
    size_t needed = sp_text_width(text);
    if (!needed)
        return;
    size_t start = flush_left || needed > width ? left : left + width - needed;
    bool overhangs = start + needed > PAGE_WIDTH && start > PAGE_WIDTH / 2;
    if (page->printed && (page->printed >= start || overhangs))
        new_line(page);
    if (overhangs)
        start = needed < PAGE_WIDTH / 2 ? PAGE_WIDTH - needed : MARGIN;
    put(page, start, text, strlen(text));
}

/* Row SP_NONE is the headings. */
static void print_row(struct page *page, const struct sp_table *table, const struct layout *layout,
                      size_t row)
{
    size_t left = MARGIN;
    for (size_t column = 0; column < table->column_count; column++) {
        size_t width = layout->width[column];
        if (!width)
            continue;
        bool is_text = table->columns[column].unit == SP_UNIT_TEXT;
        if (page->printed > left)
            new_line(page);
        if (row == SP_NONE) {
            print_cell(page, left, width, is_text, table->columns[column].heading);
        } else {
            char *text = cell_text(page, table, row, column);
            print_cell(page, left + indent_of(sp_table_cell(table, row, column)), width, is_text,
                       text ? text : "");
            free(text);
        }
        left += width + layout->gap;
    }
    new_line(page);
}

/* Breaks lines between words, and within a name that is longer than a line. A path stays whole, to be copied.
 */
static void print_remark(struct page *page, const char *remark)
{
    char *text = sp_text_escaped(remark, "");
    page->failed |= !text;
    for (char *rest = text, *word; (word = strsep(&rest, " "));) {
        size_t width = sp_text_width(word);
        if (page->printed && page->printed + 1 + width > PAGE_WIDTH)
            new_line(page);
        size_t column = page->printed ? page->printed + 1 : MARGIN;
        if (!strchr(word, '/')) {
            put(page, column, word, strlen(word));
            continue;
        }
        move_to(page, column);
        fputs(word, page->out);
        page->printed += width;
    }
    new_line(page);
    free(text);
}

static void print_table(struct page *page, const struct sp_table *table)
{
    new_line(page);
    if (table->title)
        fprintf(page->out, "%s\n", table->title);
    if (sp_table_rows(table) && table->column_count <= MAX_COLUMNS) {
        struct layout layout = lay_out(page, table);
        print_row(page, table, &layout, SP_NONE);
        for (size_t row = 0; row < sp_table_rows(table); row++)
            print_row(page, table, &layout, row);
    }
    SP_EACH (remark, table->remarks)
        print_remark(page, *remark);
    if (table->command) {
        char *command = sp_text_escaped(table->command, "");
        page->failed |= !command;
        fprintf(page->out, "%*s%s\n", 2 * MARGIN, "", command ? command : "");
        free(command);
    }
}

/* In new memory, or NULL. */
static char *text_of(const struct sp_tables *tables, size_t *length)
{
    char *text = NULL;
    struct page page = {.out = open_memstream(&text, length)};
    if (!page.out)
        return NULL;
    locale_t locale = sp_locale_enter();
    SP_EACH (table, tables->list)
        print_table(&page, table);
    sp_locale_leave(locale);
    page.failed |= ferror(page.out) != 0;
    page.failed |= fclose(page.out) != 0;
    if (!page.failed)
        return text;
    free(text);
    return NULL;
}

size_t sp_tables_lines(const struct sp_tables *tables)
{
    size_t length = 0;
    char *text = text_of(tables, &length);
    size_t lines = 0;
    for (size_t i = 0; text && i < length; i++)
        lines += text[i] == '\n';
    free(text);
    return lines;
}

int sp_tables_print(FILE *stream, const struct sp_tables *tables)
{
    /* One write, since stderr is not buffered and other threads and ranks print on it too. */
    size_t length = 0;
    char *text = text_of(tables, &length);
    int status = text ? 0 : -ENOMEM;
    errno = 0;
    if (!status && (fwrite(text, 1, length, stream) < length || fflush(stream)))
        status = errno ? -errno : -EIO;
    free(text);
    return status;
}

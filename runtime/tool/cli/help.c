#include "tool/cli/help.h"

#include "tool/cli/terminal.h"

#include <string.h>

enum {
    PAGE_WIDTH = 80,
    OPTION_WIDTH = 28
};

static void print_heading(FILE *stream, const char *heading)
{
    struct sp_style style = sp_heading_style(stream);
    fprintf(stream, "%s%s%s", style.on, heading, style.off);
}

/* Prints up to the end of the text's line, wrapped, from a cursor that stands at `indent`. Gives the rest. */
static const char *print_paragraph(FILE *stream, const char *text, int indent)
{
    int column = indent;
    while (*text && *text != '\n') {
        int length = (int)strcspn(text, " \n");
        if (column > indent && column + 1 + length > PAGE_WIDTH)
            column = fprintf(stream, "\n%*s", indent, "") - 1;
        column += fprintf(stream, "%s%.*s", column > indent ? " " : "", length, text);
        text += length + (text[length] == ' ');
    }
    fputc('\n', stream);
    return text + (*text == '\n');
}

static void print_option(FILE *stream, const struct sp_option *option)
{
    int column = option->letter ? fprintf(stream, "  -%c, ", option->letter) : fprintf(stream, "      ");
    column += fprintf(stream, "--%s%s%s", option->name, option->value ? " " : "",
                      option->value ? option->value : "");
    if (column + 2 > OPTION_WIDTH)
        column = fprintf(stream, "\n") - 1;
    fprintf(stream, "%*s", OPTION_WIDTH - column, "");
    print_paragraph(stream, option->help, OPTION_WIDTH);
}

static void print_examples(FILE *stream, const char *lines)
{
    print_heading(stream, strchr(lines, '\n') ? "\nExamples:\n" : "\nExample:\n");
    while (*lines) {
        int length = (int)strcspn(lines, "\n");
        fprintf(stream, "  %.*s\n", length, lines);
        lines += length + (lines[length] == '\n');
    }
}

int sp_help_command(FILE *stream, const void *command)
{
    const struct sp_command *shown = command;
    print_heading(stream, "Usage:");
    fprintf(stream, " starprof %s%s%s\n", shown->name, *shown->usage ? " " : "", shown->usage);
    for (const char *rest = shown->description; *rest;) {
        fputc('\n', stream);
        rest = print_paragraph(stream, rest, 0);
    }
    print_heading(stream, "\nOptions:\n");
    for (const struct sp_option *option = shown->options; option && option->name; option++)
        print_option(stream, option);
    print_option(stream, &(struct sp_option){"help", 'h', NULL, "Print this help."});
    print_examples(stream, shown->example);
    return 0;
}

int sp_help_overview(FILE *stream, const void *unused)
{
    (void)unused;
    print_heading(stream, "Usage:");
    fputs(" starprof COMMAND [OPTION]... [ARGUMENT]...\n\n"
          "Tells where the workers of a StarPU program spent their time, and why.\n",
          stream);
    print_heading(stream, "\nCommands:\n");
    for (const struct sp_command *const *command = sp_commands; *command; command++)
        fprintf(stream, "  %-9s %s\n", (*command)->name, (*command)->summary);
    print_heading(stream, "\nOptions:\n");
    print_option(stream,
                 &(struct sp_option){"help", 'h', NULL, "Print this help, or after a command its own."});
    print_option(stream, &(struct sp_option){"version", 'V', NULL, "Print the version."});
    print_examples(stream, "starprof run --trace -o profile -- ./solver -n 4000\n"
                           "starprof report profile --format html -o report.html");
    fputs("\nExit status: 0 success, 1 a failed check or a regression, 2 bad usage or input.\n"
          "For more: man starprof\n",
          stream);
    return 0;
}

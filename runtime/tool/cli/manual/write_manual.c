/* write_manual FRAME PAGE: copies the frame, with its lines @TITLE@, @SYNOPSIS@ and @COMMANDS@ filled in. */
#include "config.h"
#include "tool/cli/cli.h"

#include <string.h>

/* Prints text as roff, with `line_break` in place of each newline, and ends the line. */
static void print_text(FILE *page, const char *text, const char *line_break)
{
    for (fputs("\\&", page); *text; text++) {
        if (*text == '\n')
            fprintf(page, "%s\\&", line_break);
        else if (*text == '\'')
            fputs("\\(aq", page);
        else if (*text == '\\')
            fputs("\\e", page);
        else
            fprintf(page, "%s%c", *text == '-' ? "\\" : "", *text);
    }
    fputc('\n', page);
}

static void print_option(FILE *page, const struct sp_option *option)
{
    char line[128], letter[8] = "";
    if (option->letter)
        snprintf(letter, sizeof letter, "-%c, ", option->letter);
    snprintf(line, sizeof line, "%s--%s %s", letter, option->name, option->value ? option->value : "");
    fputs(".TP\n.B\n", page);
    print_text(page, line, "");
    print_text(page, option->help, "\n");
}

static void print_command(FILE *page, const struct sp_command *command)
{
    fprintf(page, ".SS starprof %s\n", command->name);
    print_text(page, command->description, "\n.PP\n");
    for (const struct sp_option *option = command->options; option && option->name; option++)
        print_option(page, option);
    fputs(".PP\n.RS 2\n.EX\n", page);
    print_text(page, command->example, "\n");
    fputs(".EE\n.RE\n", page);
}

static void print_synopsis(FILE *page, const struct sp_command *command)
{
    fprintf(page, ".SY \"starprof %s\"\n", command->name);
    print_text(page, command->usage, "");
}

static void print_each(FILE *page, void (*print)(FILE *, const struct sp_command *))
{
    for (const struct sp_command *const *command = sp_commands; *command; command++)
        print(page, *command);
}

static int write_page(FILE *page, const void *frame_path)
{
    FILE *frame = fopen(frame_path, "r");
    if (!frame)
        return -errno;
    for (char line[512]; fgets(line, sizeof line, frame);) {
        if (strcmp(line, "@TITLE@\n") == 0)
            fputs(".TH STARPROF 1 \"\" \"starprof " SP_VERSION "\" \"User Commands\"\n", page);
        else if (strcmp(line, "@SYNOPSIS@\n") == 0)
            print_each(page, print_synopsis);
        else if (strcmp(line, "@COMMANDS@\n") == 0)
            print_each(page, print_command);
        else
            fputs(line, page);
    }
    fclose(frame);
    return 0;
}

int main(int count, char **words)
{
    return count == 3 ? sp_cli_write(words[2], write_page, words[1]) : sp_cli_fail("give a frame and a page");
}

#include "config.h"
#include "tool/cli/help.h"

#include <getopt.h>
#include <signal.h>
#include <string.h>
#include <strings.h>

enum {
    MAX_OPTIONS = 16,
    FIRST_LONG_OPTION = 256 /* getopt's value for an option that has no letter, plus its place in the table */
};

struct getopt_tables {
    struct option options[MAX_OPTIONS + 2];
    char letters[2 * MAX_OPTIONS + 4];
};

static void build_tables(struct getopt_tables *tables, const struct sp_command *command)
{
    *tables = (struct getopt_tables){0};
    char *letters = stpcpy(tables->letters, command->takes_program ? "+:h" : ":h");
    int count = 0;
    for (const struct sp_option *option = command->options; option && option->name && count < MAX_OPTIONS;
         option++, count++) {
        tables->options[count] =
            (struct option){option->name, option->value ? required_argument : no_argument, NULL,
                            option->letter ? option->letter : FIRST_LONG_OPTION + count};
        if (option->letter)
            *letters++ = option->letter;
        if (option->letter && option->value)
            *letters++ = ':';
    }
    tables->options[count] = (struct option){"help", no_argument, NULL, 'h'};
}

static int refuse_option(const struct sp_arguments *arguments, int found, const char *word)
{
    if (found == ':')
        return sp_cli_misuse(arguments, "%s needs a value", word);
    if (strncmp(word, "--", 2) == 0 && optopt)
        return sp_cli_misuse(arguments, "%.*s takes no value", (int)strcspn(word, "="), word);
    if (optopt)
        return sp_cli_misuse(arguments, "%s has no option -%c", arguments->command->name, optopt);
    return sp_cli_misuse(arguments, "%s has no option %s", arguments->command->name, word);
}

/* `words` start with the command's name. */
static int read_options(struct sp_arguments *arguments, int count, char **words, bool *wants_help)
{
    struct getopt_tables tables;
    build_tables(&tables, arguments->command);
    for (int found; (found = getopt_long(count, words, tables.letters, tables.options, NULL)) != -1;) {
        if (found == '?' || found == ':')
            return refuse_option(arguments, found, words[optind - 1]);
        *wants_help |= found == 'h';
        const struct option *option = tables.options;
        while (option->val != found)
            option++;
        struct sp_given_option *given = sp_array_push(&arguments->options);
        if (!given)
            return sp_cli_fail("there is not enough memory");
        *given = (struct sp_given_option){option->name, option->has_arg ? optarg : ""};
        if (option->has_arg && !*optarg)
            return sp_cli_misuse(arguments, "--%s has an empty value", option->name);
    }
    arguments->operands = words + optind;
    arguments->operand_count = (size_t)(count - optind);
    return SP_EXIT_OK;
}

static int check_and_run(const struct sp_arguments *arguments)
{
    const struct sp_command *command = arguments->command;
    if (arguments->operand_count < command->min_operands)
        return sp_cli_misuse(arguments, "%s lacks an argument", command->name);
    if (arguments->operand_count > command->max_operands)
        return sp_cli_misuse(arguments, "\"%s\" is an argument too many",
                             arguments->operands[command->max_operands]);
    if (command->takes_program && !SP_HAVE_STARPU)
        return sp_cli_fail("%s cannot measure a program: " SP_WITHOUT_STARPU, command->name);
    /* A write past `ulimit -f` should fail with a message. A measured program keeps its own dispositions. */
    if (!command->takes_program)
        signal(SIGXFSZ, SIG_IGN);
    return command->run(arguments);
}

static int run_command(const struct sp_command *command, int count, char **words)
{
    struct sp_arguments arguments = {.command = command};
    bool wants_help = false;
    int status = read_options(&arguments, count, words, &wants_help);
    if (!status)
        status = wants_help ? sp_cli_print_help(sp_help_command, command) : check_and_run(&arguments);
    sp_progress_end();
    sp_array_free(&arguments.options);
    return status;
}

static const struct sp_command *find_command(const char *name)
{
    char names[256] = "";
    for (const struct sp_command *const *command = sp_commands; *command; command++) {
        if (strcasecmp((*command)->name, name) == 0)
            return *command;
        size_t used = strlen(names);
        snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", (*command)->name);
    }
    sp_message("\"%s\" is not a command; the commands are %s. To profile a program: starprof run -- PROGRAM",
               name, names);
    return NULL;
}

static int print_version(FILE *stream, const void *unused)
{
    (void)unused;
    return fputs("starprof " SP_VERSION "\n", stream) < 0 ? -errno : 0;
}

int main(int count, char **words)
{
    if (count < 2) {
        sp_help_overview(stderr, NULL);
        return SP_EXIT_BAD_INPUT;
    }
    const char *first = words[1];
    if (strcmp(first, "--version") == 0 || strcmp(first, "-V") == 0)
        return sp_cli_write(NULL, print_version, NULL);
    bool wants_help = strcmp(first, "--help") == 0 || strcmp(first, "-h") == 0 || strcmp(first, "help") == 0;
    if (wants_help && count == 2)
        return sp_cli_print_help(sp_help_overview, NULL);

    const struct sp_command *command = find_command(wants_help ? words[2] : first);
    if (!command)
        return SP_EXIT_BAD_INPUT;
    return wants_help ? sp_cli_print_help(sp_help_command, command)
                      : run_command(command, count - 1, words + 1);
}

/*
 * What the commands share. To add one: define its struct sp_command in a file of its own, declare it below,
 * and list it in commands.c. Parsing, --help and the man page all follow from that struct.
 */
#ifndef SP_TOOL_CLI_CLI_H
#define SP_TOOL_CLI_CLI_H

#include "core/base/choices.h"
#include "tool/report/report.h"
#include "tool/run/load.h"

#define SP_WITHOUT_STARPU                                                                                    \
    "this starprof was built without StarPU, and only reads runs. Install one that measures with "           \
    "./build.sh install PREFIX"

enum sp_exit {
    SP_EXIT_OK,
    SP_EXIT_CHECK_FAILED, /* or a regression */
    SP_EXIT_BAD_INPUT     /* or bad usage */
};

/* A table of options ends with a NULL name. */
struct sp_option {
    const char *name;  /* "output", for --output */
    char letter;       /* or 0 */
    const char *value; /* "DIR", or NULL if it takes none */
    const char *help;  /* a sentence */
};

struct sp_given_option {
    const char *name;
    const char *value; /* "" if the option takes none */
};

struct sp_arguments {
    const struct sp_command *command;
    SP_ARRAY(struct sp_given_option) options; /* in the order given, with repeats */
    char **operands;                          /* ends with NULL */
    size_t operand_count;
};

struct sp_command {
    const char *name;
    const char *usage;       /* what follows the name */
    const char *summary;     /* a few words, for the list of commands */
    const char *description; /* each line is a paragraph */
    const char *example;     /* each line is a command */
    const struct sp_option *options;
    size_t min_operands, max_operands;
    bool takes_program;                               /* options end at the first operand */
    int (*run)(const struct sp_arguments *arguments); /* gives the exit status */
};

extern const struct sp_command sp_command_run, sp_command_report, sp_command_export, sp_command_view,
    sp_command_import, sp_command_predict, sp_command_diff, sp_command_sweep, sp_command_tune,
    sp_command_adapt, sp_command_info;

/* Ends with NULL. */
extern const struct sp_command *const sp_commands[];

/* The last value given for the option, or NULL. */
const char *sp_cli_option(const struct sp_arguments *arguments, const char *name);

/* Every function below that gives an int gives SP_EXIT_OK, or SP_EXIT_BAD_INPUT after saying why. */

/* Reads an option that is one of the choices, or with `several` a comma list. Leaves `value` if not given. */
int sp_cli_choice(const struct sp_arguments *arguments, const char *name, const struct sp_choice *choices,
                  bool several, unsigned *value);

/* Not a status: the format that the path's extension names, or `otherwise`. The path may be NULL. */
unsigned sp_cli_format_of(const char *path, const struct sp_choice *formats, unsigned otherwise);

/* Loads a run, and says which if there are several. Free it with sp_run_free in either case. */
int sp_cli_load(struct sp_run *run, const char *path, enum sp_trace_need need);

/* Its two steps, between which a run can be narrowed instead. See sp_run_load_ranks and sp_run_complete. */
int sp_cli_open(struct sp_run *run, const char *path, enum sp_trace_need need, const sp_rank_choice *ranks);
int sp_cli_complete(struct sp_run *run);

/* The same, but only finds its folder. */
int sp_cli_find(struct sp_run *run, const char *path);

/* A pattern for mkstemp or mkdtemp, under TMPDIR. NULL without memory. */
char *sp_cli_scratch_pattern(void);

/* Gives 0 or a negative errno. */
typedef int sp_cli_writer(FILE *stream, const void *what);

/* Writes to standard output if the path is NULL or "-". A file is replaced only once all of it is written. */
int sp_cli_write(const char *path, sp_cli_writer *write, const void *what);

/* The same to standard output, for text that is all our own and may have colours. */
int sp_cli_print_help(sp_cli_writer *write, const void *what);

/* Print the message, and give SP_EXIT_BAD_INPUT. The second adds the command's usage. */
#define sp_cli_fail(...) (sp_cli_complain(NULL, __VA_ARGS__), SP_EXIT_BAD_INPUT)
#define sp_cli_misuse(arguments, ...) (sp_cli_complain((arguments)->command, __VA_ARGS__), SP_EXIT_BAD_INPUT)
void sp_cli_complain(const struct sp_command *command, const char *format, ...) SP_PRINTF(2);

/*
 * On a terminal, shows what is being done and for how long, once it has taken half a second. Beginning
 * replaces the label, which is not copied. End it before printing.
 */
void sp_progress_begin(const char *label);
void sp_progress_end(void);

#endif

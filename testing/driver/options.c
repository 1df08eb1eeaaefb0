#include "options.h"
#include "core/base/choices.h"
#include "operations.h"

#include <getopt.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

/* A choice is typed as its name, its first letter or its code, which is CBLAS's and fills its column. */
struct choice {
    const char *name;
    int code;
};

static const struct choice sides[] = {{"Left", 141}, {"Right", 142}, {0}};
static const struct choice triangles[] = {{"Upper", 121}, {"Lower", 122}, {0}};
static const struct choice transpositions[] = {{"NoTrans", 111}, {"Trans", 112}, {"ConjTrans", 113}, {0}};
static const struct choice diagonals[] = {{"NonUnit", 131}, {"Unit", 132}, {0}};
static const struct choice placements[] = {{"C", STARPROF_PLACE_AT_C}, {"A", STARPROF_PLACE_AT_A}, {0}};

static const struct description {
    const char *name; /* also the title of a parameter's column */
    char letter;
    const char *argument, *help; /* no argument: a flag */
    int least, usual;
    const struct choice *choices; /* the first is the usual one */
} table[OPTION_COUNT] = {
    [OPERATION] = {"op", 'o', "NAME", .help = "the operation, after a precision: s, d (default), c or z"},
    [TILE_SIZE] = {"nb", 'b', "N", "tile size", .least = 1, .usual = STARPROF_DEFAULT_TILE_SIZE},
    [INNER_BLOCK] = {"ib", 'i', "N", "inner block of QR", .least = 1, .usual = STARPROF_DEFAULT_INNER_BLOCK},
    [SIDE] = {"side", 0, "WORD", "side of A in trsm, or of Q", .choices = sides},
    [UPLO] = {"uplo", 0, "WORD", "triangle", .choices = triangles},
    [TRANS] = {"transA", 0, "WORD", "form of A, or of Q", .choices = transpositions},
    [TRANS_B] = {"transB", 0, "WORD", "form of B", .choices = transpositions},
    [DIAG] = {"diag", 0, "WORD", "diagonal of a triangle", .choices = diagonals},
    [PLACEMENT] = {"place", 0, "WORD", "whose tiles' ranks run gemm's tasks", .choices = placements},
    [M] = {"m", 'm', "N", "rows (default: as -n)", .usual = LIKE_N},
    [N] = {"n", 'n', "N", "columns, or the order", .usual = 1000},
    [K] = {"k", 'k', "N", "inner dimension, or reflectors (default: as -n)", .usual = LIKE_N},
    [RIGHT_HAND_SIDES] = {"nrhs", 'r', "N", "right-hand sides", .usual = 1},
    [WORKERS] = {"threads", 't', "N", "CPU workers of each rank (default: StarPU's choice)", .least = 1},
    [GPUS] = {"gpus", 'g', "N",
              .help = "GPUs of each rank, which make the default tile size 2048 (default: 0)"},
    [GRID_ROWS] = {"P", 'P', "N", "rows of the grid, which divide the ranks", .least = 1, .usual = 1},
    [REPEATS] = {"niter", 'l', "N", "runs of each combination", .least = 1, .usual = 1},
    [NO_WARM_UP] = {"nowarmup", 'w', .help = "leave out the untimed first run of each operation"},
    [CHECK] = {"check", 'c', .help = "check each result by its scaled residual"},
    [TRACE] = {"trace", 'T', .help = "record the timed runs in StarPU's FxT trace"},
    [PROFILE] = {"profile", 0, .help = "print the kernel, efficiency and pruning reports on stderr"},
    [HUMAN] = {"human", 'H', .help = "align the columns, and name the choices"},
    [HELP] = {"help", 'h', .help = "print this"},
};

/* A GPU needs tiles of this size to come near its peak. */
#define TILE_SIZE_FOR_GPUS 2048

/* What getopt_long gives for an option without a letter, plus its id. */
#define LONG_ONLY 256

static int code_of(enum option_id id)
{
    return table[id].letter ? table[id].letter : LONG_ONLY + (int)id;
}

static void name_choices(const struct choice *choices, char *out, size_t size)
{
    for (int length = 0; choices->name && (size_t)length < size; choices++)
        length += snprintf(out + length, size - (size_t)length, "%s%s", length ? ", " : "", choices->name);
}

static int parse_choice(enum option_id id, const char *text, int *value, struct sp_error *error)
{
    char known[64];
    for (const struct choice *choice = table[id].choices; choice->name; choice++) {
        snprintf(known, sizeof known, "%d", choice->code);
        if (!strcmp(text, known) || !strncasecmp(text, choice->name, text[1] ? SIZE_MAX : 1)) {
            *value = (unsigned char)choice->name[0];
            return 0;
        }
    }
    name_choices(table[id].choices, known, sizeof known);
    return sp_fail(error, -EINVAL, "'%s' is none of %s", text, known);
}

static int parse_range(enum option_id id, const char *text, struct range *range, struct sp_error *error)
{
    long long numbers[] = {0, 0, 1};
    size_t count = 0;
    for (const char *next = text; next;) {
        char *end;
        long long number = strtoll(next, &end, 10);
        const char *rest = end + strspn(end, " \t\r\n");
        if (end == next || (*rest && *rest != ':') || count == SP_LENGTH(numbers))
            return sp_fail(error, -EINVAL, "'%s' is neither a whole number nor START:END[:STEP]", text);
        if (number > INT_MAX)
            return sp_fail(error, -EINVAL, "'%s' is past the limit of %d", text, INT_MAX);
        numbers[count++] = number;
        next = *rest ? rest + 1 : NULL;
    }
    long long first = numbers[0], last = count > 1 ? numbers[1] : first, step = numbers[2];
    if (first < table[id].least)
        return sp_fail(error, -EINVAL, "%lld is %s: give %d or more", first,
                       first < 0 ? "negative" : "too small", table[id].least);
    if (step < 1)
        return sp_fail(error, -EINVAL, "the step of '%s' is %s: give 1 or more", text,
                       step ? "negative" : "zero");
    if (last < first)
        return sp_fail(error, -EINVAL, "'%s' ends before it starts: put the smaller number first", text);
    *range = (struct range){(int)first, (int)(last - (last - first) % step), (int)step};
    return 0;
}

static int parse_item(enum option_id id, const char *text, struct range *range, struct sp_error *error)
{
    if (id != OPERATION && !table[id].choices)
        return parse_range(id, text, range, error);
    int value = 0;
    int status =
        id == OPERATION ? operation_find(text, &value, error) : parse_choice(id, text, &value, error);
    *range = (struct range){value, value, 1};
    return status;
}

static int add(struct options *options, enum option_id id, struct range range, struct sp_error *error)
{
    struct range *added = sp_array_push(&options->values[id]);
    if (!added)
        return sp_fail(error, -ENOMEM, "out of memory");
    *added = range;
    return 0;
}

static int parse_list(struct options *options, enum option_id id, const char *text, struct sp_error *error)
{
    struct sp_error cause = {"the value is empty"};
    char *copy = strdup(text), *rest = copy;
    int status = copy ? -EINVAL : sp_fail(&cause, -ENOMEM, "out of memory");
    for (const char *item; copy && (item = sp_list_next(&rest));) {
        struct range range;
        status = parse_item(id, item, &range, &cause);
        if (status || (status = add(options, id, range, &cause)))
            break;
    }
    free(copy);
    if (!status && id == REPEATS && options_smallest(options, id) != options_largest(options, id))
        status = sp_fail(&cause, -EINVAL, "give one number");
    if (status && table[id].letter)
        return sp_fail(error, status, "-%c: %s", table[id].letter, cause.text);
    return status ? sp_fail(error, status, "--%s: %s", table[id].name, cause.text) : 0;
}

static int parse_arguments(struct options *options, int argc, char **argv, struct sp_error *error)
{
    char letters[2 * OPTION_COUNT + 2] = ":", *letter = letters + 1;
    struct option names[OPTION_COUNT + 1] = {0};
    for (enum option_id id = 0; id < OPTION_COUNT; id++) {
        names[id] = (struct option){table[id].name, table[id].argument != NULL, NULL, code_of(id)};
        if (table[id].letter)
            letter += sprintf(letter, table[id].argument ? "%c:" : "%c", table[id].letter);
    }
    int status = 0;
    for (int code; !status && (code = getopt_long(argc, argv, letters, names, NULL)) != -1;) {
        enum option_id id = 0;
        while (id < OPTION_COUNT && code_of(id) != code)
            id++;
        if (code == ':')
            return sp_fail(error, -EINVAL, "%s needs a value", argv[optind - 1]);
        if (id == OPTION_COUNT && optopt && optopt < LONG_ONLY && !strchr(letters + 1, optopt))
            return sp_fail(error, -EINVAL, "there is no option -%c: see --help", optopt);
        if (id == OPTION_COUNT)
            return sp_fail(error, -EINVAL, "'%s' is not one of the options: see --help", argv[optind - 1]);
        status = table[id].argument ? parse_list(options, id, optarg, error)
                                    : add(options, id, (struct range){1, 1, 1}, error);
    }
    if (!status && optind < argc)
        return sp_fail(error, -EINVAL, "'%s' belongs to no option: write a list as a,b,c", argv[optind]);
    return status;
}

int options_parse(struct options *options, int argc, char **argv, struct sp_error *error)
{
    int status = parse_arguments(options, argc, argv, error);
    if (!status && !options->values[OPERATION].count && !options->values[HELP].count)
        return sp_fail(error, -EINVAL, "name an operation, as in -o dpotrf: see --help");
    for (enum option_id id = 0; !status && id < OPTION_COUNT; id++) {
        int usual = table[id].choices ? table[id].choices->name[0] : table[id].usual;
        if (id == TILE_SIZE && options_largest(options, GPUS) > 0)
            usual = TILE_SIZE_FOR_GPUS;
        if (!options->values[id].count)
            status = add(options, id, (struct range){usual, usual, 1}, error);
    }
    return status;
}

void options_free(struct options *options)
{
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        sp_array_free(&options->values[id]);
}

static void print_option(FILE *stream, const struct description *option)
{
    char usage[64], choices[64];
    snprintf(usage, sizeof usage, "--%s %s", option->name, option->argument ? option->argument : "");
    if (option->letter)
        fprintf(stream, "  -%c, %-15s %s", option->letter, usage, option->help);
    else
        fprintf(stream, "      %-15s %s", usage, option->help);
    if (option->choices) {
        name_choices(option->choices + 1, choices, sizeof choices);
        fprintf(stream, ": %s (default), %s", option->choices->name, choices);
    } else if (option->usual > 0) {
        fprintf(stream, " (default: %d)", option->usual);
    }
    fputc('\n', stream);
}

void options_print_help(FILE *stream)
{
    fputs("usage: starprof-testing -o OPERATION [OPTION...]\n\n"
          "Times, checks and profiles tiled linear algebra, alone or under mpirun. A value is a list a,b,c\n"
          "or a range START:END[:STEP] with both ends, and every combination runs.\n\n",
          stream);
    for (enum option_id id = 0; id < OPTION_COUNT; id++)
        print_option(stream, &table[id]);
    fputs("\nOperations, and their parameters:\n", stream);
    for (const struct operation *operation = operations; operation->name; operation++) {
        fprintf(stream, "  %-13s", operation->name);
        for (enum option_id id = FIRST_PARAMETER; id <= LAST_PARAMETER; id++)
            if (operation_takes(operation, id))
                fprintf(stream, " %s", table[id].name);
        fputc('\n', stream);
    }
    fputs("\nExit status: 0 success, 1 a failed check, 2 bad usage.\n", stream);
}

int options_smallest(const struct options *options, enum option_id id)
{
    int smallest = INT_MAX;
    SP_EACH (range, options->values[id])
        smallest = range->first < smallest ? range->first : smallest;
    return smallest;
}

int options_largest(const struct options *options, enum option_id id)
{
    int largest = INT_MIN;
    SP_EACH (range, options->values[id])
        largest = range->last > largest ? range->last : largest;
    return largest;
}

struct cursor options_first(const struct options *options, enum option_id id)
{
    return (struct cursor){0, options->values[id].items->first};
}

bool options_next(const struct options *options, enum option_id id, struct cursor *cursor)
{
    const struct range *ranges = options->values[id].items;
    if (cursor->value < ranges[cursor->range].last) {
        cursor->value += ranges[cursor->range].step;
        return true;
    }
    cursor->range = (cursor->range + 1) % options->values[id].count;
    cursor->value = ranges[cursor->range].first;
    return cursor->range > 0;
}

const char *option_column(enum option_id id)
{
    return table[id].name;
}

void option_format(enum option_id id, int value, bool human, char *out, size_t size)
{
    const struct choice *choice = table[id].choices;
    while (choice && choice->name[0] != value)
        choice++;
    if (choice && human)
        snprintf(out, size, "%s", choice->name);
    else
        snprintf(out, size, "%d", choice ? choice->code : value);
}

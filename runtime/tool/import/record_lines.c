#include "tool/import/record_lines.h"

#include <string.h>
#include <strings.h>

#define KEY_NAME(name) #name,
const char *const sp_key_names[SP_KEYS] = {SP_KEY_ROWS(KEY_NAME)};

/* Whether the record under way has its last field. In data.rec, the rank stands in the middle. */
static bool has_last_field(struct sp_record_lines *lines)
{
    return sp_record_value(lines, SP_KEY_MPIRank) && !sp_record_value(lines, SP_KEY_Handle);
}

int sp_record_lines_refuse(struct sp_record_lines *lines, const char *cause)
{
    return sp_fail(lines->error, -EINVAL, "%s is %s: line %zu %s", lines->name,
                   lines->records ? "damaged" : "not StarPU's tasks.rec", lines->line, cause);
}

static int end_record(struct sp_record_lines *lines)
{
    if (!lines->first_line)
        return 0;
    int status = lines->take(lines->context);
    lines->records++;
    lines->ranks_end_records |= has_last_field(lines);
    memset(lines->fields, 0, sizeof lines->fields);
    lines->text.count = lines->first_line = 0;
    lines->last_key = SP_KEYS;
    return status;
}

static int append(struct sp_record_lines *lines, const char *text)
{
    size_t size = strlen(text) + 1;
    if (sp_array_reserve(&lines->text, lines->text.count + size) || !lines->text.items)
        return -ENOMEM;
    memcpy(lines->text.items + lines->text.count, text, size);
    lines->text.count += size;
    return 0;
}

static int add_field(struct sp_record_lines *lines, const char *name, const char *value)
{
    enum sp_key key = 0;
    while (key < SP_KEYS &&
           ((*name ^ *sp_key_names[key]) & ~0x20 || strcasecmp(name, sp_key_names[key]) != 0))
        key++;
    /* StarPU leaves out the blank line after a task with end dependencies. */
    if (key <= SP_KEY_Src && (sp_record_value(lines, key) || has_last_field(lines))) {
        int status = end_record(lines);
        if (status)
            return status;
    }
    if (!lines->first_line)
        lines->first_line = lines->line;
    lines->last_key = key;
    if (key == SP_KEYS)
        return 0;
    if (sp_record_value(lines, key))
        return sp_record_lines_refuse(lines, "repeats a key of its record");
    lines->fields[key].at = lines->text.count;
    lines->fields[key].line = lines->line;
    return append(lines, value);
}

static int read_line(struct sp_record_lines *lines, char *line, size_t length)
{
    if (strlen(line) != length)
        return sp_record_lines_refuse(lines, "is not plain text; unpack the file, or save it as UTF-8");
    while (length && strchr(" \t\r\n", line[length - 1]))
        line[--length] = '\0';
    if (lines->line == 1 && strncmp(line, "\xef\xbb\xbf", 3) == 0)
        line += 3;
    line += strspn(line, " \t");
    if (!*line)
        return end_record(lines);

    size_t key_length = strspn(line, "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_");
    if (key_length && line[key_length] == ':') {
        line[key_length] = '\0';
        return add_field(lines, line, line + key_length + 1 + strspn(line + key_length + 1, " \t"));
    }
    if (*line == '#' || *line == '%')
        return 0;
    /* StarPU prints a name as it is, newlines and all. */
    if (lines->last_key == SP_KEY_Name || lines->last_key == SP_KEY_Model) {
        lines->text.items[lines->text.count - 1] = '\n';
        return append(lines, line);
    }
    return sp_record_lines_refuse(lines, "is not \"Key: value\"");
}

/* A last record with no blank line after it may lack fields, or digits. */
static int end_file(struct sp_record_lines *lines, bool line_is_whole)
{
    if (line_is_whole &&
        (!lines->first_line || sp_record_value(lines, SP_KEY_MPIRank) || !lines->ranks_end_records))
        return end_record(lines);
    /* Names are all that is lost with the end of data.rec. */
    if (sp_record_value(lines, SP_KEY_Handle))
        return end_record(lines);
    if (lines->line == 1)
        return sp_fail(lines->error, -EINVAL,
                       "%s is not StarPU's tasks.rec, or its lines do not end in line feeds", lines->name);
    if (!lines->records)
        return sp_fail(lines->error, -EINVAL,
                       "%s is cut short in its first record, or is not StarPU's tasks.rec", lines->name);
    lines->is_cut_short = true;
    return 0;
}

/* Whether a last line that lacks its newline is none the less all there. */
static bool ends_a_task(const char *line)
{
    size_t length = strlen(line);
    return strncmp(line, "MPIRank:", 8) == 0 && strchr("0123456789\r", line[length - 1]);
}

static int read_lines(struct sp_record_lines *lines, FILE *file)
{
    char *line = NULL;
    size_t capacity = 0;
    int status = 0;
    bool is_whole = true;
    for (ssize_t length; !status && is_whole && (length = getline(&line, &capacity, file)) > 0;) {
        lines->line++;
        is_whole = line[length - 1] == '\n' || ends_a_task(line) || strspn(line, " \t\r") == (size_t)length;
        if (is_whole)
            status = read_line(lines, line, (size_t)length);
    }
    free(line);
    if (!status && !feof(file))
        return sp_fail(lines->error, -EIO, "cannot read %s: %s", lines->name, strerror(errno));
    if (!status && !is_whole && sp_record_value(lines, SP_KEY_MPIRank))
        status = end_record(lines);
    return status ? status : end_file(lines, is_whole);
}

int sp_record_lines_read(struct sp_record_lines *lines, FILE *file)
{
    lines->last_key = SP_KEYS;
    int status = read_lines(lines, file);
    sp_array_free(&lines->text);
    return status;
}

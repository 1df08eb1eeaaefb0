/* Values of variables and options, read as people type them: in any letter case, with stray spaces. */
#ifndef SP_CORE_BASE_CHOICES_H
#define SP_CORE_BASE_CHOICES_H

#include <stdbool.h>
#include <stddef.h>

/* A table of choices ends with a NULL name. */
struct sp_choice {
    const char *name;
    unsigned value;
};

/* Cuts the next item that is not blank off a comma list, in place, and trims it. NULL at the end. */
char *sp_list_next(char **list);

/* The choice of that name, or NULL. */
const struct sp_choice *sp_choice_find(const struct sp_choice *choices, const char *name);

/* Writes "a, b, c". */
void sp_choice_names(const struct sp_choice *choices, char *out, size_t size);

/*
 * The bitwise or of the choices that the variable lists, or `fallback` if it lists no valid one. An unknown
 * name, or a second one where `several` is false, warns once and is passed over.
 */
unsigned sp_choice_from_variable(const char *variable, const struct sp_choice *choices, bool several,
                                 unsigned fallback);

/* A yes-or-no variable. */
bool sp_flag_from_variable(const char *variable, bool fallback);

#endif

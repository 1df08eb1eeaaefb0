/* Warnings for the user of a measured program, and errors that travel up to a command. */
#ifndef SP_CORE_BASE_MESSAGE_H
#define SP_CORE_BASE_MESSAGE_H

#define SP_PRINTF(format_index) __attribute__((format(printf, (format_index), (format_index) + 1)))

/* Prints "starprof: ...\n" on stderr in one piece, with control characters escaped. It is guarded. */
void sp_message(const char *format, ...) SP_PRINTF(1);

/* The same, unless this very text has been printed before. Goes quiet after 100 different texts. */
void sp_warn_once(const char *format, ...) SP_PRINTF(1);

/* What went wrong and how to cure it, as one sentence with no prefix and no newline. */
struct sp_error {
    char text[1024];
};

/* Fills in the error, and gives back `code`, a negative errno. */
#define sp_fail(error, code, ...) (sp_error_set((error), __VA_ARGS__), (code))
void sp_error_set(struct sp_error *error, const char *format, ...) SP_PRINTF(2);

#endif

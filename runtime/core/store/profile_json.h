/* A profile, of one rank or several, as JSON: what a run stores and what ranks send. See docs/format.md. */
#ifndef SP_CORE_STORE_PROFILE_JSON_H
#define SP_CORE_STORE_PROFILE_JSON_H

#include "core/model/profile.h"

#include <stdio.h>

/* Goes up only when an older reader would misread a file. New keys are passed over, and need no version. */
#define SP_FORMAT_VERSION 1

#define SP_MAX_RANKS (1 << 24)

/* Takes 64 kB of memory, whatever the profile's size. Gives 0 or a negative errno. Does not flush. */
int sp_profile_write(FILE *stream, const struct sp_profile *profile);

/*
 * Reads into an empty profile, which is to be freed in either case. `name` stands for the stream in the
 * error. Gives 0, -ENOTSUP for a newer version, -EINVAL for any other bad content, -EIO or -ENOMEM.
 */
int sp_profile_read(FILE *stream, const char *name, struct sp_profile *profile, struct sp_error *error);

/* The same to and from memory. The text ends with a NUL that `length` leaves out. NULL without memory. */
char *sp_profile_to_text(const struct sp_profile *profile, size_t *length);
int sp_profile_from_text(const char *text, size_t length, const char *name, struct sp_profile *profile,
                         struct sp_error *error);

#endif

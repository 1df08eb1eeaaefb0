/* Rows from the JSON objects that hold them. */
#ifndef SP_CORE_STORE_FIELD_READ_H
#define SP_CORE_STORE_FIELD_READ_H

#include "core/store/fields.h"

#include <jansson.h>

/* Fills in the row, whose texts then belong to the object. Gives 0, or -EINVAL and says which field is wrong.
 */
int sp_fields_read(const struct sp_field *fields, const json_t *object, void *row, struct sp_error *error);

#endif

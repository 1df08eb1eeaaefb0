/* The calls that make a handle. Data with no name is known by where the program made that call. */
#include "probe/starpu/data.h"

/* The parameters differ between interfaces and versions. Each is passed in a word, and none has more. */
#define REGISTERS(name)                                                                                      \
    SP_STAND_IN_UNCHECKED(void, starpu_##name, starpu_data_handle_t *handle, uintptr_t b, uintptr_t c,       \
                          uintptr_t d, uintptr_t e, uintptr_t f, uintptr_t g, uintptr_t h, uintptr_t i,      \
                          uintptr_t j, uintptr_t k)                                                          \
    {                                                                                                        \
        SP_NEXT(starpu_##name)(handle, b, c, d, e, f, g, h, i, j, k);                                        \
        sp_datum_is_made(handle, NULL, 0);                                                                   \
    }

REGISTERS(variable_data_register)
REGISTERS(vector_data_register)
REGISTERS(vector_data_register_allocsize)
REGISTERS(matrix_data_register)
REGISTERS(matrix_data_register_allocsize)
REGISTERS(block_data_register)
REGISTERS(csr_data_register)
REGISTERS(bcsr_data_register)
REGISTERS(coo_data_register)
REGISTERS(void_data_register)
REGISTERS(data_register_same)
#if SP_STARPU_1_4
REGISTERS(tensor_data_register)
REGISTERS(ndim_data_register)
#endif

/* A filter that counts its own parts is the program's function, which is not ours to call. */
SP_STAND_IN(void, starpu_data_partition_plan, starpu_data_handle_t handle, struct starpu_data_filter *filter,
            starpu_data_handle_t *parts)
{
    SP_NEXT(starpu_data_partition_plan)(handle, filter, parts);
    for (unsigned i = 0; !filter->get_nchildren && i < filter->nchildren; i++)
        sp_datum_is_made(&parts[i], handle, i);
}

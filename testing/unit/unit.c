#include "unit.h"

#include <CUnit/Basic.h>
#include <stdlib.h>

int unit_run(const char *name, CU_TestInfo *tests)
{
    CU_SuiteInfo suites[] = {{.pName = name, .pTests = tests}, CU_SUITE_INFO_NULL};
    if (CU_initialize_registry() != CUE_SUCCESS || CU_register_suites(suites) != CUE_SUCCESS)
        return 1;
    CU_basic_set_mode(CU_BRM_VERBOSE);
    CU_basic_run_tests();
    int failed = CU_get_number_of_failures() || !CU_get_number_of_asserts();
    CU_cleanup_registry();
    return failed;
}

void unit_stop(const char *file, unsigned line, const char *condition)
{
    CU_assertImplementation(CU_FALSE, line, condition, file, "", CU_TRUE);
    abort();
}

uint64_t unit_random(uint64_t *seed, uint64_t bound)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    uint64_t mixed = (*seed ^ *seed >> 32) * 0xd6e8feb86659fd93U;
    return (mixed ^ mixed >> 32) % bound;
}

double unit_uniform(uint64_t *seed)
{
    return (double)unit_random(seed, UINT64_C(1) << 53) / 0x1p53;
}

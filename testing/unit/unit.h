/* What every unit test shares. */
#ifndef SP_UNIT_H
#define SP_UNIT_H

#include <CUnit/CUnit.h>
#include <stdint.h>

/* Ends a test file: UNIT_MAIN(UNIT(first), UNIT(second)) */
#define UNIT(function)                                                                                       \
    {                                                                                                        \
        .pName = #function, .pTestFunc = (function)                                                          \
    }
#define UNIT_MAIN(...)                                                                                       \
    int main(void)                                                                                           \
    {                                                                                                        \
        return unit_run(__FILE__, (CU_TestInfo[]){__VA_ARGS__, CU_TEST_INFO_NULL});                          \
    }

/* Stops the test unless the condition holds, in a way that a static analyser can follow. */
#define REQUIRE(condition)                                                                                   \
    ((condition) ? (void)CU_assertImplementation(CU_TRUE, __LINE__, #condition, __FILE__, "", CU_FALSE)      \
                 : unit_stop(__FILE__, __LINE__, #condition))

int unit_run(const char *name, CU_TestInfo *tests);
_Noreturn void unit_stop(const char *file, unsigned line, const char *condition);

/* Seeded random numbers: from 0 to below `bound`, and from 0 to below 1. */
uint64_t unit_random(uint64_t *seed, uint64_t bound);
double unit_uniform(uint64_t *seed);

#endif

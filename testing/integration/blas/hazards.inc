/* A plugin for blas_host, in C++, whose cases abort if starprof has changed what they see. */
#include <cfenv>
#include <cstdlib>
#include <dlfcn.h>

extern "C" {
void dgemm_(const char *, const char *, int *, int *, int *, double *, double *, int *, double *, int *, double *,
            double *, int *, long, long);
double ddot_(int *, double *, int *, double *, int *);
float snrm2_(int *, float *, int *);
double cblas_dznrm2(int, const void *, int);
void cblas_zdscal(int, double, void *, int);
void cblas_drot(int, double *, int, double *, int, double, double);

void xerbla_(const char *, int *, long)
{
    throw 1;
}
}

static int one = 1, two = 2, four = 4, order = 40;
static double zeros[2][40 * 40], unit = 1;

static void require(bool condition)
{
    if (!condition)
        abort();
}

static void multiply(const char *transposition)
{
    dgemm_(transposition, "N", &order, &order, &order, &unit, zeros[0], &order, zeros[0], &order, &unit, zeros[1],
           &order, 1, 1);
}

static void after_an_exception()
{
    try {
        multiply("?");
        abort();
    } catch (int) {
        multiply("N");
    }
}

static void results_in_registers()
{
    float x[] = {3, 4};
    double z[] = {3, 4, 0, 0};
    require(snrm2_(&two, x, &one) == 5);
    cblas_zdscal(2, 2, z, 1);
    require(cblas_dznrm2(2, z, 1) == 10);
    cblas_drot(1, z, 1, z + 1, 1, 2, 3);
    require(z[0] == 36 && z[1] == -2);
}

/* A call through a pointer is not counted, since the pointer has to stay the library's own. */
static void equal_addresses()
{
    auto *volatile function = ddot_;
    require((void *)function == dlsym(RTLD_DEFAULT, "ddot_"));
    function(&four, zeros[0], &one, zeros[0], &one);
}

static void no_flags()
{
    feclearexcept(FE_ALL_EXCEPT);
    multiply("N");
    require(!fetestexcept(FE_ALL_EXCEPT));
}

#define CASE(function, count) {#function, function, count}

extern "C" const char *run_case(int index, double *flops, unsigned long *digest)
{
    static const struct {
        const char *name;
        void (*run)();
        double flops;
    } cases[] = {CASE(after_an_exception, 128000), CASE(results_in_registers, 4 + 4 + 8 + 6),
                 CASE(equal_addresses, 0), CASE(no_flags, 128000), {}};
    *flops = cases[index].flops;
    if (digest)
        cases[index].run();
    return cases[index].name;
}

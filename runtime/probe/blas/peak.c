/*
 * Each loop keeps more independent chains of arithmetic going than a core's pipes can hold. They are in
 * assembly so that no compiler option changes them. All operands are zero, which is exact and raises no flag.
 */
#include "probe/blas/peak.h"

#include "core/base/clock.h"

#include <math.h>
#include <stddef.h>

#if defined(__x86_64__)
#include <cpuid.h>
#elif defined(__aarch64__)
#include <sys/auxv.h>
#endif

enum {
    ROUNDS = 16384,       /* about 30 µs: most bursts meet no interrupt, even on a shared core */
    MEASURING_NS = 800000 /* a core takes tens of microseconds to wake its widest units */
};

/* Runs ROUNDS rounds, and gives the flops of one. */
typedef int64_t burst(void);

static int64_t burst_flops;
static int64_t burst_ns;

// clang-format off
#define EACH(registers, instruction) ".irp r," registers "\n" instruction "\n.endr\n"

#if defined(__x86_64__)

#define PRODUCTS "0,1,2,3,4,5,6"
#define SUMS "7,8,9,10,11,12,13"
#define CHAINS PRODUCTS "," SUMS
#define BURST(name, flops, clear, round, finish) \
    static int64_t name(void) \
    { \
        int64_t rounds = ROUNDS; \
        __asm__ volatile(EACH(CHAINS ",14,15", clear) ".p2align 6\n1:\n" round "dec %0\njnz 1b\n" finish \
                         : "+r"(rounds) : \
                         : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", \
                           "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15"); \
        return (flops); \
    }
#define CLEAR_WHOLE "vxorpd %%xmm\\r, %%xmm\\r, %%xmm\\r"

BURST(with_sse2, 14L * 2, "xorpd %%xmm\\r, %%xmm\\r",
      EACH(PRODUCTS, "mulpd %%xmm14, %%xmm\\r") EACH(SUMS, "addpd %%xmm15, %%xmm\\r"), "")
BURST(with_avx, 14L * 4, CLEAR_WHOLE,
      EACH(PRODUCTS, "vmulpd %%ymm14, %%ymm\\r, %%ymm\\r") EACH(SUMS, "vaddpd %%ymm15, %%ymm\\r, %%ymm\\r"),
      "vzeroupper")
BURST(with_fma, 14L * 8, CLEAR_WHOLE, EACH(CHAINS, "vfmadd231pd %%ymm14, %%ymm15, %%ymm\\r"), "vzeroupper")
BURST(with_avx512, 14L * 16, CLEAR_WHOLE, EACH(CHAINS, "vfmadd231pd %%zmm14, %%zmm15, %%zmm\\r"), "vzeroupper")
// clang-format on

/* __builtin_cpu_supports would bring a constructor, which asks the processor also while starprof is off. */
static burst *widest_burst(void)
{
    enum {
        SAVES_YMM = 0x06,
        SAVES_ZMM = 0xe6
    };
    unsigned features;
    unsigned extended;
    unsigned saved; /* the registers that the operating system keeps for a thread */
    unsigned unused[3];
    __cpuid(1, unused[0], unused[1], features, unused[2]);
    if (!(features & bit_OSXSAVE) || !(features & bit_AVX))
        return with_sse2;
    __asm__ volatile("xgetbv" : "=a"(saved) : "c"(0) : "edx");
    if ((saved & SAVES_YMM) != SAVES_YMM)
        return with_sse2;
    if ((saved & SAVES_ZMM) == SAVES_ZMM) {
        __cpuid_count(7, 0, unused[0], extended, unused[1], unused[2]);
        if (extended & bit_AVX512F)
            return with_avx512;
    }
    return features & bit_FMA ? with_fma : with_avx;
}

#elif defined(__aarch64__)

// clang-format off
#define CHAINS "0,1,2,3,4,5,6,7,16,17,18,19,20,21,22,23,24,25,26,27"
#define RUN(round) \
    int64_t rounds = ROUNDS; \
    __asm__ volatile(EACH(CHAINS ",30,31", "movi v\\r\\().2d, #0") ".p2align 6\n1:\n" round \
                     "subs %0, %0, #1\nb.ne 1b" \
                     : "+r"(rounds) : \
                     : "cc", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v16", "v17", "v18", "v19", "v20", \
                       "v21", "v22", "v23", "v24", "v25", "v26", "v27", "v30", "v31")
// clang-format on

static int64_t with_neon(void)
{
    RUN(EACH(CHAINS, "fmla v\\r\\().2d, v30.2d, v31.2d"));
    return 20L * 4;
}

/* SVE's instructions are given as numbers, which an assembler takes whatever processor it compiles for. */
static int64_t with_sve(void)
{
    register int64_t lanes __asm__("x0");
    RUN(".inst 0x25d8e3e0\n" /* ptrue p0.d */ EACH(CHAINS, ".inst 0x65ff03c0 + \\r") /* fmla zr, z30, z31 */);
    __asm__ volatile(".inst 0x04e0e3e0" /* cntd x0 */ : "=r"(lanes));
    return 20L * 2 * lanes;
}

static burst *widest_burst(void)
{
    return getauxval(AT_HWCAP) & HWCAP_SVE ? with_sve : with_neon;
}

#else

static burst *widest_burst(void)
{
    return NULL;
}

#endif

void sp_peak_measure(void)
{
    burst *run = widest_burst();
    if (!run)
        return;
    int64_t shortest = INT64_MAX;
    int64_t reading = INT64_MAX; /* of the clock, which is a system call on some machines */
    int64_t now = sp_clock_ns();
    for (int64_t until = now + MEASURING_NS, bursts = 0; now < until || bursts < 4; bursts++) {
        int64_t start = sp_clock_ns();
        if (start - now < reading)
            reading = start - now;
        burst_flops = ROUNDS * run();
        now = sp_clock_ns();
        if (now - start < shortest)
            shortest = now - start;
    }
    if (!burst_ns || shortest - reading < burst_ns)
        burst_ns = shortest - reading;
}

double sp_peak_gflops(void)
{
    return burst_ns > 0 ? (double)burst_flops / (double)burst_ns : NAN;
}

int sp_processor_vector_bits(void)
{
#ifdef __x86_64__
    burst *widest = widest_burst();
    if (widest == with_avx512)
        return 512;
    return widest == with_sse2 ? 128 : 256;
#else
    return -1;
#endif
}

/* The most flops that one core can do in double precision. */
#ifndef SP_PROBE_BLAS_PEAK_H
#define SP_PROBE_BLAS_PEAK_H

/* Measures the core that runs this thread, for about a millisecond. Raises no floating-point flag. */
void sp_peak_measure(void);

/* NAN before that, and on a processor that is neither x86-64 nor aarch64. */
double sp_peak_gflops(void);

#endif

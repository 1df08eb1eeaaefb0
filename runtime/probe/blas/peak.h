/* The most flops that one core can do in double precision. */
#ifndef SP_PROBE_BLAS_PEAK_H
#define SP_PROBE_BLAS_PEAK_H

/*
 * Measures the core that runs this thread, for about a millisecond, and keeps the best so far: a core can be
 * slow for longer than that. Raises no floating-point flag.
 */
void sp_peak_measure(void);

/* NAN before that, and on a processor that is neither x86-64 nor aarch64. */
double sp_peak_gflops(void);

/* The width of the vectors that the processor and the system offer, or -1 where that is not known. */
int sp_processor_vector_bits(void);

#endif

/* Iterations between the program, our stack and StarPU's. */
#ifndef SP_PROBE_STARPU_ITERATIONS_H
#define SP_PROBE_STARPU_ITERATIONS_H

/* StarPU forgets its stack when it shuts down. */
void sp_iterations_detach(void);

#endif

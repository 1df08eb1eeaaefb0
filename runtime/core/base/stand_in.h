/*
 * Standing in for a function of StarPU, StarPU-MPI or MPI, which are found at run time. starprof links none
 * of them: preloaded, it would otherwise bring them into every process, and bind a program to the wrong one.
 *
 *     SP_STAND_IN(int, starpu_task_wait, struct starpu_task *task) { return SP_NEXT(starpu_task_wait)(task);
 * }
 *
 * The program's own calls always reach a stand-in. A library's calls of its own functions may or may not, as
 * it was compiled and linked, so nothing may rest on them.
 */
#ifndef SP_CORE_BASE_STAND_IN_H
#define SP_CORE_BASE_STAND_IN_H

#include <stdatomic.h>

/* Fails to compile unless the header declares the function so. */
#define SP_CHECK_PROTOTYPE(result, name, ...)                                                                \
    _Static_assert(__builtin_types_compatible_p(__typeof__(name), result(__VA_ARGS__)),                      \
                   #name " has another prototype in this version")

/* For a function that no header declares, or whose parameters are passed on as whole words. */
#define SP_STAND_IN_UNCHECKED(result, name, ...)                                                             \
    static void *_Atomic next_##name __attribute__((unused));                                                \
    result sp_stand_in_##name(__VA_ARGS__) __asm__(#name);                                                   \
    result sp_stand_in_##name(__VA_ARGS__)

#define SP_STAND_IN(result, name, ...)                                                                       \
    SP_CHECK_PROTOTYPE(result, name, __VA_ARGS__);                                                           \
    SP_STAND_IN_UNCHECKED(result, name, __VA_ARGS__)

/* The function itself, in its stand-in's file. Where no library has it, one that gives -ENOSYS. */
#define SP_NEXT(name) ((__typeof__(&sp_stand_in_##name))sp_next_function(#name, &next_##name))

/* A symbol of the libraries behind this one, or of a StarPU or MPI that was opened with dlopen; or NULL.
 * Keeps errno. */
void *sp_next_symbol(const char *name);

/* The symbol as the program would find it, or NULL. Neither function leaves anything for dlerror. */
void *sp_global_symbol(const char *name);

/* After a failed call of the loader, or the program would take our failure for its own. */
void sp_forget_loader_error(void);

void *sp_next_function_slowly(const char *name, void *_Atomic *remembered);

static inline void *sp_next_function(const char *name, void *_Atomic *remembered)
{
    void *function = atomic_load_explicit(remembered, memory_order_relaxed);
    return function ? function : sp_next_function_slowly(name, remembered);
}

#endif

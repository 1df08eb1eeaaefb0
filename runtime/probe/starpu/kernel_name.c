#include "probe/starpu/kernel_name.h"

#include "core/base/guard.h"
#include "core/base/text.h"
#include "probe/collect/recorder.h"
#include "probe/starpu/symbol.h"

#include <pthread.h>
#include <string.h>

/* In a thread's sources: the line is StarPU-MPI's own, and the program's is that of the insertion. */
#define AS_INSERTED (SP_NONE - 1)

static uint32_t number_of(struct sp_thread *thread, const char *name, uint32_t colour)
{
    const struct sp_name *entry =
        sp_name_look_up(&thread->names[SP_KERNEL_NAME], SP_KERNEL_NAME, name, colour);
    return entry ? entry->number : SP_NONE;
}

/* StarPU moves the deprecated single fields into the arrays at a codelet's first submission. */
static void *function_of(const struct starpu_codelet *codelet)
{
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    void *const candidates[] = {
        codelet->cpu_funcs[0],
        codelet->cpu_func,
        codelet->cuda_funcs[0],
        codelet->cuda_func,
        codelet->opencl_funcs[0],
        codelet->opencl_func,
#if SP_STARPU_1_4
        codelet->hip_funcs[0],
#endif
    };
#pragma GCC diagnostic pop
    for (size_t i = 0; i < SP_LENGTH(candidates); i++)
        if (candidates[i] && (intptr_t)candidates[i] != -1)
            return candidates[i];
    return NULL;
}

/* Static functions of different files may share a name: the later ones get their place added. */
static uint32_t name_function(struct sp_thread *thread, const void *function, uint32_t colour)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static struct sp_map kernels;
    static struct sp_names taken;

    SP_GUARD_BLOCK;
    pthread_mutex_lock(&lock);
    uint32_t kernel = sp_map_get(&kernels, (uintptr_t)function);
    if (kernel == SP_NONE) {
        struct sp_symbol symbol;
        sp_symbol_find(function, &symbol);
        bool is_free = *symbol.name && sp_names_find(&taken, symbol.name) == SP_NONE;
        char name[sizeof symbol.name + sizeof symbol.place + 1];
        snprintf(name, sizeof name, "%s%s%s", symbol.name, is_free || !*symbol.name ? "" : "@",
                 is_free ? "" : symbol.place);
        kernel = number_of(thread, name, colour);
        if (kernel != SP_NONE && !sp_map_put(&kernels, (uintptr_t)function, kernel))
            sp_names_intern(&taken, symbol.name);
    }
    pthread_mutex_unlock(&lock);
    return kernel;
}

static bool is_given(const char *name)
{
    return name && *name;
}

static const char *name_of_codelet(const struct starpu_codelet *codelet)
{
    if (is_given(codelet->name))
        return codelet->name;
    return codelet->model && is_given(codelet->model->symbol) ? codelet->model->symbol : NULL;
}

/* `own_name` is the task's, or NULL. */
static __attribute__((noinline)) uint32_t kernel_named(struct sp_thread *thread,
                                                       const struct starpu_task *task, const char *own_name)
{
    const struct starpu_codelet *codelet = task->cl;
    uint32_t colour = codelet->color ? codelet->color : task->color;
    const char *name = name_of_codelet(codelet);
    if (name)
        return number_of(thread, name, colour);
    if (is_given(own_name))
        return number_of(thread, own_name, colour);

    const void *function = function_of(codelet);
    if (!function)
        return number_of(thread, "(unnamed)", colour);
    uint32_t kernel = sp_map_get(&thread->kernels_by_function, (uintptr_t)function);
    if (kernel == SP_NONE && (kernel = name_function(thread, function, colour)) != SP_NONE)
        sp_map_put(&thread->kernels_by_function, (uintptr_t)function, kernel);
    return kernel;
}

uint32_t sp_kernel_at_submission(struct sp_thread *thread, const struct starpu_task *task)
{
    const char *name = task->cl->name;
    const struct sp_name *known = name ? sp_name_if_recent(&thread->names[SP_KERNEL_NAME], name) : NULL;
    return known ? known->number : kernel_named(thread, task, task->name);
}

_Static_assert(sizeof(struct starpu_codelet) >= SP_ADDRESS_GRAIN, "two codelets would share a slot");

/* For each codelet, one more than the kernel of the first task that had it. A slot never changes again. */
static struct sp_address_map usual_kernels;

bool sp_kernel_is_usual(const struct starpu_task *task, uint32_t kernel)
{
    sp_slot *slot = sp_address_add(&usual_kernels, task->cl);
    void *own = (void *)((uintptr_t)kernel + 1); // NOLINT(performance-no-int-to-ptr)
    void *usual = slot ? atomic_load_explicit(slot, memory_order_relaxed) : NULL;
    return slot && ((!usual && atomic_compare_exchange_strong(slot, &usual, own)) || usual == own);
}

uint32_t sp_kernel_at_start(struct sp_thread *thread, const struct starpu_task *task,
                            const struct sp_task_state *state)
{
    if (state && state->codelet == task->cl)
        return state->kernel;
    sp_slot *slot = state ? NULL : sp_address_find(&usual_kernels, task->cl);
    uintptr_t usual = slot ? (uintptr_t)atomic_load_explicit(slot, memory_order_relaxed) : 0;
    return usual ? (uint32_t)(usual - 1) : kernel_named(thread, task, NULL);
}

uint32_t sp_name_of(struct sp_thread *thread, const struct starpu_task *task)
{
    const char *kernel = is_given(task->name) ? name_of_codelet(task->cl) : NULL;
    const struct sp_name *entry =
        kernel && strcmp(kernel, task->name) != 0
            ? sp_name_look_up(&thread->names[SP_TASK_NAME], SP_TASK_NAME, task->name, 0)
            : NULL;
    return entry ? entry->number : SP_NONE;
}

static uint16_t source_at(struct sp_thread *thread, const char *given, int line)
{
    const struct sp_name *file = is_given(given) && line > 0
                                     ? sp_name_look_up(&thread->names[SP_FILE_NAME], SP_FILE_NAME, given, 0)
                                     : NULL;
    if (!file)
        return 0;
    uint64_t key = sp_map_pair(file->number, (uint32_t)line);
    uint32_t source = sp_map_get(&thread->sources, key);
    if (source == SP_NONE) {
        char *text = sp_text_format("%s:%d", given, line);
        const struct sp_name *entry =
            text ? sp_name_look_up(&thread->names[SP_SOURCE_NAME], SP_SOURCE_NAME, text, 0) : NULL;
        free(text);
        if (!entry)
            return 0;
        source = strstr(given, SP_INSERTING_FILE) ? AS_INSERTED
                 : strstr(given, SP_OPENMP_FILE)  ? 0
                                                  : SP_FIRST_SOURCE_ID + entry->number;
        sp_map_put(&thread->sources, key, source);
    }
    return source == AS_INSERTED ? thread->inserted_at : (uint16_t)source;
}

uint16_t sp_source_of(struct sp_thread *thread, const struct starpu_task *task)
{
    int line;
    const char *file = sp_task_file(task, &line);
    return source_at(thread, file, line);
}

void sp_note_inserting_line(const char *file, int line)
{
    struct sp_thread *thread = sp_recorder_is_on() ? sp_thread() : NULL;
    if (thread)
        thread->inserted_at = source_at(thread, file, line);
}

/*
 * Unwinding takes microseconds, so a thread unwinds each stack once. It then knows where that stack's return
 * addresses lie, and tells it from the others by reading those words alone, from the innermost outwards. Each
 * word that matches vouches for the frame that holds the next, so no read leaves the stack.
 */
#include "probe/workers/call_site.h"

#include "core/base/guard.h"
#include "core/base/origin.h"
#include "core/base/text.h"
#include "core/trace/record.h"

#include <inttypes.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>
#include <unwind.h>

enum {
    MOST_FRAMES = 40,
    MOST_OWN_FRAMES = 6,
    MOST_STEPS = 1 << 15,
    /* Recursion can make every stack a new one. Past the first unwindings, they cost a call about 10 ns. */
    FREE_UNWINDINGS = 4096,
    CALLS_AN_UNWINDING = 2048,
    NODE_SHIFT = 48
};

/* The file that holds an address, if that is the program's own. */
struct holder {
    uintptr_t address, base;
    char *description; /* its identity, a space and its path, in new memory */
};

struct walk {
    struct sp_thread *thread;
    const uintptr_t *anchor, *callee_bottom;
    const uintptr_t *slots[MOST_FRAMES];
    size_t frames, own_frames;
    bool lacks_slot;
    char text[(MOST_OWN_FRAMES + 2) * sizeof " 0123456789abcdef"]; /* as the registry takes a site */
};

static size_t find_build_id(const struct dl_phdr_info *loaded, const char **id)
{
    for (const ElfW(Phdr) *segment = loaded->dlpi_phdr; segment < loaded->dlpi_phdr + loaded->dlpi_phnum;
         segment++) {
        // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as numbers
        const char *notes = (const char *)(loaded->dlpi_addr + segment->p_vaddr);
        size_t mask = segment->p_align == 8 ? 7 : 3;
        for (size_t at = 0; segment->p_type == PT_NOTE && at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
            const ElfW(Nhdr) *note = (const void *)(notes + at);
            size_t content = (at + sizeof *note + note->n_namesz + mask) & ~mask;
            at = (content + note->n_descsz + mask) & ~mask;
            *id = notes + content;
            if (at <= segment->p_memsz && note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof "GNU" &&
                memcmp(note + 1, "GNU", sizeof "GNU") == 0)
                return note->n_descsz;
        }
    }
    return 0;
}

static bool holds(const struct dl_phdr_info *loaded, uintptr_t address)
{
    for (size_t i = 0; i < loaded->dlpi_phnum; i++)
        if (loaded->dlpi_phdr[i].p_type == PT_LOAD &&
            address - loaded->dlpi_addr - loaded->dlpi_phdr[i].p_vaddr < loaded->dlpi_phdr[i].p_memsz)
            return true;
    return false;
}

static __attribute__((cold)) int find_holder(struct dl_phdr_info *loaded, size_t size, void *context)
{
    (void)size;
    struct holder *holder = context;
    if (!holds(loaded, holder->address))
        return 0;
    if (sp_origin_of(basename(loaded->dlpi_name)) != SP_ORIGIN_PROGRAM)
        return 1;
    const char *name = *loaded->dlpi_name ? loaded->dlpi_name : "/proc/self/exe", *id = NULL;
    size_t id_size = find_build_id(loaded, &id);
    struct stat file = {0};
    if (!id_size)
        stat(name, &file);
    /* An absolute name is kept, since looking at each of its folders is slow on a shared disk. */
    char *path = *loaded->dlpi_name == '/' ? NULL : realpath(name, NULL);
    holder->base = loaded->dlpi_addr;
    holder->description =
        sp_text_format("%s %s", sp_file_identity(id, id_size, &file).text, path ? path : name);
    free(path);
    return 1;
}

/* Where a frame holds its return address. NULL if that is not certain, as when the processor has signed it.
 */
static __attribute__((no_sanitize_address)) const uintptr_t *
slot_of(uintptr_t address, const uintptr_t *bottom, const uintptr_t *top)
{
#ifdef __x86_64__
    bottom = top - 1;
#endif
    const uintptr_t *found = NULL;
    for (const uintptr_t *word = bottom; word < top; word++) {
        if (*word == address && found)
            return NULL;
        found = *word == address ? word : found;
    }
    return found;
}

static __attribute__((cold)) _Unwind_Reason_Code visit(struct _Unwind_Context *frame, void *context)
{
    struct walk *walk = context;
    int is_interrupted = 0;
    struct holder holder = {.address = _Unwind_GetIPInfo(frame, &is_interrupted)};
    const uintptr_t *bottom = walk->callee_bottom;
    walk->callee_bottom = (const uintptr_t *)_Unwind_GetCFA(frame); // NOLINT(performance-no-int-to-ptr)
    if (!bottom || walk->callee_bottom <= walk->anchor)
        return _URC_NO_REASON;
    if (!holder.address || is_interrupted)
        return _URC_END_OF_STACK;
    walk->slots[walk->frames] = slot_of(holder.address, bottom, walk->callee_bottom);
    walk->lacks_slot |= !walk->slots[walk->frames++];

    holder.address--; /* a call may be its function's last instruction */
    dl_iterate_phdr(find_holder, &holder);
    const struct sp_name *file = holder.description ? sp_name_look_up(&walk->thread->names[SP_BINARY_NAME],
                                                                      SP_BINARY_NAME, holder.description, 0)
                                                    : NULL;
    free(holder.description);
    if (file) {
        size_t used = strlen(walk->text);
        snprintf(walk->text + used, sizeof walk->text - used, " %" PRIx64,
                 (uint64_t)(file->number + 1) << SP_CALL_ADDRESS_BITS | (holder.address - holder.base));
        walk->own_frames++;
    }
    /* Beyond the program's frames lies whatever started them: the C library, OpenMP, or a worker. */
    bool goes_on =
        (file || !walk->own_frames) && walk->own_frames < MOST_OWN_FRAMES && walk->frames < MOST_FRAMES;
    return goes_on ? _URC_NO_REASON : _URC_END_OF_STACK;
}

static uint64_t key_of(uint32_t step, uint64_t word)
{
    return (uint64_t)step << NODE_SHIFT ^ word;
}

/* Gives the step after `from` for that word, or SP_NONE without memory. */
static uint32_t add_step(struct sp_known_stacks *known, uint32_t from, uintptr_t word, const uintptr_t *slot)
{
    uint32_t step = sp_map_get(&known->next, key_of(from, word));
    if (step == SP_NONE) {
        step = (uint32_t)known->steps.count;
        if (sp_array_extend(&known->steps, (size_t)step + 1) ||
            sp_map_put(&known->next, key_of(from, word), step))
            return SP_NONE;
    }
    known->steps.items[step].slot = slot;
    return step;
}

static void remember(struct sp_known_stacks *known, const struct walk *walk, uint64_t subject, uint16_t site)
{
    if (known->next.count + known->sites.count > MOST_STEPS)
        sp_known_stacks_forget(known);
    if (walk->lacks_slot || sp_array_extend(&known->steps, 1))
        return;
    uint32_t step = 0;
    for (size_t i = 0; i <= walk->frames && step != SP_NONE; i++)
        step = add_step(known, step, i ? *walk->slots[i - 1] : (uintptr_t)walk->anchor,
                        i < walk->frames ? walk->slots[i] : NULL);
    if (step != SP_NONE)
        sp_map_put(&known->sites, key_of(step, subject), site);
}

static __attribute__((noinline, cold)) void unwind(struct sp_thread *thread, const uintptr_t *anchor,
                                                   uint32_t kernel, uint16_t *site)
{
    struct sp_known_stacks *known = &thread->stacks;
    if (known->unwindings >= FREE_UNWINDINGS + known->calls / CALLS_AN_UNWINDING)
        return;
    known->unwindings++;
    SP_GUARD_BLOCK;
    struct walk walk = {.thread = thread, .anchor = anchor};
    uint16_t line = *site;
    snprintf(walk.text, sizeof walk.text, SP_SITE_MARK "%" PRIx32 " %x", kernel + 1, (unsigned)line);
    _Unwind_Backtrace(visit, &walk);
    const struct sp_name *name =
        walk.own_frames ? sp_name_look_up(&thread->names[SP_SOURCE_NAME], SP_SOURCE_NAME, walk.text, 0)
                        : NULL;
    if (name)
        *site = (uint16_t)(SP_FIRST_SOURCE_ID + name->number);
    remember(known, &walk, (uint64_t)kernel << 16 | line, *site);
}

__attribute__((noinline, no_sanitize_address)) uint16_t sp_submitting_site(struct sp_thread *thread,
                                                                           uint32_t kernel, uint16_t line)
{
    struct sp_known_stacks *known = &thread->stacks;
    const uintptr_t *anchor = __builtin_frame_address(0);
    known->calls++;
    uintptr_t word = (uintptr_t)anchor;
    for (uint32_t at = 0; known->steps.count;) {
        struct sp_stack_step *step = &known->steps.items[at];
        if (step->last_word != word || !step->last_next) {
            if ((at = sp_map_get(&known->next, key_of(at, word))) == SP_NONE)
                break;
            step->last_word = word;
            step->last_next = at;
        }
        at = step->last_next;
        const uintptr_t *slot = known->steps.items[at].slot;
        if (slot) {
            word = *slot;
            continue;
        }
        uint32_t site = sp_map_get(&known->sites, key_of(at, (uint64_t)kernel << 16 | line));
        if (site != SP_NONE)
            return (uint16_t)site;
        break;
    }
    unwind(thread, anchor, kernel, &line);
    return line;
}

uint16_t sp_call_site(void)
{
    struct sp_thread *thread = sp_thread();
    return thread ? sp_submitting_site(thread, SP_NONE, 0) : 0;
}

/*
 * Every thunk has the same few instructions, which find its struct at a fixed distance and jump to the one
 * entry. That is in assembly, as no prototype in C passes on the arguments and results of every routine.
 *
 * A target may still be the loader's resolver, so the entry keeps the registers in which a linker's PLT tells
 * it the symbol: r11 (mold) and x16.
 */
#include "probe/blas/thunks.h"

#include "core/base/array.h"

#include <stddef.h>
#include <string.h>
#include <sys/mman.h>

#define DISTANCE 65536 /* the largest page, since code and structs have different permissions */
#define SPACING 32
#define TEXT_OF(number) #number
#define TEXT(number) TEXT_OF(number)

_Static_assert(sizeof(struct sp_thunk) <= SPACING && SP_MOST_ARGUMENTS == 20, "the assembly assumes these");

void sp_thunk_entry(void) __attribute__((visibility("hidden")));
extern const char sp_thunk_pattern[SPACING] __attribute__((visibility("hidden")));

// clang-format off
#define THUNKS(pattern, entry) \
    __asm__(".pushsection .text\n" \
            ".globl sp_thunk_pattern, sp_thunk_entry\n" \
            ".hidden sp_thunk_pattern, sp_thunk_entry\n" \
            ".p2align 5\n" \
            "sp_thunk_pattern:\n0:\n" pattern \
            ".p2align 5\n" \
            ".type sp_thunk_entry, %function\n" \
            "sp_thunk_entry:\n" \
            ".cfi_startproc\n" entry ".cfi_endproc\n" \
            ".size sp_thunk_entry, . - sp_thunk_entry\n" \
            ".popsection")

#if defined(__x86_64__) && defined(__LP64__)

/* The frame holds 6 arguments from registers, then a copy of 14 from the stack, which the target gets. */
THUNKS("endbr64\n"
       "lea 0b + " TEXT(DISTANCE) "(%rip), %r10\n"
       "jmp *(%r10)\n",

       "endbr64\n"
       "mov %rax, -16(%rsp)\n"
       "mov sp_blas_thread@gottpoff(%rip), %rax\n"
       "cmp %fs:(%rax), %rsp\n"
       "mov -16(%rsp), %rax\n"
       "jae 1f\n"
       "jmp *8(%r10)\n"

       "1: push %rbp\n"
       ".cfi_def_cfa_offset 16\n"
       ".cfi_offset %rbp, -16\n"
       "mov %rsp, %rbp\n"
       ".cfi_def_cfa_register %rbp\n"
       "sub $64, %rsp\n"
       "mov %rax, -8(%rbp)\n"
       "mov %r10, -16(%rbp)\n"
       "mov %r11, -24(%rbp)\n"
       "movups %xmm0, -48(%rbp)\n"
       "movups %xmm1, -64(%rbp)\n"
       ".irp i,13,12,11,10,9,8,7,6,5,4,3,2,1,0\n pushq 16 + 8 * \\i(%rbp)\n .endr\n"
       ".irp r,r9,r8,rcx,rdx,rsi,rdi\n push %\\r\n .endr\n"
       "lea 16(%r10), %rdi\n"
       "mov %rsp, %rsi\n"
       "lea 48(%rsp), %rdx\n"
       "call sp_blas_call_begins@PLT\n"
       ".irp r,rdi,rsi,rdx,rcx,r8,r9\n pop %\\r\n .endr\n"
       "mov -8(%rbp), %rax\n"
       "mov -16(%rbp), %r10\n"
       "mov -24(%rbp), %r11\n"
       "movups -48(%rbp), %xmm0\n"
       "movups -64(%rbp), %xmm1\n"
       "call *8(%r10)\n"

       "mov %rax, -8(%rbp)\n"
       "movups %xmm0, -48(%rbp)\n"
       "mov %eax, %edi\n"
       "call sp_blas_call_ends@PLT\n"
       "mov -8(%rbp), %rax\n"
       "movups -48(%rbp), %xmm0\n"
       "leave\n"
       ".cfi_def_cfa %rsp, 8\n"
       ".cfi_restore %rbp\n"
       "ret\n");

#elif defined(__aarch64__) && defined(__LP64__) && defined(__AARCH64EL__)

/* The frame holds 8 arguments from registers, then a copy of 12 from the stack. "hint #34" is "bti c". */
THUNKS("hint #34\n"
       "adr x9, 0b + " TEXT(DISTANCE) "\n"
       "ldr x17, [x9]\n"
       "br x17\n",

       "hint #34\n"
       "mrs x10, tpidr_el0\n"
       "adrp x11, :gottprel:sp_blas_thread\n"
       "ldr x11, [x11, #:gottprel_lo12:sp_blas_thread]\n"
       "ldr x10, [x10, x11]\n"
       "cmp sp, x10\n"
       "b.hs 1f\n"
       "ldr x17, [x9, #8]\n"
       "br x17\n"

       "1: stp x29, x30, [sp, #-64]!\n"
       ".cfi_def_cfa_offset 64\n"
       ".cfi_offset x29, -64\n"
       ".cfi_offset x30, -56\n"
       "mov x29, sp\n"
       ".cfi_def_cfa_register x29\n"
       "stp x9, x16, [x29, #16]\n"
       "stp q0, q1, [x29, #32]\n"
       ".irp i,5,4,3,2,1,0\n ldp x10, x11, [x29, #64 + 16 * \\i]\n stp x10, x11, [sp, #-16]!\n .endr\n"
       "stp x6, x7, [sp, #-16]!\n"
       "stp x4, x5, [sp, #-16]!\n"
       "stp x2, x3, [sp, #-16]!\n"
       "stp x0, x1, [sp, #-16]!\n"
       "add x0, x9, #16\n"
       "mov x1, sp\n"
       "add x2, sp, #65\n"
       "bl sp_blas_call_begins\n"
       "ldp x0, x1, [sp], #16\n"
       "ldp x2, x3, [sp], #16\n"
       "ldp x4, x5, [sp], #16\n"
       "ldp x6, x7, [sp], #16\n"
       "ldp x9, x16, [x29, #16]\n"
       "ldp q0, q1, [x29, #32]\n"
       "ldr x17, [x9, #8]\n"
       "blr x17\n"

       "str x0, [x29, #16]\n"
       "str q0, [x29, #32]\n"
       "bl sp_blas_call_ends\n"
       "ldr x0, [x29, #16]\n"
       "ldr q0, [x29, #32]\n"
       "mov sp, x29\n"
       "ldp x29, x30, [sp], #64\n"
       ".cfi_def_cfa sp, 0\n"
       ".cfi_restore x29\n"
       ".cfi_restore x30\n"
       "ret\n");

#else
#define HAS_NO_THUNKS
#endif
// clang-format on

/* Each block has DISTANCE bytes of code, and as many of structs. */
static SP_ARRAY(char *) blocks;
static size_t used = DISTANCE; /* of the last block */

struct sp_thunk *sp_thunk_create(struct sp_routine routine, uintptr_t target)
{
#ifdef HAS_NO_THUNKS
    (void)routine;
    (void)target;
    (void)used;
    return NULL;
#else
    if (used == DISTANCE) {
        size_t size = (size_t)2 * DISTANCE;
        char *block = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        if (block == MAP_FAILED)
            return NULL;
        for (size_t place = 0; place < DISTANCE; place += SPACING)
            memcpy(block + place, sp_thunk_pattern, SPACING);
        __builtin___clear_cache(block, block + DISTANCE);
        if (mprotect(block, DISTANCE, PROT_READ | PROT_EXEC) || sp_array_reserve(&blocks, blocks.count + 1)) {
            munmap(block, size);
            return NULL;
        }
        blocks.items[blocks.count++] = block;
        used = 0;
    }
    struct sp_thunk *thunk = (struct sp_thunk *)(blocks.items[blocks.count - 1] + DISTANCE + used);
    used += SPACING;
    *thunk = (struct sp_thunk){sp_thunk_entry, target, routine};
    return thunk;
#endif
}

uintptr_t sp_thunk_code(const struct sp_thunk *thunk)
{
    return (uintptr_t)thunk - DISTANCE;
}

bool sp_is_thunk_code(uintptr_t address)
{
    SP_EACH (block, blocks)
        if (address - (uintptr_t)*block < DISTANCE)
            return true;
    return false;
}

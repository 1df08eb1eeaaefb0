/*
 * Standing in for a function with a variable list of arguments, which C cannot pass on. A few instructions
 * save the registers, let a C function read the arguments, and jump to the real function with all as it was.
 */
#ifndef SP_PROBE_MPI_VARIADIC_H
#define SP_PROBE_MPI_VARIADIC_H

#include <stdint.h>

/*
 * SP_STAND_IN_VARIADIC(name) { ...; return SP_NEXT(name); } may read its arguments with
 * sp_variadic_word(words, i), where floating-point ones do not count as long as there are at most eight.
 * On other processors than these two there is no stand-in.
 */
#define SP_STAND_IN_VARIADIC(name)                                                                           \
    static void *_Atomic next_##name;                                                                        \
    __asm__(SP_VARIADIC_ENTRY(#name, "sp_stand_in_" #name));                                                 \
    __attribute__((visibility("hidden"), used)) void *sp_stand_in_##name(const uintptr_t *words);            \
    void *sp_stand_in_##name(const uintptr_t *words)

// clang-format off
#define SP_VARIADIC_FUNCTION(name, body)                                                                     \
    ".pushsection .text\n .p2align 4\n .globl " name "\n .type " name ", %function\n"                        \
    name ": .cfi_startproc\n" body ".cfi_endproc\n .size " name ", . - " name "\n .popsection\n"

#if defined(__x86_64__)
/* Six registers, and after the return address the stack's arguments. rax counts the vector registers in use. */
#define SP_VARIADIC_GAP(index) ((index) >= 6)
#define SP_VARIADIC_ENTRY(name, reader) SP_VARIADIC_FUNCTION(name,                                           \
    "endbr64\n"                                                                                              \
    ".irp register, r9, r8, rcx, rdx, rsi, rdi, rax\n push %\\register\n .cfi_adjust_cfa_offset 8\n .endr\n" \
    "sub $128, %rsp\n .cfi_adjust_cfa_offset 128\n"                                                          \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups %xmm\\n, 16 * \\n(%rsp)\n .endr\n"                              \
    "lea 136(%rsp), %rdi\n call " reader "\n mov %rax, %r11\n"                                               \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n movups 16 * \\n(%rsp), %xmm\\n\n .endr\n"                              \
    "add $128, %rsp\n .cfi_adjust_cfa_offset -128\n"                                                         \
    ".irp register, rax, rdi, rsi, rdx, rcx, r8, r9\n pop %\\register\n .cfi_adjust_cfa_offset -8\n .endr\n" \
    "jmp *%r11\n")
#elif defined(__aarch64__)
/* Eight registers, and right after them the stack's arguments. hint 34 lets an indirect call land here. */
#define SP_VARIADIC_GAP(index) 0
#define SP_VARIADIC_ENTRY(name, reader) SP_VARIADIC_FUNCTION(name,                                           \
    "hint 34\n stp x29, x30, [sp, -208]!\n .cfi_def_cfa_offset 208\n"                                        \
    ".cfi_offset 29, -208\n .cfi_offset 30, -200\n mov x29, sp\n"                                            \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n str q\\n, [sp, 16 + 16 * \\n]\n str x\\n, [sp, 144 + 8 * \\n]\n .endr\n" \
    "add x0, sp, 144\n bl " reader "\n mov x16, x0\n"                                                        \
    ".irp n, 0, 1, 2, 3, 4, 5, 6, 7\n ldr q\\n, [sp, 16 + 16 * \\n]\n ldr x\\n, [sp, 144 + 8 * \\n]\n .endr\n" \
    "ldp x29, x30, [sp], 208\n .cfi_def_cfa_offset 0\n .cfi_restore 29\n .cfi_restore 30\n"                  \
    "br x16\n")
#else
#define SP_VARIADIC_GAP(index) 0
#define SP_VARIADIC_ENTRY(name, reader) ""
#endif
// clang-format on

/* Of an int, only the low half is defined. */
static inline uintptr_t sp_variadic_word(const uintptr_t *words, unsigned index)
{
    return words[index + SP_VARIADIC_GAP(index)];
}

#endif

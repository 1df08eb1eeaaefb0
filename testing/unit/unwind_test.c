/* Finding callers in a copy of a stack. */
#include "config.h"
#include "tool/symbols/binary.h"
#include "unit.h"

#include <elf.h>
#include <sys/mman.h>
#include <unistd.h>

#define TOP UINT64_C(0x7ffc00001000)
#define WORD ((int32_t)sizeof(uint64_t))

enum {
    MOST_FRAMES = 12,
    MOST_WORDS = 8 * MOST_FRAMES
};

/* A stack as x86-64 has it, of functions that keep a frame pointer, leave that register alone, or use it. */
struct made_stack {
    uint64_t words[MOST_WORDS], returns[MOST_FRAMES];
    struct sp_frame_rule rules[MOST_FRAMES];
    size_t ends[MOST_FRAMES]; /* of each frame, in words */
    struct sp_stack_copy copy;
    size_t chained; /* so many frames lie before the first that uses the register for something else */
};

static uint64_t return_of(size_t frame)
{
    return 0x401000 + 16 * frame;
}

static void make_stack(struct made_stack *made, uint64_t *seed)
{
    *made =
        (struct made_stack){.copy = {.words = made->words, .returns = made->returns}, .chained = MOST_FRAMES};
    for (size_t frame = 0, end = 0; frame < MOST_FRAMES; frame++)
        made->ends[frame] = end += 2 + unit_random(seed, 7);
    uint64_t frame_pointer = 1;
    for (size_t frame = MOST_FRAMES; frame--;) {
        size_t end = made->ends[frame], size = end - (frame ? made->ends[frame - 1] : 0);
        struct sp_frame_rule *rule = &made->rules[frame];
        *rule = (struct sp_frame_rule){
            false, (int32_t)size * WORD, {SP_REGISTER_ON_STACK, -WORD}, {SP_REGISTER_ON_STACK, -2 * WORD}};
        made->words[end - 1] = return_of(frame);
        made->words[end - 2] = frame_pointer;
        uint64_t kind = unit_random(seed, 8);
        if (kind == 0) {
            frame_pointer = 2 + frame;
            made->chained = frame;
        } else if (kind == 1) {
            rule->frame_pointer.where = SP_REGISTER_UNCHANGED;
            made->words[end - 2] = 0xdead;
        } else {
            rule->uses_frame_pointer = true;
            rule->size = 2 * WORD;
            frame_pointer = TOP + (end - 2) * WORD;
        }
    }
    made->copy.registers = (struct sp_registers){TOP, frame_pointer, 0};
    for (size_t frame = 0; frame < MOST_FRAMES; frame++)
        if (made->rules[frame].uses_frame_pointer)
            made->returns[made->copy.return_count++] = frame < made->chained ? return_of(frame) : 0xbad;
}

static void a_stack_is_whole_or_cut_short_and_never_wrong(void)
{
    size_t beyond_the_copy = 0;
    for (uint64_t seed = 23, round = 0; round < 3000; round++) {
        struct made_stack made;
        make_stack(&made, &seed);
        made.copy.word_count = unit_random(&seed, MOST_WORDS + 1);
        struct sp_unwinding unwinding = sp_unwinding_of(&made.copy);
        for (size_t frame = 0; frame < MOST_FRAMES; frame++) {
            uint64_t call = sp_unwind(&unwinding, &made.rules[frame]);
            bool is_copied = made.ends[frame] <= made.copy.word_count;
            if (!call && !is_copied)
                break;
            REQUIRE(call == return_of(frame) - 1);
            beyond_the_copy += !is_copied;
        }
    }
    CU_ASSERT(beyond_the_copy > 1000);
}

#if SP_HAVE_SAMPLING

/*
 * The unwinding tables that clang 14 and lld gave this code for aarch64, with signed return addresses:
 *
 *     204 leaf:   mul x0, x0, x0
 *     20c middle: paciasp; str x30, [sp, #-16]!; ...; 21c: bl leaf
 *     230 outer:  paciasp; str x30, [sp, #-16]!; 238: bl middle
 */
enum {
    TABLES_AT = 0x178,
    CODE_END = 0x24c
};
static const char arm_tables[] =
    "\x01\x1b\x03\x3b\x24\x00\x00\x00\x03\x00\x00\x00\x8c\x00\x00\x00\x40\x00\x00\x00"
    "\x94\x00\x00\x00\x58\x00\x00\x00\xb8\x00\x00\x00\x70\x00\x00\x00\x00\x00\x00\x00"
    "\x14\x00\x00\x00\x00\x00\x00\x00\x01\x7a\x52\x00\x01\x7c\x1e\x01\x1b\x0c\x1f\x00"
    "\x00\x00\x00\x00\x14\x00\x00\x00\x1c\x00\x00\x00\x44\x00\x00\x00\x08\x00\x00\x00"
    "\x00\x00\x00\x00\x00\x00\x00\x00\x14\x00\x00\x00\x34\x00\x00\x00\x34\x00\x00\x00"
    "\x24\x00\x00\x00\x00\x44\x2d\x44\x0e\x10\x9e\x04\x14\x00\x00\x00\x4c\x00\x00\x00"
    "\x40\x00\x00\x00\x1c\x00\x00\x00\x00\x44\x2d\x44\x0e\x10\x9e\x04\x00\x00\x00\x00";

static struct sp_binary *open_arm_binary(void)
{
    const struct {
        Elf64_Ehdr file;
        Elf64_Phdr segments[2];
    } head = {{.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
               .e_type = ET_EXEC,
               .e_machine = EM_AARCH64,
               .e_version = EV_CURRENT,
               .e_phoff = sizeof head.file,
               .e_ehsize = sizeof head.file,
               .e_phentsize = sizeof *head.segments,
               .e_phnum = 2},
              {{.p_type = PT_LOAD, .p_filesz = CODE_END},
               {.p_type = PT_GNU_EH_FRAME, .p_offset = TABLES_AT, .p_vaddr = TABLES_AT, .p_filesz = 0x24}}};
    int file = memfd_create("aarch64", 0);
    REQUIRE(write(file, &head, sizeof head) > 0 &&
            pwrite(file, arm_tables, sizeof arm_tables, TABLES_AT) > 0 && !ftruncate(file, CODE_END));
    return sp_binary_open(file, "/aarch64");
}

/* Such a function saves nothing, so Linux's chain of frames passes over its caller. */
static void the_caller_of_a_leaf_on_aarch64_is_in_its_link_register(void)
{
    struct sp_binary *binary = open_arm_binary();
    REQUIRE(binary);
    const uint64_t signature = UINT64_C(0x003d) << 48,
                   words[] = {signature | 0x23c, 7, signature | 0x9004, 0};
    struct sp_stack_copy stack = {{TOP, TOP + 64, 0x220}, words, (uint64_t[]){0x7000}, 4, 1};
    struct sp_unwinding unwinding = sp_unwinding_of(&stack);
    static const uint64_t addresses[] = {0x204, 0x21f, 0x23b, 0x9003, 0};
    for (const uint64_t *address = addresses; *address; address++) {
        struct sp_frame_rule rule = sp_binary_frame_rule(binary, *address);
        CU_ASSERT_EQUAL(sp_unwind(&unwinding, &rule), address[1]);
    }
    sp_binary_close(binary);
}

UNIT_MAIN(UNIT(a_stack_is_whole_or_cut_short_and_never_wrong),
          UNIT(the_caller_of_a_leaf_on_aarch64_is_in_its_link_register))

#else

UNIT_MAIN(UNIT(a_stack_is_whole_or_cut_short_and_never_wrong))

#endif

#include "core/base/choices.h"
#include "core/base/names.h"
#include "core/base/text.h"
#include "unit.h"

#include <stdio.h>
#include <string.h>

static void a_map_agrees_with_an_array(void)
{
    uint64_t seed = 2;
    static uint32_t expected[5000];
    struct sp_map map = {0};
    memset(expected, 0xff, sizeof expected);
    for (uint32_t i = 0; i < 20000; i++) {
        uint32_t place = (uint32_t)unit_random(&seed, SP_LENGTH(expected));
        uint64_t key = sp_map_pair(place % 70, place / 70);
        CU_ASSERT_EQUAL(sp_map_get(&map, key), expected[place]);
        CU_ASSERT_EQUAL(sp_map_put(&map, key, expected[place] = i), 0);
    }
    sp_map_free(&map);
}

static void names_keep_their_numbers_and_places(void)
{
    struct sp_names names = {0};
    CU_ASSERT_EQUAL(sp_names_intern(&names, ""), 0);
    const char *first = names.texts.items[0];
    for (uint32_t i = 0; i < 20000; i++) {
        char name[16];
        snprintf(name, sizeof name, "n%u", i % 10000);
        CU_ASSERT_EQUAL(sp_names_find(&names, name), i < 10000 ? SP_NONE : i % 10000 + 1);
        CU_ASSERT_EQUAL(sp_names_intern(&names, name), i % 10000 + 1);
    }
    CU_ASSERT_PTR_EQUAL(names.texts.items[0], first);
    sp_names_free(&names);
}

static void random_text(uint64_t *seed, char *text, size_t size)
{
    static const char *const pieces[] = {"a", "n", "x",    "\\",   "\n", "\"", "'",
                                         " ", "$", "\xff", "\xc3", "é",  "矩", "\x1b"};
    char *end = text;
    *end = '\0';
    for (uint64_t count = unit_random(seed, size / 4); count > 0; count--)
        end = stpcpy(end, pieces[unit_random(seed, SP_LENGTH(pieces))]);
}

static void unescape(char *text)
{
    char *out = text;
    for (unsigned byte; *text; text++) {
        if (*text != '\\')
            *out++ = *text;
        else if (*++text == 'x' && sscanf(text + 1, "%2x", &byte) == 1)
            *out++ = (char)byte, text += 2;
        else
            *out++ = (char)(*text == 'n' ? '\n' : *text);
    }
    *out = '\0';
}

static void escaping_can_be_undone_and_leaves_one_valid_line(void)
{
    uint64_t seed = 3;
    for (int round = 0; round < 2000; round++) {
        char text[64], cut[9];
        random_text(&seed, text, sizeof text);
        char *escaped = sp_text_escaped(text, "\\\""), *valid = escaped ? sp_text_valid(escaped) : NULL;
        REQUIRE(valid);
        CU_ASSERT(strcmp(valid, escaped) == 0 && !strpbrk(escaped, "\n\x1b\"\xff"));
        sp_text_escape(cut, sizeof cut, text, "\\\"");
        CU_ASSERT(strncmp(cut, escaped, strlen(cut)) == 0 && (escaped[strlen(cut)] & 0xc0) != 0x80);
        unescape(escaped);
        CU_ASSERT_STRING_EQUAL(escaped, text);
        free(escaped);
        free(valid);
    }
    CU_ASSERT_EQUAL(sp_text_width("aé矩"), 4);
}

static void a_shell_reads_a_word_back(void)
{
    uint64_t seed = 4;
    for (int round = 0; round < 30; round++) {
        char text[64], read_back[64] = "";
        random_text(&seed, text, sizeof text);
        char *word = sp_text_shell_word(text), *command = sp_text_format("printf %%s %s", word);
        FILE *shell = command ? popen(command, "r") : NULL;
        REQUIRE(shell);
        CU_ASSERT_EQUAL(fread(read_back, 1, sizeof read_back - 1, shell), strlen(text));
        CU_ASSERT(pclose(shell) == 0 && strcmp(read_back, text) == 0);
        free(word);
        free(command);
    }
}

static unsigned chosen(const char *value, bool several)
{
    static const struct sp_choice choices[] = {{"one", 1}, {"two", 2}, {"none", 0}, {NULL, 0}};
    setenv("CHOICE", value, 1);
    return sp_choice_from_variable("CHOICE", choices, several, 99);
}

static void values_are_read_as_people_type_them(void)
{
    CU_ASSERT_EQUAL(chosen(" One ,,TWO,\r\n", true), 3);
    CU_ASSERT_EQUAL(chosen("two,", false), 2);
    CU_ASSERT_EQUAL(chosen("two,one", false), 2);
    CU_ASSERT_EQUAL(chosen("three,one", true), 1);
    CU_ASSERT_EQUAL(chosen("none", true), 0);
    CU_ASSERT_EQUAL(chosen("three", true), 99);
    CU_ASSERT_EQUAL(chosen(" ", true), 99);
}

UNIT_MAIN(UNIT(a_map_agrees_with_an_array), UNIT(names_keep_their_numbers_and_places),
          UNIT(escaping_can_be_undone_and_leaves_one_valid_line), UNIT(a_shell_reads_a_word_back),
          UNIT(values_are_read_as_people_type_them))

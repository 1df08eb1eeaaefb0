/* Gives a harness each file that is named: whole, cut short, and with one bit changed. A harness aborts on a
 * fault. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_SEED = 1 << 20,
    PLACES = 50
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* In a block of the exact size, so that AddressSanitizer sees a read past its end. */
static void give(const uint8_t *seed, size_t size, size_t place, uint8_t change)
{
    uint8_t *copy = malloc(size);
    if (!copy)
        abort();
    memcpy(copy, seed, size);
    copy[place] ^= change;
    LLVMFuzzerTestOneInput(copy, size);
    free(copy);
}

int main(int count, char **paths)
{
    static uint8_t seed[MAX_SEED];
    if (count < 2)
        return fputs("no seed is named\n", stderr), 1;
    for (int i = 1; i < count; i++) {
        FILE *file = fopen(paths[i], "re");
        size_t size = file ? fread(seed, 1, sizeof seed, file) : 0;
        if (file)
            fclose(file);
        if (!size)
            return fprintf(stderr, "cannot read %s\n", paths[i]), 1;
        give(seed, size, 0, 0);
        for (size_t place = 0; place < size; place += size / PLACES + 1) {
            give(seed, place + 1, 0, 0);
            give(seed, size, place, (uint8_t)(1 << place % 8));
        }
    }
    return 0;
}

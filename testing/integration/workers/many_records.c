/* many_records COUNT GATE: enters a region COUNT times, and then creates the file GATE. */
#include <starprof.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 3)
        return 2;
    for (long i = atol(argv[1]); i > 0; i--) {
        starprof_begin("step");
        starprof_end("step");
    }
    FILE *gate = fopen(argv[2], "w");
    return !gate || fclose(gate);
}

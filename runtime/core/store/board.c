#include "core/store/board.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

struct sp_board *sp_board;

/* On another host, or in a container, the path leads to some other file. The lock lasts as long as the
 * mapping. */
static struct sp_board *map_board(const char *variable)
{
    struct sp_job key;
    const size_t length = sizeof key.key - 1;
    struct stat found;
    if (!variable || strlen(variable) <= length || stat(variable + length, &found) ||
        found.st_size != sizeof *sp_board)
        return NULL;
    int file = open(variable + length, O_RDWR | O_CLOEXEC);
    if (file < 0)
        return NULL;
    bool is_ours = read(file, key.key, length) == (ssize_t)length && memcmp(key.key, variable, length) == 0 &&
                   flock(file, LOCK_EX | LOCK_NB) == 0;
    void *memory =
        is_ours ? mmap(NULL, sizeof *sp_board, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0) : MAP_FAILED;
    close(file);
    return memory == MAP_FAILED ? NULL : memory;
}

void sp_board_take(const char *folder, int rank)
{
    struct sp_board *board = sp_board ? sp_board : map_board(getenv(SP_BOARD_VARIABLE));
    if (!board)
        return;
    if (!sp_board) {
        /* An earlier process of a script may have died on it. */
        for (int worker = 0; *board->folder && worker < SP_BOARD_WORKERS; worker++)
            board->workers[worker].start = 0;
        sp_board = board;
    }
    board->parent = getppid();
    board->rank = rank;
    snprintf(board->folder, sizeof board->folder, "%s", folder);
}

void sp_board_name(enum sp_board_list list, uint32_t number, const char *text)
{
    if (sp_board && number < SP_BOARD_NAMES)
        snprintf(sp_board->names[list][number], sizeof **sp_board->names, "%s", text);
}

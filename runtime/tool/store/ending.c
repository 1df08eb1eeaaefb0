#include "tool/store/ending.h"

#include "core/base/clock.h"
#include "core/store/board.h"
#include "core/store/live.h"
#include "core/store/profile_json.h"

#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

/* A file on a disk would not do: if that were full, a write to its mapping would end the program. */
int sp_ending_watch(void)
{
    unsetenv(SP_BOARD_VARIABLE);
    struct rlimit limit;
    if (getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < sizeof(struct sp_board))
        return -1;
    int board = memfd_create("starprof", MFD_CLOEXEC);
    if (board < 0)
        return -1;
    struct sp_job key = sp_job_unique();
    char variable[96];
    snprintf(variable, sizeof variable, "%s/proc/%d/fd/%d", key.key, getpid(), board);
    if (ftruncate(board, sizeof(struct sp_board)) == 0 && write(board, key.key, sizeof key.key) > 0 &&
        setenv(SP_BOARD_VARIABLE, variable, 1) == 0)
        return board;
    close(board);
    return -1;
}

/* A crashing program may have written anything over the board. */
static const char *name_on(struct sp_board *board, const struct sp_board_task *task, enum sp_board_list list)
{
    if (task->names[list] >= SP_BOARD_NAMES)
        return NULL;
    char *name = board->names[list][task->names[list]];
    name[sizeof **board->names - 1] = '\0';
    return *name ? name : NULL;
}

static void replace_running_tasks(struct sp_profile *profile, struct sp_board *board, int64_t now)
{
    profile->running.count = 0;
    for (int worker = 0; worker < SP_BOARD_WORKERS; worker++) {
        const struct sp_board_task *task = &board->workers[worker];
        if (task->start > 0 && sp_profile_find_worker(profile, board->rank, worker))
            sp_profile_add_running(profile, &(struct sp_running_task){
                                                board->rank, worker, name_on(board, task, SP_BOARD_KERNELS),
                                                name_on(board, task, SP_BOARD_TASKS),
                                                fmax(sp_seconds(now - task->start), 0)});
    }
}

static bool read_rank(const struct sp_board *board, struct sp_profile *profile)
{
    struct sp_error unused;
    char *path = sp_folder_file(board->folder, board->rank, "json");
    FILE *file = path ? fopen(path, "re") : NULL;
    bool is_read = file && !sp_profile_read(file, path, profile, &unused) && profile->ranks.count == 1 &&
                   profile->ranks.items->rank == board->rank &&
                   (profile->ranks.items->complete || !sp_live_update(board->folder, profile));
    if (file)
        fclose(file);
    free(path);
    return is_read;
}

/* exit stores a whole rank, although it may break off a task, or have the launcher stop the other ranks. */
static bool may_have_broken_off(const struct sp_profile *profile, int wait_status)
{
    const int first_signal = 128;
    return WIFEXITED(wait_status) && WEXITSTATUS(wait_status) < first_signal &&
           (profile->running.count || profile->world_size > 1);
}

static void record(struct sp_board *board, int wait_status, bool is_gone, bool is_launched)
{
    int64_t now = sp_clock_ns();
    struct timespec date;
    clock_gettime(CLOCK_REALTIME, &date);
    bool is_child = board->parent == getpid();
    board->folder[sizeof board->folder - 1] = '\0';
    struct sp_profile profile = {0};
    /* A script's status is about its process. A launcher's may be about any of its ranks. */
    if (*board->folder && (is_child || is_gone) && read_rank(board, &profile) &&
        (is_child || is_launched || profile.world_size == 1)) {
        struct sp_rank *rank = profile.ranks.items;
        rank->signal = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : -1;
        rank->exit_status = WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : -1;
        rank->ended_at = sp_seconds(sp_timespec_ns(date));
        replace_running_tasks(&profile, board, now);
        bool has_died = !rank->complete || (is_child && may_have_broken_off(&profile, wait_status));
        if (has_died && !sp_folder_save(board->folder, board->rank, &profile))
            for (unsigned part = 0; part < SP_LIVE_PARTS; part++)
                sp_live_remove(board->folder, board->rank, part);
    }
    sp_profile_free(&profile);
}

void sp_ending_record(int board, int wait_status, bool is_launched)
{
    if (board < 0)
        return;
    size_t size = sizeof(struct sp_board);
    void *memory = wait_status ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE, board, 0) : MAP_FAILED;
    if (memory != MAP_FAILED) {
        record(memory, wait_status, flock(board, LOCK_EX | LOCK_NB) == 0, is_launched);
        munmap(memory, size);
    }
    close(board);
}

#include "probe/session/output.h"

#include "core/base/signals.h"
#include "core/base/stand_in.h"
#include "core/base/text.h"
#include "core/store/announcement.h"
#include "core/store/board.h"
#include "core/store/journal.h"
#include "probe/collect/recorder.h"
#include "probe/environment/environment.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_COMMAND_LENGTH = 16384,
    MOST_ROWS_IN_PLACE = 2000
};

static struct {
    bool opened, traced;
    atomic_bool failed; /* to store, at some time */
    bool announced;     /* to `starprof run` */
    bool is_complete;   /* says the stored profile, so a reader would pass over a live one */
    bool has_offered;   /* its place in the run, to the next process of its rank */
    bool has_live[SP_LIVE_PARTS];
    struct sp_launch launch;
    struct sp_batch_job batch;
    struct sp_claim claim;
    char *former_folder; /* never freed: the trace's writer may be naming it in a warning */
    char *command;       /* as it was at the start: programs write over their arguments */
} output;

/* Under a launcher, the commands of a run's ranks leave its report to the last of them. */
static bool mark_command(bool is_running)
{
    const char *name = getenv(SP_JOURNAL_MARK_VARIABLE);
    if (!name || !output.claim.folder)
        return true;
    char *folder = sp_text_format("%s/" SP_RUNNING_FOLDER, output.claim.folder);
    char *mark = folder ? sp_text_format("%s/%s", folder, name) : NULL;
    bool is_marked = mark && is_running && !sp_folder_create(mark);
    if (mark && !is_running && rmdir(mark) == 0)
        rmdir(folder); /* if it is empty */
    free(mark);
    free(folder);
    return is_marked || !is_running;
}

static bool write_journal(enum sp_journal_record kind, const char *subject)
{
    const char *path = getenv(SP_JOURNAL_VARIABLE);
    int journal = path ? open(path, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (journal < 0)
        return false;
    char *record = sp_text_format("%c%s", kind, subject ? subject : "");
    bool told = record && write(journal, record, strlen(record) + 1) > 0;
    free(record);
    close(journal);
    return told;
}

static bool tell_command(enum sp_journal_record kind)
{
    return write_journal(kind, output.claim.folder) && mark_command(kind == SP_JOURNAL_STORING);
}

static void tell_command_of_profile(enum sp_journal_record kind)
{
    char *path = sp_folder_file(output.claim.folder, output.launch.rank, "json");
    write_journal(kind, path);
    free(path);
}

static void fail(const char *folder, int status)
{
    if (atomic_exchange(&output.failed, true))
        return;
    sp_message("cannot store the profile in %s: %s. The program goes on; %s", folder, strerror(-status),
               status == -EBADF ? "it has closed the trace's file: close descriptors before starpu_init"
                                : "set STARPROF_OUTPUT to a writable folder with free space");
    tell_command(SP_JOURNAL_FAILED);
}

/* The command line as a shell would take it, or NULL. */
static char *read_command(void)
{
    char *command = NULL, *argument = NULL;
    size_t length = 0, capacity = 0;
    FILE *arguments = fopen("/proc/self/cmdline", "re");
    FILE *words = arguments ? open_memstream(&command, &length) : NULL;
    while (words && getdelim(&argument, &capacity, '\0', arguments) > 0) {
        bool is_too_long = ftell(words) > MAX_COMMAND_LENGTH;
        char *word = is_too_long ? NULL : sp_text_shell_word(argument);
        fprintf(words, "%s%s", ftell(words) ? " " : "", word ? word : "...");
        free(word);
        if (is_too_long)
            break;
    }
    if (words)
        fclose(words);
    if (arguments)
        fclose(arguments);
    free(argument);
    return command;
}

static void claim_folder(const char *directory)
{
    sigset_t mask = sp_write_signals_hold();
    int status = sp_folder_claim(directory, &output.launch.job, output.launch.rank, &output.claim);
    if (status)
        fail(directory, status);
    else
        output.announced = tell_command(SP_JOURNAL_STORING);
    if (!status) {
        sp_announce(output.claim.folder, output.launch.rank, output.claim.run, false);
        sp_board_take(output.claim.folder, output.launch.rank);
    }
    if (!status && getenv(SP_JOURNAL_FXT_VARIABLE))
        setenv("STARPU_FXT_PREFIX", output.claim.folder, 1);
    sp_write_signals_release(&mask);
}

void sp_output_fail(int status)
{
    sigset_t mask = sp_write_signals_hold();
    fail(output.claim.folder, status);
    sp_write_signals_release(&mask);
}

void sp_output_open(bool traced)
{
    output.traced |= traced;
    if (output.opened)
        return;
    output.opened = true;
    sp_output_launch();
    output.command = read_command();
    output.batch = sp_batch_job_from_environment();
    sp_environment_read();
    snprintf(output.claim.run, sizeof output.claim.run, "%s", output.launch.job.key);

    const char *directory = getenv("STARPROF_OUTPUT");
    if (directory && *directory)
        claim_folder(directory);
    else if (traced)
        claim_folder(SP_DEFAULT_OUTPUT);
}

const char *sp_output_folder(void)
{
    return output.claim.folder;
}

const char *sp_output_run(void)
{
    return output.claim.run;
}

int sp_output_rank(void)
{
    return output.launch.rank;
}

struct sp_launch sp_output_launch(void)
{
    if (!output.launch.world_size)
        output.launch = sp_launch_from_environment();
    return output.launch;
}

static void remove_live(enum sp_live_part first)
{
    for (unsigned part = first; part < SP_LIVE_PARTS; part++) {
        if (output.has_live[part])
            sp_live_remove(output.claim.folder, output.launch.rank, part);
        output.has_live[part] = false;
    }
}

static void move_file(const char *folder, int rank, const char *extension)
{
    char *from = sp_folder_file(folder, rank, extension);
    char *to = sp_folder_file(output.claim.folder, output.launch.rank, extension);
    if (from && to)
        rename(from, to);
    free(from);
    free(to);
}

static void remove_if_no_rank_is_left(const char *folder)
{
    sp_numbers ranks = {0};
    char *key = sp_text_format("%s/job", folder);
    if (key && !sp_folder_list_ranks(folder, "json", &ranks) && !ranks.count && unlink(key) == 0)
        rmdir(folder);
    sp_array_free(&ranks);
    free(key);
}

/* The trace stays open under its new name. The profile still names the old rank, until it is saved again. */
static void move_to_job(int former_rank)
{
    char *copy = strdup(output.claim.folder);
    struct sp_claim claim = {0};
    int status =
        copy ? sp_folder_claim(dirname(copy), &output.launch.job, output.launch.rank, &claim) : -ENOMEM;
    free(copy);
    if (status) {
        sp_output_fail(status);
        return;
    }
    /* `starprof run` is to pass over the old folder, and to print the new one's report only once. */
    tell_command(SP_JOURNAL_FAILED);
    output.former_folder = output.claim.folder;
    output.claim = claim;
    output.announced = (output.launch.launched || !output.launch.rank) && tell_command(SP_JOURNAL_STORING);
    sp_recorder_set_run(claim.run);
    sp_announce(claim.folder, output.launch.rank, claim.run, true);
    sp_board_take(claim.folder, output.launch.rank);
    move_file(output.former_folder, former_rank, "trace");
    move_file(output.former_folder, former_rank, "json");
    remove_if_no_rank_is_left(output.former_folder);
}

void sp_output_correct(const struct sp_launch *launch)
{
    remove_live(SP_LIVE_WHOLE);
    struct sp_launch former = output.launch;
    output.launch = *launch;
    if (!output.claim.folder)
        snprintf(output.claim.run, sizeof output.claim.run, "%s", launch->job.key);
    else if (strcmp(former.job.key, launch->job.key) != 0)
        move_to_job(former.rank);
}

static const char *text_unless_empty(struct sp_profile *profile, const char *text)
{
    return *text ? sp_profile_text(profile, text) : NULL;
}

void sp_output_describe(struct sp_profile *profile)
{
    struct sp_rank *rank = sp_profile_rank(profile, output.launch.rank);
    if (!rank)
        return;
    char host[256] = "";
    gethostname(host, sizeof host - 1);
    rank->traced = output.traced && output.claim.folder;
    rank->command = sp_profile_text(profile, output.command);
    rank->host = sp_profile_text(profile, host);
    rank->batch_system = sp_profile_text(profile, output.batch.system);
    rank->job = text_unless_empty(profile, output.batch.job);
    rank->array_job = text_unless_empty(profile, output.batch.array_job);
    rank->array_index = text_unless_empty(profile, output.batch.array_index);
    profile->run = sp_profile_text(profile, output.claim.run);
    if (output.launch.world_size > profile->world_size)
        profile->world_size = output.launch.world_size;
}

/* A helper in a rank's script, such as starpu_machine_display. A process with MPI may be an idle rank. */
static bool is_idle_helper(const struct sp_profile *profile)
{
    return output.launch.launched && profile->ranks.count && profile->ranks.items->complete &&
           !profile->kernels.count && !profile->timers[SP_REGION].count && !profile->timers[SP_PHASE].count &&
           !sp_global_symbol("PMPI_Comm_rank");
}

/* If the place has been taken meanwhile, only a process that has measured something since gets another. */
static void withdraw_offer(const struct sp_profile *profile)
{
    if (sp_folder_withdraw(output.claim.folder, output.launch.rank) != -ENOENT) {
        output.has_offered = false;
    } else if (!is_idle_helper(profile)) {
        char *copy = strdup(output.claim.folder);
        output.former_folder = output.claim.folder;
        output.claim.folder = NULL;
        output.has_offered = output.traced = false;
        if (copy)
            claim_folder(dirname(copy));
        free(copy);
    }
}

void sp_output_save(const struct sp_profile *profile)
{
    if (output.has_offered)
        withdraw_offer(profile);
    if (output.claim.folder && !output.has_offered) {
        sigset_t mask = sp_write_signals_hold();
        int status = sp_folder_save(output.claim.folder, output.launch.rank, profile);
        if (status)
            fail(output.claim.folder, status);
        else
            remove_live(SP_LIVE_WHOLE);
        output.is_complete = !status && profile->ranks.count && profile->ranks.items->complete;
        if (output.is_complete)
            tell_command_of_profile(SP_JOURNAL_COMPLETE);
        output.has_offered = !status && is_idle_helper(profile);
        if (output.has_offered)
            sp_folder_offer(output.claim.folder, output.launch.rank);
        sp_write_signals_release(&mask);
    }
}

void sp_output_note_exit(void)
{
    if (!output.is_complete)
        return;
    sigset_t mask = sp_write_signals_hold();
    tell_command_of_profile(SP_JOURNAL_EXITING);
    sp_write_signals_release(&mask);
}

void sp_output_refresh(const struct sp_profile *profile, enum sp_live_part part)
{
    if (output.is_complete)
        return;
    /* A reader would find so long a file torn too often. */
    size_t rows = profile->kernels.count + profile->iterations.count + profile->timers[SP_REGION].count;
    if (rows > MOST_ROWS_IN_PLACE) {
        if (!sp_folder_save(output.claim.folder, output.launch.rank, profile))
            remove_live(SP_LIVE_WHOLE);
        return;
    }
    output.has_live[part] = true;
    if (!sp_live_save(output.claim.folder, output.launch.rank, part, profile))
        remove_live(part + 1);
}

bool sp_output_is_reported_elsewhere(void)
{
    return output.announced && !output.failed && getenv(SP_JOURNAL_PRINTS_VARIABLE);
}

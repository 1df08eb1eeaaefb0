#include "probe/mpi/group.h"

#include "core/base/guard.h"
#include "core/report/request.h"
#include "probe/ranks/clock.h"

#include <limits.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

/* A communicator of our own, so that no message of ours meets one of the program's. */
struct channel {
    struct sp_link link;
    MPI_Comm comm;
};

static struct {
    atomic_bool exists, has_to_merge;
    struct channel channel;
    bool compares_clocks;
    int64_t clock_base;
    struct sp_clock_reading first_reading; /* until the trace has it */
    struct sp_share last_merge;
} group;

static int send_bytes(const struct sp_link *link, int to, const void *bytes, size_t length)
{
    return sp_mpi.Send(bytes, (int)length, MPI_BYTE, to, 0, *(MPI_Comm *)link->state);
}

static int receive_bytes(const struct sp_link *link, int from, void *bytes, size_t length)
{
    return sp_mpi.Recv(bytes, (int)length, MPI_BYTE, from, 0, *(MPI_Comm *)link->state, MPI_STATUS_IGNORE);
}

/* For a channel whose communicator has just been created. */
static void connect_channel(struct channel *channel)
{
    channel->link = (struct sp_link){.send = send_bytes, .receive = receive_bytes, .state = &channel->comm};
    sp_mpi.Comm_set_errhandler(channel->comm, MPI_ERRORS_RETURN);
    sp_mpi.Comm_rank(channel->comm, &channel->link.rank);
    sp_mpi.Comm_size(channel->comm, &channel->link.size);
}

static int open_channel(struct channel *channel, MPI_Comm comm)
{
    int is_inter = 0;
    if (comm == MPI_COMM_NULL || sp_mpi.Comm_test_inter(comm, &is_inter) || is_inter) {
        sp_warn_once("a collective call of starprof needs an intra-communicator; the call is ignored");
        return -EINVAL;
    }
    if (sp_mpi.Comm_dup(comm, &channel->comm))
        return -EIO;
    connect_channel(channel);
    return 0;
}

static bool on_any_rank(const struct channel *channel, bool here)
{
    int mine = here, any = 1;
    sp_mpi.Allreduce(&mine, &any, 1, MPI_INT, MPI_MAX, channel->comm);
    return any;
}

/* Whether ranks store in different runs, as when a script has run another StarPU program on only some. */
static bool are_in_different_runs(const struct channel *channel)
{
    /* Without the variable it is too early to open the output: the program may set it yet. */
    const char *folder = getenv("STARPROF_OUTPUT") ? sp_mpi.core->open_output() : NULL;
    int number = folder ? sp_folder_number(folder) : 0;
    int mine[] = {number, folder ? -number : INT_MIN}, most[] = {0, 0};
    sp_mpi.Allreduce(mine, most, 2, MPI_INT, MPI_MAX, channel->comm);
    return most[0] && most[0] != -most[1];
}

/* If the launcher's variables misled one rank, all move to a run of a new name, which no other can be in. */
static void agree_on_identity(const struct channel *channel)
{
    struct sp_launch believed = sp_mpi.core->launch(), found = believed;
    struct sp_job jobs[2] = {believed.job, sp_job_from_text(sp_job_unique().key)};
    sp_mpi.Comm_rank(MPI_COMM_WORLD, &found.rank);
    sp_mpi.Comm_size(MPI_COMM_WORLD, &found.world_size);
    sp_mpi.Bcast(jobs, sizeof jobs, MPI_BYTE, 0, channel->comm);
    if (on_any_rank(channel, found.rank != believed.rank || strcmp(jobs[0].key, believed.job.key) != 0) ||
        are_in_different_runs(channel))
        found.job = jobs[1];
    sp_mpi.core->join_ranks(&found);
}

/* The trace may open only with StarPU, after MPI. */
static void record_reading(struct sp_clock_reading *reading)
{
    if (reading->instant && sp_mpi.core->record_clock(reading->instant, reading->offset))
        reading->instant = 0;
}

static int compare_traffic(const void *a, const void *b)
{
    const struct sp_traffic *left = a, *right = b;
    return left->rank != right->rank ? SP_COMPARE(left->rank, right->rank)
                                     : SP_COMPARE(left->destination, right->destination);
}

static int print(FILE *stream, struct sp_share *share, unsigned sections)
{
    /* The group's communicator may number the ranks in another order than the world does. */
    sp_array_sort(&share->profile.traffic, compare_traffic);
    if (share->wishes.measures)
        sp_note_missing_ranks(&share->profile);
    if (share->wishes.lacked_memory)
        sp_message("a rank had not enough memory for the merged report, which lacks its figures");
    int status = share->profile.ranks.count || share->profile.failed
                     ? sp_mpi.core->print(stream, &share->profile, sections, share->wishes.per_rank)
                     : 0;
    return status || !share->wishes.lacked_memory ? status : -ENOMEM;
}

static int print_on_request(FILE *stream, struct sp_share *share)
{
    return share->wishes.measures ? print(stream ? stream : stderr, share, share->wishes.sections) : 0;
}

/* MPI_Recv would spin on a core that ranks which still compute may need. */
static void sleep_until_signalled(const struct channel *channel, int from)
{
    int has_come = 0;
    while (!sp_mpi.Iprobe(from, 0, channel->comm, &has_come, MPI_STATUS_IGNORE) && !has_come)
        usleep(1000);
    receive_bytes(&channel->link, from, NULL, 0);
}

static void sleep_until_all_have_come(const struct channel *channel)
{
    const struct sp_link *link = &channel->link;
    for (int child = link->rank; (child = sp_tree_next_child(link, child)) >= 0;)
        sleep_until_signalled(channel, child);
    if (link->rank) {
        send_bytes(link, sp_tree_parent(link->rank), NULL, 0);
        sleep_until_signalled(channel, sp_tree_parent(link->rank));
    }
    for (int child = link->rank; (child = sp_tree_next_child(link, child)) >= 0;)
        send_bytes(link, child, NULL, 0);
}

/*
 * MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, from any language and any thread. It is
 * collective, so the program waits for these ranks here in any case.
 */
static int report_at_end(MPI_Comm self, int key, void *value, void *state)
{
    (void)self, (void)key, (void)value, (void)state;
    if (!atomic_exchange(&group.has_to_merge, false))
        return MPI_SUCCESS;
    SP_GUARD_BLOCK;
    struct sp_share *share = &group.last_merge;
    sp_mpi.core->share(share, true);
    sleep_until_all_have_come(&group.channel);
    if (group.compares_clocks) {
        struct sp_clock_reading reading = sp_clock_compare(&group.channel.link, group.clock_base);
        record_reading(&group.first_reading);
        record_reading(&reading);
    }
    sp_tree_merge(&group.channel.link, share);
    if (group.channel.link.rank) {
        sp_profile_free(&share->profile);
        *share = (struct sp_share){0};
    } else if (share->wishes.owes_report || !sp_mpi.core->is_reported_elsewhere()) {
        print(stderr, share, (share->wishes.owes_report ? share->wishes.sections : 0) | SP_SECTION_FXT_ALONE);
    }
    /* The launcher ends the job as soon as one rank exits with an error. */
    sp_mpi.Barrier(group.channel.comm);
    sp_mpi.Comm_free(&group.channel.comm);
    return MPI_SUCCESS;
}

/* Takes over the communicator. */
static void found_group(MPI_Comm comm)
{
    struct channel *channel = &group.channel;
    channel->comm = comm;
    connect_channel(channel);
    if (channel->link.size == 1 ||
        on_any_rank(channel, sp_mpi_call_when_freed(MPI_COMM_SELF, report_at_end, NULL))) {
        sp_mpi.Comm_free(&channel->comm);
        return;
    }
    group.exists = group.has_to_merge = true;
    agree_on_identity(channel);
    group.compares_clocks = on_any_rank(channel, sp_mpi.core->wants_trace());
    group.clock_base = sp_clock_base();
    if (group.compares_clocks)
        group.first_reading = sp_clock_compare(&channel->link, group.clock_base);
    record_reading(&group.first_reading);
}

static int create_part_of_world(struct sp_present_ranks *present, MPI_Comm *comm)
{
    MPI_Group world;
    MPI_Group part;
    sp_mpi.Comm_group(MPI_COMM_WORLD, &world);
    sp_mpi.Group_range_incl(world, present->range_count, present->ranges, &part);
    int status = sp_mpi.Comm_create_group(MPI_COMM_WORLD, part, 0, comm);
    sp_mpi.Group_free(&part);
    sp_mpi.Group_free(&world);
    return status;
}

void sp_group_found(struct sp_present_ranks *present)
{
    int world_size = 0;
    sp_mpi.Comm_size(MPI_COMM_WORLD, &world_size);
    MPI_Comm comm;
    int status = present->count == world_size ? sp_mpi.Comm_dup(MPI_COMM_WORLD, &comm)
                                              : create_part_of_world(present, &comm);
    if (!status)
        found_group(comm);
}

int sp_group_join(MPI_Comm comm)
{
    struct channel channel;
    int status = open_channel(&channel, comm);
    if (status)
        return status;
    MPI_Comm measuring = MPI_COMM_NULL;
    if (!on_any_rank(&channel, group.exists) &&
        !sp_mpi.Comm_split(channel.comm, sp_mpi.core->is_wanted() ? 0 : MPI_UNDEFINED, 0, &measuring) &&
        measuring != MPI_COMM_NULL)
        found_group(measuring);
    record_reading(&group.first_reading);
    status = sp_mpi.Barrier(channel.comm) ? -EIO : 0;
    sp_mpi.Comm_free(&channel.comm);
    return status;
}

int sp_group_report(MPI_Comm comm, FILE *stream)
{
    struct channel channel;
    int status = sp_group_join(comm);
    if (status || (status = open_channel(&channel, comm)))
        return status;
    struct sp_share share = {0};
    sp_mpi.core->share(&share, false);
    sp_tree_merge(&channel.link, &share);
    if (!channel.link.rank)
        status = print_on_request(stream, &share);
    sp_profile_free(&share.profile);
    sp_mpi.Bcast(&status, 1, MPI_INT, 0, channel.comm);
    sp_mpi.Comm_free(&channel.comm);
    return status;
}

bool sp_group_exists(void)
{
    return group.exists;
}

int sp_group_report_again(FILE *stream)
{
    SP_GUARD_BLOCK;
    return print_on_request(stream, &group.last_merge);
}

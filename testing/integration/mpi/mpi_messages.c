/* Messages and insertions in every form that StarPU-MPI has, on three ranks. Each word is one scene. */
#include "words.h"

#include <dlfcn.h>
#include <starpu_mpi.h>
#include <stdarg.h>
#include <unistd.h>

enum {
    RANKS = 3,
    TWINS = 4
};

#define WORLD MPI_COMM_WORLD
#define IS_1_3 (STARPU_MINOR_VERSION == 3)

static int rank;
static MPI_Comm twins[TWINS], inter, unseen;
static _Atomic bool only_starpu_may_call_mpi;
static starpu_data_handle_t handles[64];
static int handle_count;

/* starprof begins with this to learn a communicator. */
__attribute__((visibility("default"))) int PMPI_Comm_test_inter(MPI_Comm comm, int *is_inter)
{
    EXPECT(!only_starpu_may_call_mpi || gettid() != getpid());
    return ((__typeof__(&PMPI_Comm_test_inter))dlsym(RTLD_NEXT, "PMPI_Comm_test_inter"))(comm, is_inter);
}

static starpu_data_handle_t data_of(int bytes)
{
    static char rooms[64][400];
    starpu_vector_data_register(&handles[handle_count], STARPU_MAIN_RAM, (uintptr_t)rooms[handle_count],
                                bytes, 1);
    return handles[handle_count++];
}

static starpu_data_handle_t owned_by(int owner, int bytes)
{
    static int tag = 1000;
    starpu_data_handle_t handle = data_of(bytes);
    starpu_mpi_data_register(handle, tag++, owner);
    return handle;
}

static void nothing(void *unused)
{
    (void)unused;
}

static void work(void *buffers[], void *unused)
{
    (void)buffers, (void)unused;
}

static struct starpu_codelet any = {.cpu_funcs = {work}, .nbuffers = STARPU_VARIABLE_NBUFFERS, .name = "any"};
static struct starpu_codelet pair = {
    .cpu_funcs = {work}, .nbuffers = 2, .modes = {STARPU_R, STARPU_RW}, .name = "pair"};

static void poll_until_finished(starpu_mpi_req *request)
{
    for (int is_finished = 0; !is_finished; usleep(100))
        starpu_mpi_test(request, &is_finished, MPI_STATUS_IGNORE);
}

/* Rank 0 sends rank 1 fourteen messages of 8 bytes, and each of the two waits for seven. */
static void forms(void)
{
    starpu_data_handle_t handle = data_of(8), fetched = owned_by(0, 8), fetched_later = owned_by(0, 8);
    starpu_mpi_req request;
    MPI_Comm world = WORLD;
    starpu_mpi_tag_t tag = 0;
    if (rank == 0) {
        starpu_mpi_send(handle, 1, tag++, WORLD);
        starpu_mpi_send_prio(handle, 1, tag++, 1, WORLD);
        starpu_mpi_isend(handle, &request, 1, tag++, WORLD);
        starpu_mpi_wait(&request, MPI_STATUS_IGNORE);
        starpu_mpi_isend_prio(handle, &request, 1, tag++, 1, WORLD);
        starpu_mpi_wait(&request, MPI_STATUS_IGNORE);
        starpu_mpi_issend(handle, &request, 1, tag++, WORLD);
        starpu_mpi_wait(&request, MPI_STATUS_IGNORE);
        starpu_mpi_issend_prio(handle, &request, 1, tag++, 1, WORLD);
        poll_until_finished(&request);
        starpu_mpi_isend_detached(handle, 1, tag++, WORLD, NULL, NULL);
        starpu_mpi_isend_detached_prio(handle, 1, tag++, 1, WORLD, nothing, NULL);
        starpu_mpi_issend_detached(handle, 1, tag++, WORLD, NULL, NULL);
        starpu_mpi_issend_detached_prio(handle, 1, tag++, 1, WORLD, NULL, NULL);
        starpu_mpi_isend_detached_unlock_tag(handle, 1, tag++, WORLD, 1);
        starpu_mpi_isend_array_detached_unlock_tag(1, &handle, (int[]){1}, &tag, &world, 2);
    } else if (rank == 1) {
        usleep(20000); /* so that some arrive before they are asked for */
        while (tag < 4)
            starpu_mpi_recv(handle, 0, tag++, WORLD, MPI_STATUS_IGNORE);
        starpu_mpi_irecv(handle, &request, 0, tag++, WORLD);
        starpu_mpi_wait(&request, MPI_STATUS_IGNORE);
        starpu_mpi_irecv(handle, &request, 0, tag++, WORLD);
        poll_until_finished(&request);
        while (tag < 9)
            starpu_mpi_irecv_detached(handle, 0, tag++, WORLD, nothing, NULL);
        starpu_mpi_irecv_detached_sequential_consistency(handle, 0, tag++, WORLD, NULL, NULL, 1);
        starpu_mpi_irecv_detached_unlock_tag(handle, 0, tag++, WORLD, 1);
        starpu_mpi_irecv_array_detached_unlock_tag(1, &handle, (int[]){0}, &tag, &world, 2);
    }
    starpu_mpi_get_data_on_node(WORLD, fetched, 1);
    starpu_mpi_get_data_on_node_detached(WORLD, fetched_later, 1, NULL, NULL);
    /*
     * starpu_mpi_wait_for_all of 1.3 can stop this rank's progress thread in a barrier while a synchronous
     * send still awaits its receiver, who then never comes to the barrier. Writing waits for every send.
     */
    starpu_data_acquire(handle, STARPU_RW);
    starpu_data_release(handle);
}

static void release(void *handle)
{
    starpu_data_release(handle);
}

/* Rank 0 holds the data while it sends to both others, so the second send shares the first one's acquisition.
 */
static void broadcast(void)
{
    starpu_data_handle_t handle = owned_by(0, 16);
    starpu_data_acquire(handle, STARPU_RW);
    starpu_mpi_get_data_on_all_nodes_detached(WORLD, handle);
    starpu_data_acquire_cb(handle, STARPU_R, release, handle);
    starpu_data_release(handle);
}

static void use(MPI_Comm comm)
{
#if !IS_1_3
    if (comm != WORLD)
        starpu_mpi_comm_register(comm);
#endif
    (void)comm;
}

/* One tag on communicators of the same members. The i-th carries 100 (i + 1) bytes; the last is received
 * first. */
static void same_tags(void)
{
    for (int i = 0; i < TWINS; i++)
        use(twins[i]);
    for (int i = 0; rank == 0 && i < TWINS; i++)
        starpu_mpi_isend_detached(data_of(100 * (i + 1)), 1, 7, twins[i], NULL, NULL);
    for (int i = TWINS; rank == 1 && i--;)
        starpu_mpi_recv(data_of(100 * (i + 1)), 0, 7, twins[i], MPI_STATUS_IGNORE);
}

/* Rank 0 sends 8 bytes to `to`, whose number in the communicator is 1. */
static void send_on(MPI_Comm comm, int to)
{
    if (!asked("starts-unseen"))
        use(comm);
    if (rank == 0)
        starpu_mpi_send(data_of(8), 1, 0, comm);
    if (rank == to)
        starpu_mpi_recv(data_of(8), 0, 0, comm, MPI_STATUS_IGNORE);
}

#if !IS_1_3
static void post_build(struct starpu_codelet *codelet, ...)
{
    va_list list;
    va_start(list, codelet);
    starpu_mpi_task_post_build_v(WORLD, codelet, list);
    va_end(list);
}
#endif

/* As a Fortran program would, if this StarPU was built for any. */
static void insert_on_rank_2(starpu_data_handle_t handle)
{
    // NOLINTBEGIN(performance-no-int-to-ptr)
    void *list[] = {&(MPI_Fint){MPI_Comm_c2f(WORLD)},
                    &any,
                    (void *)STARPU_FLOPS,
                    &(double){2.5e6},
                    (void *)STARPU_R,
                    handle,
                    (void *)STARPU_EXECUTE_ON_NODE,
                    &(int){2},
                    NULL};
    // NOLINTEND(performance-no-int-to-ptr)
    if (dlsym(RTLD_DEFAULT, "fstarpu_mpi_task_build"))
        ((void (*)(void **))dlsym(RTLD_DEFAULT, "fstarpu_mpi_task_insert"))(list);
    else
        starpu_mpi_task_insert(WORLD, &any, STARPU_FLOPS, 2.5e6, STARPU_R, handle, STARPU_EXECUTE_ON_NODE, 2,
                               0);
}

static void submit_if_built(struct starpu_task *task)
{
    EXPECT(!task || starpu_task_submit(task) == 0);
}

/* Rank 1 runs the first four of these tasks, which each read data of rank 0. Rank 2 runs the others. */
static void insertions(void)
{
    starpu_data_handle_t of_0 = owned_by(0, 8), of_1 = owned_by(1, 16), of_2 = owned_by(2, 64);
    int one = 1;
    double flops = 2.5e6;
    starpu_mpi_task_insert(WORLD, &any, STARPU_VALUE, &one, sizeof one, STARPU_FLOPS, flops,
                           STARPU_CALLBACK_WITH_ARG_NFREE, nothing, NULL, STARPU_PRIORITY, 0, STARPU_NAME,
                           "any", STARPU_R, of_0, STARPU_RW, of_1, 0);
    starpu_mpi_insert_task(WORLD, &pair, STARPU_DATA_ARRAY, ((starpu_data_handle_t[]){of_0, of_1}), 2, 0);
    starpu_mpi_task_insert(WORLD, &any, STARPU_DATA_MODE_ARRAY,
                           (&(struct starpu_data_descr){.handle = of_0, .mode = STARPU_R}), 1,
                           STARPU_EXECUTE_ON_NODE, 1, 0);
    starpu_mpi_task_insert(WORLD, &any, STARPU_R, of_0, STARPU_EXECUTE_ON_DATA, of_1, 0);

    starpu_mpi_task_insert(WORLD, &any, STARPU_R, of_1, STARPU_R, of_2, 0); /* where most of the data is */
    submit_if_built(starpu_mpi_task_build(WORLD, &any, STARPU_RW, of_2, 0));
    starpu_mpi_task_post_build(WORLD, &any, STARPU_RW, of_2, 0);
    insert_on_rank_2(of_2);
#if !IS_1_3
    submit_if_built(starpu_mpi_task_build(WORLD, &any, STARPU_RW, of_2, 0));
    post_build(&any, STARPU_FLOPS, flops, STARPU_RW, of_2, 0);
    struct starpu_task *task = starpu_task_build(&any, STARPU_RW, of_2, 0);
    struct starpu_data_descr access;
    struct starpu_mpi_task_exchange_params choice = {0};
    starpu_mpi_task_exchange_data_before_execution(WORLD, task, &access, &choice);
    submit_if_built(choice.do_execute ? task : NULL);
    starpu_mpi_task_exchange_data_after_execution(WORLD, &access, 1, choice);
#endif
}

static int in_turn(int me, int ranks, struct starpu_data_descr *accesses, int count)
{
    static int turn;
    (void)me, (void)accesses, (void)count;
    return turn++ % ranks;
}

static void own_policy(void)
{
    starpu_mpi_node_selection_set_current_policy(starpu_mpi_node_selection_register_policy(in_turn));
    starpu_data_handle_t handle = owned_by(0, 8);
    for (int i = 0; i < RANKS; i++)
        starpu_mpi_task_insert(WORLD, &any, STARPU_R, handle, 0);
}

static void create_communicators(void)
{
    MPI_Comm side;
    twins[0] = WORLD;
    MPI_Comm_dup(WORLD, &twins[1]);
    MPI_Comm_dup(twins[1], &twins[2]);
    MPI_Comm_split(WORLD, 0, rank, &twins[3]);
    MPI_Comm_split(WORLD, rank > 0, rank, &side);
    MPI_Intercomm_create(side, 0, WORLD, rank == 0, 0, &inter);
    PMPI_Comm_dup(WORLD, &unseen); /* as Fortran's does */
}

static _Atomic size_t grown_size = 8;
static _Atomic bool is_growing;

static size_t size_of_growing(starpu_data_handle_t handle)
{
    (void)handle;
    EXPECT(!is_growing);
    return grown_size;
}

static void grow(void *buffers[], void *unused)
{
    (void)buffers, (void)unused;
    is_growing = true;
    usleep(100000);
    grown_size = 24;
    is_growing = false;
}

/* Rank 0 asks for a send while a kernel changes the data's size. */
static void growing_data(void)
{
    static struct starpu_data_interface_ops interface;
    static struct starpu_codelet growing = {
        .cpu_funcs = {grow}, .nbuffers = 1, .modes = {STARPU_RW}, .name = "any"};
    starpu_data_handle_t handle = data_of(24);
    if (rank == 1)
        starpu_mpi_recv(handle, 0, 0, WORLD, MPI_STATUS_IGNORE);
    if (rank != 0)
        return;
    interface = starpu_interface_vector_ops;
    interface.get_size = size_of_growing;
    starpu_data_register(&handles[handle_count], STARPU_MAIN_RAM,
                         starpu_data_get_interface_on_node(handle, STARPU_MAIN_RAM), &interface);
    handle = handles[handle_count++];
    EXPECT(starpu_task_insert(&growing, STARPU_RW, handle, 0) == 0);
    while (!is_growing && grown_size == 8)
        usleep(100);
    starpu_mpi_isend_detached(handle, 1, 0, WORLD, NULL, NULL);
}

int main(int count, char **arguments)
{
    words = arguments;
    int level;
    MPI_Init_thread(&count, &arguments, asked("multiple") ? MPI_THREAD_MULTIPLE : MPI_THREAD_SERIALIZED,
                    &level);
    MPI_Comm_rank(WORLD, &rank);
    create_communicators();
    only_starpu_may_call_mpi = !asked("multiple");
    EXPECT(starpu_mpi_init_conf(NULL, NULL, 0, asked("starts-unseen") ? unseen : WORLD, NULL) == 0);
    if (asked("forms"))
        forms();
    if (asked("broadcast"))
        broadcast();
    if (asked("growing"))
        growing_data();
    if (asked("same-tags"))
        same_tags();
    if (asked("inter"))
        send_on(inter, 2);
    if (asked("unseen") || asked("starts-unseen"))
        send_on(unseen, 1);
    if (asked("insertions"))
        insertions();
    else if (asked("own-policy"))
        own_policy();
    else
        EXPECT(starpu_task_insert(&any, 0) == 0);
    starpu_mpi_wait_for_all(WORLD);
    while (handle_count)
        starpu_data_unregister(handles[--handle_count]);
    starpu_mpi_shutdown();
    only_starpu_may_call_mpi = false;
    MPI_Finalize();
    return 0;
}

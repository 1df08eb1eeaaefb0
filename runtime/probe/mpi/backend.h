/*
 * StarPU-MPI's requests, as its backend gets them. It calls the backend through a table of pointers, which
 * can be chained however the library was compiled and linked. All that is private to StarPU-MPI is in
 * backend.c.
 */
#ifndef SP_PROBE_MPI_BACKEND_H
#define SP_PROBE_MPI_BACKEND_H

#include "probe/mpi/real.h"

/* A send or a receive that the program, or a task that it inserts, asks for. */
struct sp_request {
    const void *address;
    starpu_data_handle_t handle;
    MPI_Comm comm;
    int rank; /* of the other side, in `comm` */
    int64_t tag;
    bool receives;
};

struct sp_request_listener {
    /* On the asking thread, before StarPU-MPI acquires the handle. NULL for a request that cannot be read. */
    uint64_t (*posted)(const struct sp_request *request);
    /* On StarPU-MPI's thread, which holds the data. */
    void (*send_starts)(const void *address);
    /*
     * The same, once the envelope has come, for a receive that will end with its last byte. `packed_bytes` is
     * negative if the data is received in place.
     */
    void (*receive_starts)(const struct sp_request *request, int64_t packed_bytes);
    /* Of any request, with no data held. */
    void (*ends)(const void *address);
    /* A wait or a test has ended a request for which `posted` gave that mark, and not 0. */
    void (*finished)(uint64_t mark);
    /* 1 when a receive is posted, and -1 when it has ended. */
    void (*change_awaited)(int change);
};

/* Gives 0, also if it is chained already; -ENOENT without a StarPU-MPI; -ENOTSUP for one with no such table.
 */
int sp_backend_chain(const struct sp_request_listener *listener);

/*
 * Whether detached messages are under way after starpu_mpi_wait_for_all. That of 1.3 may return while some
 * still wait for the other side.
 */
bool sp_backend_has_messages_left(void);

#endif

/* A cure is what the finding's sentence asks for, and nothing else. Four workers only run kernels that sleep.
 */
#include "cases.h"

#define ONE "STARPU_NCPU=1 "
#define FOUR "STARPU_NCPU=4 STARPU_WORKERS_NOBIND=1 "
#define ONE_CORE "STARPU_WORKERS_CPUID='0 0' "
#define LIMIT(most, least)                                                                                   \
    "STARPU_LIMIT_MAX_SUBMITTED_TASKS=" #most " STARPU_LIMIT_MIN_SUBMITTED_TASKS=" #least " "
#define DPOTRF "traced starprof-testing -o dpotrf -n 3072 -w --profile "
#define CHOLESKY "traced $examples/cholesky_implicit -size 3840 -nblocks 12"
#define LU "traced $examples/lu_implicit_example_double -size 2400 -nblocks 12"
#define DGEMM "traced $examples/dgemm -size 1920 -iter 10 " /* Debian's build does a tenth of them */
#define CG "traced $examples/cg -n 4096 -maxiter 15 "

// clang-format off
const struct pair pairs[] = {
    {"dense-waits", NOTHING, "waits",
     FOUR "traced shapes dense waits",
     FOUR "traced shapes dense"},
    {"dense-slow-panel", NOTHING, "dependencies",
     FOUR "traced shapes dense potrf=30000",
     FOUR "traced shapes dense potrf=30000 split=4"},
    {"dense-throttle", NOTHING, "throttle",
     LIMIT(1, 0) "traced shapes dense compute unit=400",
     "traced shapes dense compute unit=400"},
    {"dpotrf-large-tiles", BLAS, "dependencies",
     DPOTRF "-b 1536",
     DPOTRF "-b 384"},
    {"sparse-small-tasks", NOTHING, "runtime",
     "traced shapes sparse compute size=2000 pieces=300",
     "traced shapes sparse compute size=2000 pieces=$(((300 + merge - 1) / merge))"},
    {"sparse-pinned", NOTHING, "scheduling",
     "traced shapes sparse compute mapped",
     "traced shapes sparse compute"},
    {"sparse-submitter", NOTHING, "submission",
     "traced shapes sparse analysis=7000",
     "traced shapes sparse"},
    {"sparse-priorities", NOTHING, "dependencies",
     "STARPU_SCHED=prio traced shapes sparse size=4000 band=60",
     "STARPU_SCHED=prio traced shapes sparse size=4000 band=60 urgent"},
    {"iterative-waits", NOTHING, "waits",
     FOUR "traced shapes iterative waits",
     FOUR "traced shapes iterative"},
    {"iterative-warm-up", NOTHING, "warm_up",
     "traced shapes iterative compute steps=6 cold=120000",
     "traced shapes iterative compute steps=6"},
    {"iterative-slow-worker", NOTHING, "slow_worker",
     "traced shapes iterative steps=6 slow=3",
     "traced shapes iterative steps=6"},
    {"iterative-busy-cores", NOTHING, "shared_cores",
     "beside_busy_processes traced shapes iterative compute steps=6",
     "traced shapes iterative compute steps=6"},
    {"mpi-imbalance", MPI, "communication",
     "on_two_ranks 1 halo first=12",
     "on_two_ranks 1 halo"},
    {"mpi-late-rank", MPI, "communication",
     "on_two_ranks 1 halo late=150000",
     "on_two_ranks 1 halo"},
    {"debian-cholesky-throttle", EXAMPLES, "throttle",
     LIMIT(1, 0) CHOLESKY,
     CHOLESKY},
    {"debian-lu-one-core", EXAMPLES, "shared_cores",
     ONE_CORE LU,
     LU},
    {"debian-dgemm-one-block", EXAMPLES, "tail",
     DGEMM "-nblocks 1",
     DGEMM "-nblocks 2"},
    {"debian-cg-small-blocks", EXAMPLES, "runtime",
     CG "-nblocks 32",
     CG "-nblocks $((merge > 16 ? 4 : merge > 4 ? 8 : 16))"}, /* half the blocks merge four tasks */
    {0}};

const struct forecast forecasts[] = {
    {"dense", NOTHING, 4, "traced shapes dense", FOUR "traced shapes dense"},
    {"dpotrf", BLAS, 2, ONE DPOTRF "-b 384", DPOTRF "-b 384"},
    {"sparse", NOTHING, 2, ONE "traced shapes sparse compute", "traced shapes sparse compute"},
    {"iterative", NOTHING, 2, ONE "traced shapes iterative compute steps=6",
     "traced shapes iterative compute steps=6"},
    {"mpi", MPI, 2, "on_two_ranks 1 halo unit=6000", "on_two_ranks 2 halo unit=6000"},
    {"debian-cholesky", EXAMPLES, 2, ONE CHOLESKY, CHOLESKY},
    {"debian-cg", EXAMPLES, 2, ONE CG "-nblocks 4", CG "-nblocks 4"},
    {0}};
// clang-format on

#include "probe/environment/environment.h"

#include "probe/blas/peak.h"
#include "probe/cores/system.h"
#include "probe/environment/libraries.h"
#include "probe/environment/makes.h"
#include "probe/environment/usable.h"

#include <string.h>
#include <unistd.h>

/*
 * Whole names, each between spaces. No prefix will do: launchers put a job's keys and addresses into
 * OMPI_MCA_* and I_MPI_*, and profiles get passed around.
 */
static const char steering_variables[] =
    " OPENBLAS_NUM_THREADS OPENBLAS_DEFAULT_NUM_THREADS OPENBLAS_CORETYPE OPENBLAS_MAIN_FREE"
    " OPENBLAS_THREAD_TIMEOUT GOTO_NUM_THREADS"
    " BLIS_NUM_THREADS BLIS_ARCH_TYPE BLIS_JC_NT BLIS_IC_NT BLIS_JR_NT BLIS_IR_NT"
    " MKL_NUM_THREADS MKL_DOMAIN_NUM_THREADS MKL_DYNAMIC MKL_THREADING_LAYER MKL_INTERFACE_LAYER"
    " MKL_ENABLE_INSTRUCTIONS MKL_CBWR MKL_DEBUG_CPU_TYPE MKL_DISABLE_FAST_MM FLEXIBLAS"
    " OMP_NUM_THREADS OMP_THREAD_LIMIT OMP_DYNAMIC OMP_NESTED OMP_MAX_ACTIVE_LEVELS OMP_PROC_BIND OMP_PLACES"
    " OMP_SCHEDULE OMP_WAIT_POLICY OMP_STACKSIZE GOMP_CPU_AFFINITY GOMP_SPINCOUNT KMP_AFFINITY KMP_BLOCKTIME"
    " KMP_HW_SUBSET"
    " OMPI_MCA_mpi_yield_when_idle OMPI_MCA_pml OMPI_MCA_btl OMPI_MCA_mtl OMPI_MCA_hwloc_base_binding_policy"
    " MPICH_ASYNC_PROGRESS MPIR_CVAR_ASYNC_PROGRESS MPICH_MAX_THREAD_SAFETY MPICH_GPU_SUPPORT_ENABLED"
    " I_MPI_FABRICS I_MPI_PIN I_MPI_PIN_DOMAIN I_MPI_ASYNC_PROGRESS I_MPI_WAIT_MODE MV2_ENABLE_AFFINITY"
    " UCX_TLS UCX_NET_DEVICES UCX_RNDV_THRESH FI_PROVIDER"
    " GLIBC_TUNABLES MALLOC_TRIM_THRESHOLD_ MALLOC_MMAP_THRESHOLD_ MALLOC_MMAP_MAX_ MALLOC_TOP_PAD_"
    " MALLOC_ARENA_MAX MALLOC_PERTURB_ MALLOC_CHECK_ MALLOC_CONF TCMALLOC_RELEASE_RATE ";

static SP_ARRAY(char *) settings; /* each is its name, a NUL and its value */
static char huge_pages[64];

static bool is_kept(const char *entry, size_t length)
{
    if (strncmp(entry, "STARPU_", 7) == 0 || strncmp(entry, "STARPROF_", 9) == 0)
        return true;
    for (const char *name = steering_variables + 1; *name; name = strchr(name, ' ') + 1)
        if (strcspn(name, " ") == length && memcmp(name, entry, length) == 0)
            return true;
    return false;
}

static int compare_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

void sp_environment_read(void)
{
    for (char **entry = environ; entry && *entry; entry++) {
        size_t length = strcspn(*entry, "=");
        if (!(*entry)[length] || !is_kept(*entry, length) || sp_array_reserve(&settings, settings.count + 1))
            continue;
        char *copy = strdup(*entry);
        if (copy) {
            copy[length] = '\0';
            settings.items[settings.count++] = copy;
        }
    }
    sp_array_sort(&settings, compare_texts);
    sp_system_huge_pages(huge_pages, sizeof huge_pages);
    sp_libraries_find();
}

void sp_environment_describe(struct sp_profile *profile, int rank)
{
    struct sp_rank *row = sp_profile_rank(profile, rank);
    if (!row)
        return;
    row->knows_environment = true;
    row->huge_pages = *huge_pages ? sp_profile_text(profile, huge_pages) : NULL;
    row->peak_resident = sp_system_peak_resident();
    row->vector_bits = sp_processor_vector_bits();
    sp_usable_cores_describe(profile, row);
    sp_libraries_describe(profile, rank);
    SP_EACH (setting, settings)
        sp_profile_add_setting(profile, rank, *setting, *setting + strlen(*setting) + 1);
}

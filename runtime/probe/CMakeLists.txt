# libstarprof. It finds StarPU with dlsym and does not link it, so that it can be preloaded into any program.

# A solver may have no call that the linker resolves in libstarprof, or none in StarPU, and --as-needed would
# drop either. One word keeps both and fixes their order, however a build system sorts or drops other flags.
set(keep --push-state,--no-as-needed)
set(starpu -lstarpu-${STARPU_SERIES},--pop-state)
if(SP_STARPU_RPATH)
  string(PREPEND starpu -L${SP_STARPU_RPATH},)
endif()

set(gprof_flag "")
if(STARPROF_PG)
  set(gprof_flag -pg)
endif()

# The sums of flops, cores and GPUs, which tests also use alone.
file(GLOB sources CONFIGURE_DEPENDS blas/*.c cores/*.c)
add_library(sp_meters STATIC ${sources} cuda/busy.c cuda/ledger.c)
sp_strict(sp_meters)
target_link_libraries(sp_meters PUBLIC sp_core)

# The thin part: all of libstarprof that sees StarPU, and so all that must be compiled again for another.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS starpu/*.c)
add_library(sp_thin OBJECT ${sources})
sp_strict(sp_thin)
target_include_directories(sp_thin PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(sp_thin PRIVATE sp_core sp_starpu_headers sp_starpu_facts PkgConfig::HWLOC)

file(GLOB sources CONFIGURE_DEPENDS session/*.c environment/*.c collect/*.c workers/*.c)
list(APPEND sources cuda/cupti.c cuda/device_clock.c)
set(SP_PROBE_EXPORTS starprof_* starpu_* fstarpu_* _starpu_* hwloc_topology_init fut_getstampedbuffer
    fut_commitstampedbuffer)
set(SP_MPI_EXPORTS starprof_mpi_* starpu_mpi_* fstarpu_mpi_* MPI_* PMPI_*)
sp_library(starprof ALIAS starprof DESCRIPTION ${PROJECT_DESCRIPTION} EXPORTS ${SP_PROBE_EXPORTS}
           REQUIRES starprof-starpu CFLAGS ${gprof_flag}
           LIBS ${gprof_flag} "-Wl,${keep},-L\${libdir},-lstarprof,${starpu}" SOURCES ${sources})
target_link_libraries(starprof PRIVATE sp_thin sp_bridges sp_meters PkgConfig::HWLOC ${CMAKE_DL_LIBS} INTERFACE starprof::starpu)
if(STARPROF_HAVE_CUPTI)
  target_include_directories(starprof SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
endif()
target_compile_options(starprof INTERFACE ${gprof_flag})
target_link_options(starprof INTERFACE ${gprof_flag} "-Wl,${keep},$<TARGET_FILE:starprof::starprof>,${starpu}")

sp_keep_small(blas/imports.c blas/peak.c collect/registry.c collect/thread.c collect/pruning.c collect/traffic.c
              starpu/calls/dependencies.c starpu/iterations.c starpu/private.c
              session/*.c environment/*.c cuda/*.c cores/census.c cores/system.c
              collect/dropped.c collect/filter.c collect/window.c collect/workers.c
              starpu/data/*.c starpu/fxt.c starpu/lifecycle.c starpu/linkage.c starpu/real.c starpu/symbol.c
              starpu/topology.c starpu/calls/acquisitions.c starpu/calls/handles.c starpu/calls/start.c
              starpu/calls/waits.c)

if(SP_HAVE_DEMANGLER)
  file(CONFIGURE OUTPUT demangler.c CONTENT "extern int all_comes_from_the_archive;\n")
  add_library(sp_demangler_module MODULE ${CMAKE_CURRENT_BINARY_DIR}/demangler.c)
  target_link_libraries(sp_demangler_module PRIVATE sp_demangler)
  set_target_properties(sp_demangler_module PROPERTIES PREFIX "" OUTPUT_NAME demangler
                        LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/starprof)
  install(TARGETS sp_demangler_module DESTINATION ${CMAKE_INSTALL_LIBDIR}/starprof)
  add_dependencies(starprof sp_demangler_module)
endif()

# Preloaded, it must not bring an older libgcc_s than the program asks for.
if(NOT STARPROF_SANITIZE)
  target_link_options(starprof PRIVATE -static-libgcc)
endif()

# Packed, the addresses in the library's tables take 1 kB instead of 33. The loader must know that form too.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_QUIET ON)
set(CMAKE_REQUIRED_LINK_OPTIONS -Wl,--fatal-warnings,-z,pack-relative-relocs)
check_c_source_compiles("#include <features.h>
                         int main(void) { return sizeof(char[__GLIBC_PREREQ(2, 36) ? 1 : -1]); }" SP_PACKS_ADDRESSES)
unset(CMAKE_REQUIRED_LINK_OPTIONS)
if(SP_PACKS_ADDRESSES)
  target_link_options(starprof PRIVATE LINKER:-z,pack-relative-relocs)
endif()

# See __wrap_free in session/autosave.c.
target_link_options(starprof PRIVATE LINKER:--wrap=free)

# Its handlers for the ends of threads and of the process would outlive a dlclose.
target_link_options(starprof PRIVATE LINKER:-z,nodelete)

# Without this, a prefetch for writing becomes one for reading. Older processors take it for no operation.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  target_compile_options(starprof PRIVATE -mprfchw)
  target_compile_options(sp_thin PRIVATE -mprfchw)
endif()

sp_add_subdirectories()
include(Kit)

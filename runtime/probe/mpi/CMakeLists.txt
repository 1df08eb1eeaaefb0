# libstarprof_mpi. Like libstarprof it finds MPI and StarPU-MPI with dlsym, so that it can be preloaded anywhere.

if(NOT STARPROF_HAVE_MPI)
  return()
endif()

# It has to stand before the libraries whose calls it takes, and --as-needed must drop none of them.
set(keep --push-state,--no-as-needed)
set(starpu_mpi -lstarpumpi-${STARPU_SERIES},--pop-state)
if(SP_STARPU_RPATH)
  string(PREPEND starpu_mpi -L${SP_STARPU_RPATH},)
endif()

# What sees the headers of MPI and StarPU-MPI, and must be compiled again for others.
file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sp_mpi_thin OBJECT ${sources})
sp_strict(sp_mpi_thin)
target_include_directories(sp_mpi_thin PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_include_directories(sp_mpi_thin SYSTEM PRIVATE ${STARPU_MPI_INCLUDE_DIRS} ${MPI_C_INCLUDE_DIRS})
target_link_libraries(sp_mpi_thin PRIVATE sp_core sp_starpu_headers)

sp_library(starprof_mpi ALIAS mpi DESCRIPTION "starprof's merged reports and pruning decision for MPI programs"
           EXPORTS ${SP_MPI_EXPORTS} REQUIRES starprof starprof-starpumpi
           LIBS "-Wl,${keep},-L\${libdir},-lstarprof_mpi,-lstarprof,${starpu_mpi}"
           SOURCES $<TARGET_OBJECTS:sp_mpi_thin>)
target_link_libraries(starprof_mpi PRIVATE sp_ranks $<TARGET_FILE:starprof> ${CMAKE_DL_LIBS}
                      INTERFACE starprof starprof::starpumpi)
add_dependencies(starprof_mpi starprof)
target_link_options(starprof_mpi INTERFACE
                    "-Wl,${keep},$<TARGET_FILE:starprof::mpi>,$<TARGET_FILE:starprof::starprof>,${starpu_mpi}")

# MPI calls it back when it ends.
target_link_options(starprof_mpi PRIVATE LINKER:-z,nodelete)

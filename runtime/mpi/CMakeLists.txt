if(NOT STARPROF_HAVE_MPI OR NOT TARGET starprof)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
sp_library(starprof_mpi ALIAS mpi DESCRIPTION "starprof's pruning decision and collective reports for StarPU-MPI"
           EXPORTS starprof_mpi_* REQUIRES starprof starprof-starpumpi SOURCES ${sources})
target_link_libraries(starprof_mpi PUBLIC starprof starprof::starpumpi)

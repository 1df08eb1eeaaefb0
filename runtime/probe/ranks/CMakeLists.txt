# The part of libstarprof_mpi that needs no header of MPI's or StarPU's.

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sp_ranks STATIC ${sources})
sp_strict(sp_ranks)
target_link_libraries(sp_ranks PUBLIC sp_core)

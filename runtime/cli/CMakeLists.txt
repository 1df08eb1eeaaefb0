# The starprof command. Like sp_core it sees no StarPU or MPI header, so it also works where neither is.

file(GLOB sources CONFIGURE_DEPENDS *.c)
sp_program(starprof_cli starprof ${sources})
target_link_libraries(starprof_cli PRIVATE sp_core)

if(NOT TARGET starprof::starpu)
  return()
endif()

add_executable(fault fault.c naps.c)
target_link_libraries(fault PRIVATE starprof::starpu Threads::Threads)

if(STARPROF_HAVE_MPI)
  add_executable(fault_late_rank fault_late_rank.c naps.c)
  target_link_libraries(fault_late_rank PRIVATE starprof::starpumpi Threads::Threads)
endif()

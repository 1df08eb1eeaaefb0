if(NOT TARGET starprof::starpu)
  return()
endif()

add_executable(named_data named_data.c ../faults/naps.c)
target_link_libraries(named_data PRIVATE core_support starprof::starpu Threads::Threads)
target_include_directories(named_data PRIVATE ../core ../faults)
target_compile_options(named_data PRIVATE -g)

if(STARPROF_HAVE_MPI)
  add_executable(resent_block resent_block.c)
  target_link_libraries(resent_block PRIVATE starprof::starpumpi)
endif()

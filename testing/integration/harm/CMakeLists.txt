# Programs that are hard to see whole, or easy to harm.

add_executable(hard_cases hard_cases.c)
target_link_libraries(hard_cases PRIVATE core_support starprof::starpu ${CMAKE_DL_LIBS})

add_executable(binding binding.c)
target_link_libraries(binding PRIVATE sp_starpu_headers ${CMAKE_DL_LIBS})

foreach(module header_allocator other_version)
  add_library(${module} MODULE ${module}.c)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()

add_executable(whole_time whole_time.c)
target_link_libraries(whole_time PRIVATE core_support starprof::starpu)

add_executable(cut_start cut_start.c)
target_link_libraries(cut_start PRIVATE core_support starprof ${CMAKE_DL_LIBS})

add_executable(watchful_solver watchful_solver.c)
target_link_libraries(watchful_solver PRIVATE core_support starprof_chameleon ${CMAKE_DL_LIBS})

if(TARGET starprof_mpi)
  add_executable(whole_time_mpi whole_time_mpi.c)
  target_link_libraries(whole_time_mpi PRIVATE core_support starprof::starpumpi starprof::starpu)
endif()

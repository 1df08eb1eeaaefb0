if(TARGET starprof::starpu)
  add_executable(dozing_solver dozing_solver.c)
  target_link_libraries(dozing_solver PRIVATE starprof::starpu)
endif()

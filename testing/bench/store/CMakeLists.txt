add_executable(store_bench store_bench.c)
target_link_libraries(store_bench PRIVATE sp_bench sp_tool)

if(TARGET starprof)
  add_executable(empty_solver empty_solver.c)
  target_link_libraries(empty_solver PRIVATE starprof::starpu Threads::Threads)
  add_executable(start_bench start_bench.c)
  target_link_libraries(start_bench PRIVATE sp_bench)
endif()

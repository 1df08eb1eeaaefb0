add_executable(waiting_solver waiting_solver.c)
target_link_libraries(waiting_solver PRIVATE core_support starprof)
target_include_directories(waiting_solver PRIVATE ../core)

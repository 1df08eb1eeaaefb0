add_library(timed_disk STATIC timed_disk.c)
target_include_directories(timed_disk PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(timed_disk PUBLIC sp_starpu_headers)

add_executable(data_solver data_solver.c)
target_link_libraries(data_solver PRIVATE timed_disk core_support starprof)

add_executable(regions_bench regions_bench.c)
target_link_libraries(regions_bench PRIVATE sp_bench starprof)

add_executable(overhead_bench overhead_bench.c)
target_link_libraries(overhead_bench PRIVATE sp_bench)

add_executable(tasks_with_starprof tasks.c)
target_link_libraries(tasks_with_starprof PRIVATE sp_bench starprof)
add_executable(tasks_alone tasks.c)
target_link_libraries(tasks_alone PRIVATE sp_bench starprof::starpu)
add_dependencies(overhead_bench tasks_with_starprof tasks_alone)

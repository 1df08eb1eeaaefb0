add_executable(store_bench store_bench.c)
target_link_libraries(store_bench PRIVATE sp_bench sp_tool)

add_executable(transfer_workload transfer_workload.c ${PROJECT_SOURCE_DIR}/testing/integration/memory/timed_disk.c)
target_include_directories(transfer_workload PRIVATE ${PROJECT_SOURCE_DIR}/testing/integration/memory)
target_link_libraries(transfer_workload PRIVATE starprof::starpu)

add_executable(transfers_bench transfers_bench.c)
target_link_libraries(transfers_bench PRIVATE sp_bench sp_tool)

add_executable(size_bench size_bench.c ${PROJECT_SOURCE_DIR}/testing/unit/simulated_job.c)
target_include_directories(size_bench PRIVATE ${PROJECT_SOURCE_DIR}/testing/unit)
target_link_libraries(size_bench PRIVATE sp_bench sp_tool)

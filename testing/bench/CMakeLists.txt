# Each folder here holds the benchmarks of one part. run.sh runs every program named NAME_bench.

add_library(sp_bench STATIC bench.c runs.c)
target_include_directories(sp_bench PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sp_bench PUBLIC m PkgConfig::JANSSON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
sp_add_subdirectories()

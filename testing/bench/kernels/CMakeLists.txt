if(NOT TARGET starprof_kernels)
  return()
endif()

add_executable(kernels_bench kernels_bench.c)
target_include_directories(kernels_bench PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
target_link_libraries(kernels_bench PRIVATE starprof_kernels sp_bench PkgConfig::BLAS)

if(NOT TARGET starprof_kernels OR NOT STARPROF_HAVE_CUBLAS)
  return()
endif()

add_executable(gpu_bench gpu_bench.c)
target_include_directories(gpu_bench PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
target_link_libraries(gpu_bench PRIVATE starprof_kernels sp_bench sp_cuda_libraries)

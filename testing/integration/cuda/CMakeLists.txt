# Stand-ins for a GPU, on which StarPU's real CUDA driver runs. The toolkit's headers check their functions.

if(NOT STARPROF_HAVE_CUBLAS OR NOT TARGET starprof_kernels)
  return()
endif()
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_library(simulated_cuda SHARED simulated_runtime.c simulated_libraries.c)
target_include_directories(simulated_cuda SYSTEM PUBLIC ${SP_CUDA_INCLUDE_DIR} ${SP_CUSOLVER_INCLUDE_DIR})
target_link_libraries(simulated_cuda PRIVATE PkgConfig::BLAS Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(simulated_cuda PRIVATE -fno-strict-aliasing) # one struct holds the scalars of any precision

add_executable(cuda_solver cuda_solver.c)
target_link_libraries(cuda_solver PRIVATE starprof sp_cuda_libraries Threads::Threads)

add_custom_target(cuda_tests)
add_dependencies(cuda_tests simulated_cuda cuda_solver starprof_cli starprof_testing gpu_bench example_solver)
if(STARPROF_HAVE_CUPTI)
  add_library(simulated_cupti MODULE simulated_cupti.c)
  target_include_directories(simulated_cupti SYSTEM PRIVATE ${CUPTI_INCLUDE_DIR})
  target_include_directories(simulated_cupti PRIVATE ${PROJECT_BINARY_DIR}/runtime)
  target_link_libraries(simulated_cupti PRIVATE simulated_cuda)
  add_dependencies(cuda_tests simulated_cupti)
endif()
if(CUNIT_FOUND)
  add_dependencies(cuda_tests kernels_checks)
endif()

if(NOT TARGET starprof::starpu)
  return()
endif()

# Its other program is `shapes`, of the benchmark verdicts.
if(STARPROF_HAVE_BLAS)
  add_executable(tiled_square tiled_square.c)
  target_link_libraries(tiled_square PRIVATE starprof::starpu PkgConfig::BLAS)
endif()

add_executable(tune_bench tune_bench.c)
target_link_libraries(tune_bench PRIVATE sp_bench)
target_compile_definitions(tune_bench PRIVATE HAVE_BLAS=${STARPROF_HAVE_BLAS})

if(NOT TARGET starprof::starpu)
  return()
endif()

foreach(name tiled_load counting_load)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE starprof::starpu)
endforeach()

set(benchmarks analysis diff)
if(STARPROF_HAVE_BLAS)
  list(APPEND benchmarks predict)
endif()
foreach(name ${benchmarks})
  add_executable(${name}_bench ${name}_bench.c)
  target_link_libraries(${name}_bench PRIVATE sp_bench sp_tool)
endforeach()
target_compile_definitions(analysis_bench PRIVATE HAVE_FXT=${STARPROF_HAVE_FXT}
                                                  FXT_TOOL="${STARPU_PREFIX}/bin/starpu_fxt_tool")

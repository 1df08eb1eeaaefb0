add_executable(trace_workload trace_workload.c)
target_link_libraries(trace_workload PRIVATE starprof::starpu)

foreach(name trace_record trace_load)
  add_executable(${name}_bench ${name}_bench.c)
  target_link_libraries(${name}_bench PRIVATE sp_bench sp_tool)
endforeach()
target_compile_definitions(trace_record_bench PRIVATE HAVE_BLAS=${STARPROF_HAVE_BLAS})
target_compile_definitions(trace_load_bench PRIVATE LIBRARY="$<TARGET_FILE:starprof>")

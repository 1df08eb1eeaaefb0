add_executable(trace_graph trace_graph.c)
target_link_libraries(trace_graph PRIVATE sp_tool)

# It knows nothing of starprof, and runs under `starprof run`.
add_executable(trace_random trace_random.c)
target_link_libraries(trace_random PRIVATE starprof::starpu Threads::Threads)

add_executable(trace_cases trace_cases.c)
target_link_libraries(trace_cases PRIVATE starprof Threads::Threads)

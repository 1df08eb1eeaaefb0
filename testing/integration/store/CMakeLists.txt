# One source, three ways: as a binary that knows nothing of starprof, linked with it, and over StarPU-MPI.

add_executable(unchanged solver.c)
target_compile_definitions(unchanged PRIVATE STARPROF_DISABLE)
target_include_directories(unchanged PRIVATE ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(unchanged PRIVATE starprof::starpu)

if(TARGET starprof)
  add_executable(annotated solver.c)
  target_link_libraries(annotated PRIVATE starprof)
endif()

if(STARPROF_HAVE_MPI)
  add_executable(unchanged_ring ring.c)
  target_link_libraries(unchanged_ring PRIVATE starprof::starpumpi)
endif()

add_executable(count_signals count_signals.c)

# Programs for the tests of measuring itself. Each takes the name of a scenario.

add_library(core_support STATIC support.c)
target_link_libraries(core_support PUBLIC sp_starpu_headers Threads::Threads m)

foreach(program plain_solver marked_solver regions stress)
  add_executable(${program} ${program}.c)
  target_link_libraries(${program} PRIVATE core_support starprof)
endforeach()

add_executable(chameleon_solver chameleon_solver.c)
target_link_libraries(chameleon_solver PRIVATE core_support starprof_chameleon)

find_package(OpenMP QUIET COMPONENTS C)
if(OpenMP_C_FOUND)
  add_executable(openmp_regions openmp_regions.c)
  target_link_libraries(openmp_regions PRIVATE core_support starprof OpenMP::OpenMP_C)
endif()

find_package(OpenCL QUIET)
if(STARPROF_HAVE_OPENCL AND OpenCL_FOUND)
  add_executable(opencl_solver opencl_solver.c)
  target_link_libraries(opencl_solver PRIVATE core_support starprof OpenCL::OpenCL)
endif()

add_library(failing_allocator MODULE failing_allocator.c)
target_link_libraries(failing_allocator PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(failing_allocator PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

# The same solver, linked in ways that work and in ways that cannot.
add_library(solver_library SHARED plain_solver.c)
target_compile_definitions(solver_library PRIVATE main=solver_main)
target_link_libraries(solver_library PRIVATE core_support starprof::starpu)
set_target_properties(solver_library PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

add_executable(indirect_solver indirect_solver.c)
target_link_options(indirect_solver PRIVATE LINKER:--as-needed)
target_link_libraries(indirect_solver PRIVATE solver_library starprof)

add_executable(plugin_host plugin_host.c)
target_link_libraries(plugin_host PRIVATE ${CMAKE_DL_LIBS})

add_executable(unlinked_solver plain_solver.c)
target_link_libraries(unlinked_solver PRIVATE core_support starprof::starpu)

add_executable(misordered_solver plain_solver.c)
add_dependencies(misordered_solver starprof)
target_link_options(misordered_solver PRIVATE LINKER:--no-as-needed LINKER:-rpath,$<TARGET_FILE_DIR:starprof>)
target_link_libraries(misordered_solver PRIVATE core_support ${STARPU_LINK_LIBRARIES} $<TARGET_FILE:starprof>)

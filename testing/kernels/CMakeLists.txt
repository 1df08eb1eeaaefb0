# The demo, and the programs behind integration/kernels_test.sh and driver_test.sh.

add_custom_target(demo_programs)
if(NOT TARGET starprof_kernels)
  sp_skipped_test(kernels "this build has no BLAS")
  return()
endif()

add_executable(sp_demo ../examples/cholesky.c)
sp_strict(sp_demo)
set_target_properties(sp_demo PROPERTIES OUTPUT_NAME cholesky)
target_link_libraries(sp_demo PRIVATE starprof_kernels PkgConfig::BLAS)
add_dependencies(demo_programs sp_demo)

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/testing/integration/programs)

add_executable(corrupting_driver corrupt.c)
target_link_libraries(corrupting_driver PRIVATE sp_driver)
target_link_options(corrupting_driver PRIVATE LINKER:--wrap=starprof_matrix_to_lapack)

add_executable(indefinite indefinite.c)
target_link_libraries(indefinite PRIVATE starprof_kernels)

if(NOT CUNIT_FOUND)
  return()
endif()
add_executable(kernels_checks kernels_checks.c)
target_compile_definitions(kernels_checks PRIVATE SP_WITH_MPI=${STARPROF_HAVE_MPI})
target_link_libraries(kernels_checks PRIVATE starprof_kernels sp_unit PkgConfig::BLAS)
if(TARGET starprof_mpi)
  target_link_libraries(kernels_checks PRIVATE starprof::starpumpi)
  add_executable(decision_checks decision_checks.c)
  target_link_libraries(decision_checks PRIVATE starprof_mpi starprof::starpumpi sp_unit)
endif()

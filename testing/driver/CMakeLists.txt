# starprof-testing: times, checks and profiles the kernels.

if(NOT TARGET starprof_kernels)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sp_driver OBJECT ${sources})
sp_strict(sp_driver)
target_include_directories(sp_driver PRIVATE ${PROJECT_SOURCE_DIR}/kernels)
target_compile_definitions(sp_driver PRIVATE SP_WITH_MPI=${STARPROF_HAVE_MPI} SP_WITH_CUDA=${STARPROF_HAVE_CUBLAS})
target_link_libraries(sp_driver PUBLIC starprof_kernels starprof_chameleon sp_core PkgConfig::BLAS m)
if(STARPROF_HAVE_MPI)
  target_link_libraries(sp_driver PUBLIC starprof_mpi starprof::starpumpi)
endif()

sp_program(starprof_testing starprof-testing)
target_link_libraries(starprof_testing PRIVATE sp_driver)

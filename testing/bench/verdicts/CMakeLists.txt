if(NOT TARGET starprof::starpu)
  return()
endif()

add_executable(shapes shapes.c load.c)
target_link_libraries(shapes PRIVATE starprof::starpu)
add_executable(unoptimised_shapes shapes.c load.c)
target_link_libraries(unoptimised_shapes PRIVATE starprof::starpu)
target_compile_options(unoptimised_shapes PRIVATE -O0 -g -U_FORTIFY_SOURCE)
add_executable(chatter chatter.c)
target_link_libraries(chatter PRIVATE starprof starprof::starpu)
if(STARPROF_HAVE_BLAS)
  add_executable(products products.c load.c)
  target_link_libraries(products PRIVATE starprof::starpu PkgConfig::BLAS)
endif()
if(STARPROF_HAVE_MPI)
  add_executable(halo halo.c load.c)
  target_link_libraries(halo PRIVATE starprof::starpumpi)
endif()

add_executable(verdicts_bench verdicts_bench.c cases.c)
target_link_libraries(verdicts_bench PRIVATE sp_bench)
target_compile_definitions(
  verdicts_bench PRIVATE HAVE_BLAS=${STARPROF_HAVE_BLAS} HAVE_MPI=${STARPROF_HAVE_MPI} MPIRUN="${SP_MPIRUN}"
                         HAVE_OPENCL=${STARPROF_HAVE_OPENCL}
                         MPI_KIND="${SP_MPI_KIND}" PREFIX_OF_STARPU="${STARPU_PREFIX}"
                         COMMANDS="${CMAKE_CURRENT_SOURCE_DIR}/commands.sh")

cmake_minimum_required(VERSION 3.18)

file(STRINGS include/starprof.h version REGEX "^#define STARPROF_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
string(REPLACE ";" "." version "${version}")
project(starprof VERSION ${version} DESCRIPTION "A profiler for programs built on StarPU" LANGUAGES C)

string(COMPARE EQUAL ${CMAKE_SOURCE_DIR} ${PROJECT_SOURCE_DIR} SP_TOP_LEVEL)

option(STARPROF_WITH_MPI "Build libstarprof_mpi and distributed kernels, if StarPU-MPI is found" ON)
option(STARPROF_WITH_KERNELS "Build the tiled linear algebra, if OpenBLAS and LAPACKE are found" ON)
option(STARPROF_WITH_FORTRAN "Build the Fortran module, if a compiler is found" ON)
option(STARPROF_WITH_SAMPLING "Build starprof run --sample, if elfutils is found" ON)
option(STARPROF_BUILD_TESTS "Build the tests and the benchmarks" ${SP_TOP_LEVEL})
option(STARPROF_PG "Build every program that links libstarprof with -pg, for gprof" OFF)
option(STARPROF_WERROR "Treat warnings in the source as errors" OFF)
set(STARPROF_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

list(PREPEND CMAKE_MODULE_PATH ${PROJECT_SOURCE_DIR}/cmake)
include(Summary)
include(Compiler)
include(Libraries)
include(Dependencies)

add_subdirectory(runtime)
if(STARPROF_HAVE_BLAS AND EXISTS ${PROJECT_SOURCE_DIR}/kernels)
  add_subdirectory(kernels)
endif()
enable_testing()
add_subdirectory(testing)

include(Package)
sp_print_summary()

# Each function test_CASE in NAME_test.sh is the test NAME.CASE; see harness.sh.

file(GLOB scripts CONFIGURE_DEPENDS *_test.sh)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${scripts})
set(environment
    SOURCE=${PROJECT_SOURCE_DIR} BUILD=${PROJECT_BINARY_DIR} CC=${CMAKE_C_COMPILER} SANITIZE=${STARPROF_SANITIZE}
    SERIES=${STARPU_SERIES} RELEASE=${STARPU_VERSION}
    PREFIX_OF_STARPU=${STARPU_PREFIX} LIBDIR_OF_STARPU=${STARPU_LIBDIR}
    HAVE_FXT=${STARPROF_HAVE_FXT} HAVE_MPI=${STARPROF_HAVE_MPI} HAVE_BLAS=${STARPROF_HAVE_BLAS}
    MPI_KIND=${SP_MPI_KIND} MPIRUN=${SP_MPIRUN} HAVE_OPENCL=${STARPROF_HAVE_OPENCL}
    HAVE_CUBLAS=${STARPROF_HAVE_CUBLAS} HAVE_CUPTI=${STARPROF_HAVE_CUPTI})
foreach(script ${scripts})
  get_filename_component(name ${script} NAME_WE)
  string(REGEX REPLACE "_test$" "" name ${name})
  file(STRINGS ${script} cases REGEX "^test_[A-Za-z0-9_]+ *\\(\\)")
  list(TRANSFORM cases REPLACE "^test_([A-Za-z0-9_]+).*" "\\1")
  foreach(case ${cases})
    add_test(NAME ${name}.${case} COMMAND bash ${CMAKE_CURRENT_SOURCE_DIR}/harness.sh ${script} test_${case})
    set_tests_properties(${name}.${case} PROPERTIES
                         ENVIRONMENT "${environment}" LABELS integration SKIP_RETURN_CODE 77 TIMEOUT 600)
    # These judge real runs, and would rightly find the cores shared with the test beside them.
    if("${name}.${case}" MATCHES "^(cores|devices|diagnosis|diff|inside|predict|tune)\\.|^workers\\.idle_|^sampling\\.diff_")
      set_tests_properties(${name}.${case} PROPERTIES RUN_SERIAL ON)
    endif()
  endforeach()
endforeach()

# The programs that the tests run, a folder for each part. The harness puts them on PATH.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/programs)
sp_add_subdirectories()

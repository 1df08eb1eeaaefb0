# The manual's examples, built as a user would. The tests find them on their PATH as example_NAME.

function(sp_example name library)
  add_executable(example_${name} ${ARGN})
  target_link_libraries(example_${name} PRIVATE ${library})
  set_target_properties(example_${name} PROPERTIES CXX_STANDARD 11
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/testing/integration/programs)
endfunction()

sp_example(solver starprof::starprof solver.c)
sp_example(marked_solver starprof::starprof marked_solver.c)
sp_example(heat "starprof::starprof;m" heat.c)
if(TARGET starprof_mpi)
  sp_example(ring starprof::mpi ring.c)
endif()
if(STARPROF_HAVE_CXX)
  sp_example(scopes starprof::starprof scopes.cpp)
endif()

# StarPU ships its Fortran module as source.
find_file(STARPU_FORTRAN_MODULE fstarpu_mod.f90 PATHS ${STARPU_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(TARGET starprof_fortran AND STARPU_FORTRAN_MODULE)
  sp_example(stages starprof::fortran stages.f90 ${STARPU_FORTRAN_MODULE})
endif()

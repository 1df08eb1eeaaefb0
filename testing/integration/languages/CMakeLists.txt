if(TARGET starprof_fortran)
  add_executable(fortran_calls fortran_calls.f90)
  target_link_libraries(fortran_calls PRIVATE starprof::fortran)
endif()

add_executable(mangled_kernel mangled_kernel.c)
target_link_libraries(mangled_kernel PRIVATE core_support starprof)
target_include_directories(mangled_kernel PRIVATE ../core)

if(TARGET starprof_fortran)
  add_executable(fortran_calls fortran_calls.f90)
  target_link_libraries(fortran_calls PRIVATE starprof::fortran)
endif()

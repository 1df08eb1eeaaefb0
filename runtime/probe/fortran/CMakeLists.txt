# libstarprof_fortran. A module file suits only the compiler that made it, so its source is installed too.

if(NOT STARPROF_HAVE_FORTRAN)
  return()
endif()

set(modules ${CMAKE_INSTALL_INCLUDEDIR}/starprof/fortran)
sp_library(starprof_fortran ALIAS fortran DESCRIPTION "starprof's Fortran module" EXPORTS *starprof*
           REQUIRES starprof CFLAGS "-I\${prefix}/${modules}" SOURCES starprof.f90)
target_link_libraries(starprof_fortran PUBLIC starprof)
set_target_properties(starprof_fortran PROPERTIES Fortran_MODULE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/modules)
target_include_directories(starprof_fortran PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_BINARY_DIR}/modules>
                                                   $<INSTALL_INTERFACE:${modules}>)
if(CMAKE_Fortran_COMPILER_ID STREQUAL GNU)
  target_compile_options(starprof_fortran PRIVATE -std=f2008 -Wall -Wextra $<$<BOOL:${STARPROF_WERROR}>:-Werror>)
endif()
install(FILES starprof.f90 ${CMAKE_CURRENT_BINARY_DIR}/modules/starprof.mod DESTINATION ${modules})

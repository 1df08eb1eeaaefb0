# How a library or a program of ours is built and installed. The build folder has the layout of an install.

if(SP_TOP_LEVEL)
  set(CMAKE_INSTALL_LIBDIR lib CACHE STRING "Libraries, under the prefix")
endif()
include(GNUInstallDirs)
file(RELATIVE_PATH SP_BIN_TO_LIB ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH SP_PREFIX_TO_LIB ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH SP_PREFIX_TO_INCLUDE ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH SP_PKGCONFIG_TO_PREFIX ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
string(REGEX REPLACE "/$" "" SP_PKGCONFIG_TO_PREFIX ${SP_PKGCONFIG_TO_PREFIX})
get_filename_component(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin/${SP_BIN_TO_LIB} ABSOLUTE)
set(SP_PACKAGE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/starprof)

# Changes only if a program built against an earlier release would stop working.
set(SP_SOVERSION 0)

# Writes and installs MODULE.pc. The last three arguments are lists.
function(sp_pkg_config module description requires cflags libs)
  foreach(field requires cflags libs)
    list(JOIN ${field} " " ${field})
  endforeach()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${PROJECT_BINARY_DIR}/package/${module}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${module}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# What is built already has its installed search path. CMake would otherwise pad that path with empty entries,
# which the loader takes for the current folder.
function(sp_set_rpath target origin)
  set(rpath ${origin} ${SP_STARPU_RPATH})
  set_target_properties(${target} PROPERTIES
                        INSTALL_RPATH "${rpath}" INSTALL_RPATH_USE_LINK_PATH ON BUILD_WITH_INSTALL_RPATH ON)
endfunction()

# sp_library(TARGET ALIAS name DESCRIPTION text EXPORTS glob... [REQUIRES module...] [CFLAGS flag...]
#            [LIBS flag...] SOURCES file...)
#
# A shared library that exports only EXPORTS, with its pkg-config file and its target starprof::ALIAS.
function(sp_library target)
  cmake_parse_arguments(PARSE_ARGV 1 SP "" "ALIAS;DESCRIPTION" "EXPORTS;REQUIRES;CFLAGS;LIBS;SOURCES")
  add_library(${target} SHARED ${SP_SOURCES})
  add_library(starprof::${SP_ALIAS} ALIAS ${target})
  sp_strict(${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

  set(exports ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: @SP_EXPORTS@; local: *; };\n" @ONLY)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed LINKER:--gc-sections)
  # A symbol that this system lacks must stop the build, not the user's program. Sanitizers bring theirs later.
  if(NOT STARPROF_SANITIZE AND NOT CMAKE_C_FLAGS MATCHES -fsanitize)
    target_link_options(${target} PRIVATE LINKER:-z,defs)
  endif()
  set_target_properties(${target} PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${SP_SOVERSION}
                        EXPORT_NAME ${SP_ALIAS} LINK_DEPENDS ${exports})
  sp_set_rpath(${target} $ORIGIN)
  install(TARGETS ${target} EXPORT starprof)

  string(REPLACE "_" "-" module ${target})
  sp_pkg_config(${module} "${SP_DESCRIPTION}" "${SP_REQUIRES}" "-I\${includedir};${SP_CFLAGS}"
                "-L\${libdir};-Wl,-rpath,\${libdir};${SP_LIBS};-l${target}")
endfunction()

# sp_program(TARGET NAME file...): a command that is installed as bin/NAME.
function(sp_program target name)
  add_executable(${target} ${ARGN})
  sp_strict(${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
  sp_set_rpath(${target} $ORIGIN/${SP_BIN_TO_LIB})
  install(TARGETS ${target})
endfunction()

# Adds every folder here that has a CMakeLists.txt.
macro(sp_add_subdirectories)
  file(GLOB sp_lists CONFIGURE_DEPENDS */CMakeLists.txt)
  foreach(sp_list ${sp_lists})
    get_filename_component(sp_folder ${sp_list} DIRECTORY)
    add_subdirectory(${sp_folder})
  endforeach()
endmacro()

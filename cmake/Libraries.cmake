# How a library or a program of ours is built and installed. The build folder has the layout of an install.

set(CMAKE_INSTALL_LIBDIR lib CACHE PATH "Libraries, under the prefix")
include(GNUInstallDirs)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_LIBDIR})
file(RELATIVE_PATH SP_BIN_TO_LIB ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
file(RELATIVE_PATH SP_PKGCONFIG_TO_PREFIX ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

# Changes only if a program built against an earlier release would stop working.
set(SP_SOVERSION 0)

# sp_library(TARGET ALIAS name DESCRIPTION text EXPORTS glob... [REQUIRES module...] [CFLAGS flags]
#            [LIBS flags] SOURCES file...)
#
# A shared library that exports only EXPORTS, with its pkg-config file and its target starprof::ALIAS.
function(sp_library target)
  cmake_parse_arguments(PARSE_ARGV 1 SP "" "ALIAS;DESCRIPTION;CFLAGS;LIBS" "EXPORTS;REQUIRES;SOURCES")
  add_library(${target} SHARED ${SP_SOURCES})
  add_library(starprof::${SP_ALIAS} ALIAS ${target})
  sp_strict(${target})
  target_include_directories(${target} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                              $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

  set(exports ${CMAKE_CURRENT_BINARY_DIR}/${target}.map)
  file(CONFIGURE OUTPUT ${exports} CONTENT "{ global: @SP_EXPORTS@; local: *; };\n" @ONLY)
  target_link_options(${target} PRIVATE LINKER:--version-script=${exports} LINKER:--as-needed)
  set_target_properties(${target} PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${SP_SOVERSION} EXPORT_NAME ${SP_ALIAS} LINK_DEPENDS ${exports}
    INSTALL_RPATH "$ORIGIN;${STARPU_LIBDIR}" BUILD_RPATH ${STARPU_LIBDIR})
  install(TARGETS ${target} EXPORT starprof)

  string(REPLACE "_" "-" SP_MODULE ${target})
  list(JOIN SP_REQUIRES " " SP_REQUIRES)
  if(NOT SP_LIBS)
    set(SP_LIBS -l${target})
  endif()
  configure_file(${PROJECT_SOURCE_DIR}/cmake/library.pc.in ${PROJECT_BINARY_DIR}/package/${SP_MODULE}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/package/${SP_MODULE}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# sp_program(TARGET NAME file...): a command that is installed as bin/NAME.
function(sp_program target name)
  add_executable(${target} ${ARGN})
  sp_strict(${target})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} INSTALL_RPATH "$ORIGIN/${SP_BIN_TO_LIB}"
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${CMAKE_INSTALL_BINDIR})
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

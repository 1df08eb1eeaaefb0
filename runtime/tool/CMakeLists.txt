# Everything that reads a trace. Only the command links it.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS model/*.c store/*.c symbols/*.c graph/*.c index/*.c import/*.c run/*.c analysis/*.c
     search/*.c report/*.c)
list(FILTER sources EXCLUDE REGEX "/report/html/[^/]*$")
if(NOT STARPROF_HAVE_SAMPLING)
  list(FILTER sources EXCLUDE REGEX "/symbols/binary\\.c$")
endif()
add_library(sp_tool STATIC ${sources})
sp_strict(sp_tool)
target_link_libraries(sp_tool PUBLIC sp_core sp_demangler)
if(STARPROF_HAVE_SAMPLING)
  target_link_libraries(sp_tool PRIVATE PkgConfig::ELFUTILS)
endif()

add_subdirectory(report/html)
add_subdirectory(sampling)
add_subdirectory(cli)

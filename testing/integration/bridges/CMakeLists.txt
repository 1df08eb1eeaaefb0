add_executable(bridged bridged.c)
target_link_libraries(bridged PRIVATE starprof)

if(NOT STARPROF_SANITIZE)
  add_executable(bridged_pg bridged.c)
  target_link_libraries(bridged_pg PRIVATE starprof -pg)
  target_compile_options(bridged_pg PRIVATE -pg)
endif()

# With a tool's own header, the compiler checks the stand-in's functions against it.
add_library(recording_tool MODULE recording_tool.c)
set_target_properties(recording_tool PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
if(VTUNE_INCLUDE_DIR)
  target_include_directories(recording_tool SYSTEM PRIVATE ${VTUNE_INCLUDE_DIR})
endif()

if(NVTX_INCLUDE_DIR)
  add_library(recording_nvtx MODULE recording_nvtx.c)
  set_target_properties(recording_nvtx PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
  target_include_directories(recording_nvtx SYSTEM PRIVATE ${NVTX_INCLUDE_DIR})
endif()

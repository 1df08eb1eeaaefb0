# The HTML report. Its page is compiled in.

file(GLOB page_files CONFIGURE_DEPENDS page/*)
set(page_source ${CMAKE_CURRENT_BINARY_DIR}/page.c)
add_custom_command(
  OUTPUT ${page_source}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/page -DOUTPUT=${page_source}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${page_files} embed.cmake
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sp_html STATIC ${sources} ${page_source})
sp_strict(sp_html)
target_link_libraries(sp_html PUBLIC sp_tool)

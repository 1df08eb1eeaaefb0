# The HTML report. It is apart from sp_core so that only the command carries the page.

set(scripts base.js tables.js charts.js painter.js details.js timeline.js main.js) # in the order in which they run
file(GLOB page_files CONFIGURE_DEPENDS page/*)
set(page_source ${CMAKE_CURRENT_BINARY_DIR}/page.c)
string(REPLACE ";" "," scripts "${scripts}")
add_custom_command(
  OUTPUT ${page_source}
  COMMAND ${CMAKE_COMMAND} -DFOLDER=${CMAKE_CURRENT_SOURCE_DIR}/page -DSCRIPTS=${scripts} -DOUTPUT=${page_source}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS ${page_files} embed.cmake
  VERBATIM)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(sp_html STATIC ${sources} ${page_source})
sp_strict(sp_html)
target_link_libraries(sp_html PUBLIC sp_core)

# The HTML report. Its page is compiled in.

# In the order in which they run.
set(scripts base.js selection.js charts.js tables.js marks.js details.js curves.js painter.js timeline.js controls.js
            account.js diagnosis.js kernels.js flames.js iterations.js report.js answers.js main.js)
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
target_link_libraries(sp_html PUBLIC sp_tool)

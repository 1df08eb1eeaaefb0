# Puts the style and the SCRIPTS of FOLDER into its page, and writes OUTPUT: a C file with the page's text
# before and after the place of the data.

file(READ ${FOLDER}/report.css STYLE)
string(REPLACE "," ";" scripts ${SCRIPTS})
foreach(script ${scripts})
  file(READ ${FOLDER}/${script} text)
  string(APPEND SCRIPT "${text}\n")
endforeach()
file(READ ${FOLDER}/report.html page)

function(append_array name text)
  string(CONFIGURE "${text}" text @ONLY)
  string(HEX "${text}" bytes)
  string(REGEX REPLACE "(................................)" "\\1\n" bytes "${bytes}")
  string(REGEX REPLACE "([0-9a-f][0-9a-f])" "0x\\1," bytes "${bytes}")
  file(APPEND ${OUTPUT} "const unsigned char ${name}[] = {\n${bytes}0};\n")
endfunction()

string(REGEX MATCH "^(.*)@DATA@(.*)$" page "${page}")
set(head "${CMAKE_MATCH_1}")
set(tail "${CMAKE_MATCH_2}")
file(WRITE ${OUTPUT} "#include \"tool/report/html/document.h\"\n")
append_array(sp_html_head "${head}")
append_array(sp_html_tail "${tail}")

# Puts the style and the modules of FOLDER into its page, and writes OUTPUT: a C file with the page's text
# before and after the place of the data.
#
# A page that is opened as a file may not load other files, so an import map gives each module as a data: URL.
# Such a URL has no folder for "./name.js" to start from, so modules are known there as "page/name.js".

file(READ ${FOLDER}/report.css STYLE)
file(GLOB modules RELATIVE ${FOLDER} ${FOLDER}/*.js)
foreach(module ${modules})
  file(READ ${FOLDER}/${module} text)
  string(REGEX REPLACE "(from[ \n]+)\"\\./" "\\1\"page/" text "${text}")
  string(APPEND text "//# sourceURL=page/${module}")
  # These would end the URL, its JSON string or the script element.
  foreach(character "%" "#" "\n" "\"" "\\" "<")
    string(HEX "${character}" code)
    string(REPLACE "${character}" "%${code}" text "${text}")
  endforeach()
  string(APPEND MODULES "${comma}\n\"page/${module}\": \"data:text/javascript,${text}\"")
  set(comma ",")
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

# The lines that end a configure run: what was found, and how to get what was not.

function(sp_summary label text)
  string(SUBSTRING "${label}              " 0 14 label)
  set_property(GLOBAL APPEND_STRING PROPERTY sp_summary "   ${label}${text}\n")
endfunction()

function(sp_print_summary)
  get_property(lines GLOBAL PROPERTY sp_summary)
  message(STATUS "starprof ${PROJECT_VERSION}\n${lines}")
endfunction()

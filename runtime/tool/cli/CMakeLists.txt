# The starprof command. Like sp_tool it sees no StarPU or MPI header, so it also works where neither is.

file(GLOB sources CONFIGURE_DEPENDS ../adapt/*.c *.c trials/*.c commands/*.c)
list(FILTER sources EXCLUDE REGEX "/main\\.c$")
add_library(sp_commands STATIC ${sources})
sp_strict(sp_commands)
target_link_libraries(sp_commands PUBLIC sp_tool sp_html sp_sampling sp_starpu_facts)

sp_program(starprof_cli starprof main.c)
target_link_libraries(starprof_cli PRIVATE sp_commands)

# The man page takes its commands and options from the tables that --help prints.
if(NOT CMAKE_CROSSCOMPILING)
  add_executable(sp_write_manual manual/write_manual.c)
  sp_strict(sp_write_manual)
  target_link_libraries(sp_write_manual PRIVATE sp_commands)
  set(frame ${CMAKE_CURRENT_SOURCE_DIR}/manual/starprof.1.in)
  set(page ${CMAKE_CURRENT_BINARY_DIR}/starprof.1)
  add_custom_command(OUTPUT ${page} COMMAND sp_write_manual ${frame} ${page} DEPENDS sp_write_manual ${frame} VERBATIM)
  add_custom_target(manual ALL DEPENDS ${page})
  install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()

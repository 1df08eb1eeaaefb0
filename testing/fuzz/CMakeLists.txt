# Each NAME_fuzzer.c is a libFuzzer harness over sp_core; run.sh builds and runs one. Other builds only compile
# them, so that they keep up with the code.

file(GLOB harnesses CONFIGURE_DEPENDS *_fuzzer.c)
foreach(source ${harnesses})
  get_filename_component(name ${source} NAME_WE)
  if(STARPROF_SANITIZE MATCHES fuzzer-no-link)
    add_executable(${name} ${source})
    target_link_options(${name} PRIVATE -fsanitize=fuzzer)
  else()
    add_library(${name} OBJECT ${source})
  endif()
  target_link_libraries(${name} PRIVATE sp_core)
endforeach()

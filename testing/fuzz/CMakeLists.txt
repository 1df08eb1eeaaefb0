# Each NAME_fuzzer.c is a libFuzzer harness over sp_tool; run.sh builds and runs one. In other builds seeds.c stands
# for libFuzzer, and the test fuzz.NAME gives the harness its seeds.

set(fixtures ${PROJECT_SOURCE_DIR}/testing/fixtures)
file(GLOB_RECURSE import_seeds CONFIGURE_DEPENDS ${fixtures}/*.rec ${fixtures}/*.paje)
file(GLOB_RECURSE profile_seeds CONFIGURE_DEPENDS ${fixtures}/rank-*.json)
file(GLOB_RECURSE trace_seeds CONFIGURE_DEPENDS ${fixtures}/*.trace)

file(GLOB harnesses CONFIGURE_DEPENDS *_fuzzer.c)
foreach(source ${harnesses})
  get_filename_component(program ${source} NAME_WE)
  string(REGEX REPLACE "_fuzzer$" "" name ${program})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE sp_tool)
  if(STARPROF_SANITIZE MATCHES fuzzer-no-link)
    target_link_options(${program} PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${program} PRIVATE seeds.c)
  endif()
  add_test(NAME fuzz.${name} COMMAND ${program} ${${name}_seeds})
  set_tests_properties(fuzz.${name} PROPERTIES TIMEOUT 300)
endforeach()

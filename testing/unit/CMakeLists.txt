# Each NAME_test.c is a CUnit program over sp_tool, and the test unit.NAME. Other C files here support them.

if(NOT CUNIT_FOUND)
  sp_summary("Unit tests" "no: needs CUnit (Debian: libcunit1-dev)")
  sp_skipped_test(unit "CUnit is not installed")
  return()
endif()
sp_summary("Unit tests" "on CUnit ${CUNIT_VERSION}")

file(GLOB tests CONFIGURE_DEPENDS *_test.c)
file(GLOB support CONFIGURE_DEPENDS *.c)
list(FILTER support EXCLUDE REGEX "_test\\.c$")
add_library(sp_unit STATIC ${support})
target_include_directories(sp_unit PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sp_unit PUBLIC sp_tool sp_meters PkgConfig::CUNIT)
target_compile_definitions(sp_unit PUBLIC FIXTURES="${PROJECT_SOURCE_DIR}/testing/fixtures")

add_custom_target(unit_tests)
foreach(source ${tests})
  get_filename_component(program ${source} NAME_WE)
  string(REGEX REPLACE "_test$" "" name ${program})
  add_executable(${program} ${source})
  target_link_libraries(${program} PRIVATE sp_unit)
  add_dependencies(unit_tests ${program})
  add_test(NAME unit.${name} COMMAND ${program})
  set_tests_properties(unit.${name} PROPERTIES LABELS unit TIMEOUT 300 SKIP_RETURN_CODE 77)
endforeach()

target_sources(quick_clock_test PRIVATE ${PROJECT_SOURCE_DIR}/runtime/probe/workers/quick_clock.c
                                        ${PROJECT_SOURCE_DIR}/runtime/probe/collect/ticks.c)
target_link_options(quick_clock_test PRIVATE LINKER:--wrap=clock_gettime)

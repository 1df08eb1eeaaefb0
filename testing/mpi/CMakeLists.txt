# The tree of ranks and their roll call, with no MPI under them.

add_library(sp_simulated_ranks STATIC simulated.c)
target_include_directories(sp_simulated_ranks PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sp_simulated_ranks PUBLIC sp_ranks sp_tool)

foreach(test tree roll_call)
  if(NOT CUNIT_FOUND)
    sp_skipped_test(unit.${test} "CUnit is not installed")
    continue()
  endif()
  add_executable(${test}_test ${test}_test.c)
  target_link_libraries(${test}_test PRIVATE sp_simulated_ranks sp_unit)
  add_test(NAME unit.${test} COMMAND ${test}_test)
  set_tests_properties(unit.${test} PROPERTIES LABELS unit TIMEOUT 300)
endforeach()

# The tree of ranks with no MPI under it.

add_library(sp_simulated_ranks STATIC simulated.c ${PROJECT_SOURCE_DIR}/runtime/probe/mpi/tree.c)
target_include_directories(sp_simulated_ranks PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(sp_simulated_ranks PUBLIC sp_tool)

if(NOT CUNIT_FOUND)
  sp_skipped_test(unit.tree "CUnit is not installed")
  return()
endif()
add_executable(tree_test tree_test.c)
target_link_libraries(tree_test PRIVATE sp_simulated_ranks sp_unit)
add_test(NAME unit.tree COMMAND tree_test)
set_tests_properties(unit.tree PROPERTIES LABELS unit TIMEOUT 300)

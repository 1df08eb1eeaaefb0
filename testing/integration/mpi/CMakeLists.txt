if(NOT TARGET starprof_mpi)
  return()
endif()

add_executable(mpi_regions mpi_regions.c)
target_link_libraries(mpi_regions PRIVATE starprof::mpi)

add_executable(mpi_tasks mpi_tasks.c)
target_link_libraries(mpi_tasks PRIVATE starprof::mpi ${CMAKE_DL_LIBS})
set_target_properties(mpi_tasks PROPERTIES ENABLE_EXPORTS ON)

add_executable(mpi_messages mpi_messages.c)
target_link_libraries(mpi_messages PRIVATE starprof::starpumpi starprof::starpu ${CMAKE_DL_LIBS})
set_target_properties(mpi_messages PROPERTIES ENABLE_EXPORTS ON)

add_executable(mpi_state mpi_state.c)
target_link_libraries(mpi_state PRIVATE starprof::mpi m)

add_executable(mpi_pending mpi_pending.c)
target_link_libraries(mpi_pending PRIVATE starprof::mpi)

add_executable(mpi_awaited mpi_awaited.c)
target_link_libraries(mpi_awaited PRIVATE starprof::mpi sp_core)

# mpi_regions and mpi_tasks, as binaries that know nothing of starprof.
foreach(program mpi_regions mpi_tasks)
  add_executable(unlinked_${program} ${program}.c)
  target_compile_definitions(unlinked_${program} PRIVATE STARPROF_DISABLE)
  target_include_directories(unlinked_${program} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(unlinked_${program} PRIVATE starprof::starpumpi starprof::starpu ${CMAKE_DL_LIBS})
endforeach()

foreach(module wrong_clock changed_backend other_mpi no_collectives)
  add_library(${module} SHARED ${module}.c)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()
target_link_libraries(wrong_clock PRIVATE ${CMAKE_DL_LIBS})
target_link_libraries(changed_backend PRIVATE ${CMAKE_DL_LIBS})

add_executable(other_mpi_user other_mpi_user.c)
target_link_libraries(other_mpi_user PRIVATE other_mpi)

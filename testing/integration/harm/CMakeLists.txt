# Programs that are hard to see whole, or easy to harm. None links starprof.

add_executable(hard_cases hard_cases.c)
target_link_libraries(hard_cases PRIVATE core_support starprof::starpu ${CMAKE_DL_LIBS})

add_executable(binding binding.c)
target_link_libraries(binding PRIVATE sp_starpu_headers ${CMAKE_DL_LIBS})

foreach(module header_allocator other_version)
  add_library(${module} MODULE ${module}.c)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
endforeach()

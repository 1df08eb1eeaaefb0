add_executable(task_lives task_lives.c)
target_link_libraries(task_lives PRIVATE core_support starprof::starpu)

add_executable(many_records many_records.c)
target_link_libraries(many_records PRIVATE starprof)

add_library(slow_disk MODULE slow_disk.c)
target_link_libraries(slow_disk PRIVATE ${CMAKE_DL_LIBS})
set_target_properties(slow_disk PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})

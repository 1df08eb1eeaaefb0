add_executable(library_user library_user.c)
target_link_libraries(library_user PRIVATE core_support starprof ${CMAKE_DL_LIBS})

# An MPI by its one function, with only the older kind of symbol table.
add_library(old_style_mpi MODULE old_style_mpi.c)
target_link_options(old_style_mpi PRIVATE LINKER:--hash-style=sysv)
set_target_properties(old_style_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}
                                               C_VISIBILITY_PRESET default)

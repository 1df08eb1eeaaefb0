# blas_test.sh compiles the plugins itself, against each BLAS and with each way of linking.
add_executable(blas_host blas_host.c)
target_link_libraries(blas_host PRIVATE core_support starprof_chameleon ${CMAKE_DL_LIBS})

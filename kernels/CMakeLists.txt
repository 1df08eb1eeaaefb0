# libstarprof_kernels. It sees starprof as any solver does: through include/ alone.

# The tile kernels are one body, compiled for each precision.
file(GLOB tile_sources CONFIGURE_DEPENDS tile/*.c)
file(GLOB sources CONFIGURE_DEPENDS *.c matrix/*.c task/*.c algorithm/*.c)
set(libraries PkgConfig::BLAS)
if(STARPROF_HAVE_CUBLAS)
  list(APPEND tile_sources cuda/tile.c)
  list(APPEND sources cuda/stream.c cuda/workers.c)
  list(APPEND libraries sp_cuda_libraries)
endif()

foreach(precision S D C Z)
  set(target sp_tile_${precision})
  add_library(${target} OBJECT ${tile_sources})
  sp_strict(${target})
  target_compile_definitions(${target} PRIVATE SP_PRECISION_${precision})
  target_include_directories(${target} PRIVATE . ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(${target} PRIVATE ${libraries})
  list(APPEND tile_objects $<TARGET_OBJECTS:${target}>)
endforeach()

sp_library(starprof_kernels ALIAS kernels DESCRIPTION "Tiled dense linear algebra on StarPU, labelled for starprof"
           EXPORTS starprof_* REQUIRES starprof SOURCES ${sources} ${tile_objects})
target_include_directories(starprof_kernels PRIVATE .)
target_compile_definitions(starprof_kernels PRIVATE SP_WITH_MPI=${STARPROF_HAVE_MPI} SP_WITH_CUDA=${STARPROF_HAVE_CUBLAS})
target_link_libraries(starprof_kernels PUBLIC starprof PRIVATE ${libraries} Threads::Threads m)
if(STARPROF_HAVE_MPI)
  target_link_libraries(starprof_kernels PRIVATE starprof_mpi starprof::starpumpi)
endif()

# libstarprof. It finds StarPU with dlsym and does not link it, so that it can be preloaded into any program.

if(NOT EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/session.c)
  return()
endif()

# A solver may have no call that the linker resolves in libstarprof, or none in StarPU, and --as-needed would
# drop either. This one word keeps both and fixes their order, however a build system sorts its flags.
set(keep_before --push-state,--no-as-needed)
set(keep_after -lstarpu-${STARPU_SERIES},--pop-state)

set(libs "-Wl,-L\${libdir},")
if(SP_STARPU_RPATH AND NOT SP_STARPU_RPATH STREQUAL CMAKE_INSTALL_FULL_LIBDIR)
  string(APPEND libs "-L${SP_STARPU_RPATH},-rpath,${SP_STARPU_RPATH},")
endif()
string(APPEND libs "${keep_before},-lstarprof,${keep_after} -lstarprof")

set(gprof_flag "")
if(STARPROF_PG)
  set(gprof_flag -pg)
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c ../starpu/*.c)
sp_library(starprof ALIAS starprof DESCRIPTION ${PROJECT_DESCRIPTION} EXPORTS starprof_* starpu_*
           REQUIRES ${SP_STARPU_REQUIREMENT} CFLAGS "${gprof_flag}" LIBS "${libs} ${gprof_flag}"
           SOURCES ${sources})
target_link_libraries(starprof PRIVATE sp_bridges sp_core sp_starpu_headers PkgConfig::HWLOC ${CMAKE_DL_LIBS}
                      INTERFACE starprof::starpu)
target_compile_options(starprof INTERFACE ${gprof_flag})
target_link_options(starprof INTERFACE ${gprof_flag}
                    "-Wl,${keep_before},$<TARGET_FILE:starprof::starprof>,${keep_after}")

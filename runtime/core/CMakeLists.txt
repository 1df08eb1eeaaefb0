# What both the probe and the command need. It sees no StarPU, MPI or CUDA header.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(sp_core STATIC ${sources})
sp_strict(sp_core)
target_compile_options(sp_core PRIVATE -ffunction-sections -fdata-sections) # so that libstarprof takes only what it uses
sp_keep_small(account/*.c report/*.c render/*.c store/*.c model/*.c base/demangle.c base/text.c base/units.c
              base/choices.c base/descriptor.c base/machine.c base/message.c base/signals.c EXCEPT model/moments.c)
# These only compute, so no exception or cancellation passes through them. A debugger still has their frames, with -g.
file(GLOB computing CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} account/*.c model/*.c report/*.c)
list(REMOVE_ITEM computing report/report.c)
set_property(SOURCE ${computing} APPEND PROPERTY COMPILE_OPTIONS $<${SP_IS_OPTIMISED}:-fno-asynchronous-unwind-tables>)
target_include_directories(sp_core PUBLIC ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_BINARY_DIR}/runtime)
target_link_libraries(sp_core PUBLIC PkgConfig::JANSSON PkgConfig::ZSTD Threads::Threads m ${CMAKE_DL_LIBS})

# The demangler is plain C in the C++ library's archive. Taken from there, it brings no C++ library into a program.
# The command links it. For the probe it is a module, which only a program with C++ names and no demangler loads.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_QUIET ON)
set(CMAKE_REQUIRED_LIBRARIES -l:libsupc++.a)
check_c_source_compiles("char *__cxa_demangle(const char *, char *, void *, int *);
                         int main(void) { return !__cxa_demangle(0, 0, 0, 0); }" SP_HAVE_DEMANGLER)
unset(CMAKE_REQUIRED_LIBRARIES)
add_library(sp_demangler INTERFACE)
if(SP_HAVE_DEMANGLER)
  target_link_libraries(sp_demangler INTERFACE -Wl,-u,__cxa_demangle -l:libsupc++.a)
endif()

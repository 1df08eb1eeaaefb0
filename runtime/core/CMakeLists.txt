# What both the probe and the command need. It sees no StarPU, MPI or CUDA header.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
add_library(sp_core STATIC ${sources})
sp_strict(sp_core)
target_compile_options(sp_core PRIVATE -ffunction-sections -fdata-sections) # so that libstarprof takes only what it uses
target_include_directories(sp_core PUBLIC ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_BINARY_DIR}/runtime)
target_link_libraries(sp_core PUBLIC PkgConfig::JANSSON PkgConfig::ZSTD Threads::Threads m ${CMAKE_DL_LIBS})

# The demangler is plain C in the C++ library's archive. Taken from there, it brings no C++ library into a program.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_QUIET ON)
set(CMAKE_REQUIRED_LIBRARIES -l:libsupc++.a)
check_c_source_compiles("char *__cxa_demangle(const char *, char *, void *, int *);
                         int main(void) { return !__cxa_demangle(0, 0, 0, 0); }" SP_HAVE_DEMANGLER)
unset(CMAKE_REQUIRED_LIBRARIES)
if(SP_HAVE_DEMANGLER)
  target_link_libraries(sp_core PUBLIC -Wl,-u,__cxa_demangle -l:libsupc++.a)
endif()

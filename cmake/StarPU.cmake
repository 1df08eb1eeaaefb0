# Finds StarPU and StarPU-MPI, and records them for the installed package.
#
# The installed libraries serve one StarPU, so the package names that one by its flags instead of looking for it
# again: a search could find another, and a StarPU 1.4 even answers to starpu-1.3.

set(STARPROF_STARPU_MODULE "" CACHE STRING "StarPU's pkg-config module. Default: starpu-1.4, else starpu-1.3")
foreach(feature STARPU FXT CUPTI MPI BLAS)
  set(STARPROF_HAVE_${feature} 0)
endforeach()
foreach(fact CUPTI_TELLS_FAILURES STARPU_BYTES STARPU_MODIFIED)
  set(SP_${fact} 0)
endforeach()
set(command_alone "only the command is built: it reads, compares and imports runs, and measures none")
if(NOT STARPROF_WITH_STARPU)
  sp_summary(StarPU "no: STARPROF_WITH_STARPU is off, so ${command_alone}")
  return()
endif()
if(NOT STARPROF_STARPU_MODULE)
  pkg_check_modules(STARPU_1_4 QUIET starpu-1.4)
  pkg_check_modules(STARPU_1_3 QUIET starpu-1.3)
  if(STARPU_1_4_FOUND)
    set(STARPROF_STARPU_MODULE starpu-1.4)
  elseif(STARPU_1_3_FOUND OR NOT SP_TOP_LEVEL) # a project that takes starprof in needs its libraries
    set(STARPROF_STARPU_MODULE starpu-1.3)
  else()
    sp_summary(StarPU "not found, so ${command_alone}.")
    sp_summary("" "To measure, add the folder of starpu-1.4.pc to PKG_CONFIG_PATH, or let ./build.sh build a StarPU.")
    return()
  endif()
endif()
sp_require(HWLOC hwloc libhwloc-dev)
sp_require(STARPU ${STARPROF_STARPU_MODULE} "libstarpu-dev; ./build.sh builds a StarPU with FxT")
set(STARPROF_HAVE_STARPU 1)
string(REGEX MATCH "^[0-9]+\\.[0-9]+" STARPU_SERIES "${STARPU_VERSION}")

# By these `starprof run` knows this StarPU from any other. SOURCE_DATE_EPOCH would stand in for the file's time.
set(epoch $ENV{SOURCE_DATE_EPOCH})
unset(ENV{SOURCE_DATE_EPOCH})
foreach(library IN LISTS STARPU_LINK_LIBRARIES)
  if(library MATCHES "/libstarpu-[^/]*$" AND EXISTS ${library})
    file(SIZE ${library} SP_STARPU_BYTES)
    file(TIMESTAMP ${library} SP_STARPU_MODIFIED %s UTC)
  endif()
endforeach()
set(ENV{SOURCE_DATE_EPOCH} ${epoch})

unset(STARPU_CONFIG_HEADER CACHE)
find_file(STARPU_CONFIG_HEADER starpu_config.h PATHS ${STARPU_INCLUDE_DIRS} NO_DEFAULT_PATH REQUIRED)
file(STRINGS ${STARPU_CONFIG_HEADER} line REGEX "^#define STARPU_HAVE_HWLOC ")
if(NOT line)
  message(FATAL_ERROR "The StarPU in ${STARPU_PREFIX} was built without hwloc, as builds for SimGrid are, and starprof "
                      "needs it. Put a StarPU with hwloc on PKG_CONFIG_PATH, or let ./build.sh build one.")
endif()
foreach(feature FXT OPENCL CUDA)
  file(STRINGS ${STARPU_CONFIG_HEADER} line REGEX "^#define STARPU_USE_${feature} ")
  string(COMPARE NOTEQUAL "${line}" "" STARPROF_HAVE_${feature})
endforeach()
if(STARPROF_HAVE_FXT)
  set(STARPROF_FXT_TOOL ${STARPU_PREFIX}/bin/starpu_fxt_tool)
  sp_summary(StarPU "${STARPU_VERSION} in ${STARPU_PREFIX}, with FxT")
else()
  sp_summary(StarPU "${STARPU_VERSION} in ${STARPU_PREFIX}, without FxT (./build.sh builds one with it)")
endif()

include(Cuda)

# StarPU's folder, unless the loader knows it anyway.
set(SP_STARPU_RPATH "")
if(NOT STARPU_LIBDIR IN_LIST CMAKE_C_IMPLICIT_LINK_DIRECTORIES OR NOT STARPU_LIBDIR MATCHES "^(/usr)?/lib")
  set(SP_STARPU_RPATH ${STARPU_LIBDIR})
endif()

# StarPU's headers without its library.
add_library(sp_starpu_headers INTERFACE)
target_include_directories(sp_starpu_headers SYSTEM INTERFACE ${STARPU_INCLUDE_DIRS})
target_compile_options(sp_starpu_headers INTERFACE ${STARPU_CFLAGS_OTHER})

# Makes the target starprof::NAME, here and in the installed package, and the module starprof-NAME.
function(sp_record name)
  cmake_parse_arguments(PARSE_ARGV 1 SP "" "DESCRIPTION" "INCLUDES;OPTIONS;LDFLAGS")
  set(SP_NAME ${name})
  set(targets ${PROJECT_BINARY_DIR}/package/starprof-${name}.cmake)
  configure_file(${PROJECT_SOURCE_DIR}/cmake/recorded.cmake.in ${targets} @ONLY)
  include(${targets})
  install(FILES ${targets} DESTINATION ${SP_PACKAGE_DIR})

  list(TRANSFORM SP_INCLUDES PREPEND -I)
  if(SP_CUDA_INCLUDE_DIR AND NOT SP_CUDA_INCLUDE_DIR IN_LIST CMAKE_C_IMPLICIT_INCLUDE_DIRECTORIES)
    # starpu.h includes cusparse.h, which warns of its own deprecated types unless it is a system header.
    list(APPEND SP_INCLUDES -isystem${SP_CUDA_INCLUDE_DIR})
  endif()
  if(SP_STARPU_RPATH)
    list(APPEND SP_LDFLAGS -Wl,-rpath,${SP_STARPU_RPATH})
  endif()
  sp_pkg_config(starprof-${name} "${SP_DESCRIPTION}" "" "${SP_INCLUDES};${SP_OPTIONS}" "${SP_LDFLAGS}")
endfunction()

sp_record(starpu DESCRIPTION "The StarPU that starprof was built for"
          INCLUDES ${STARPU_INCLUDE_DIRS} OPTIONS ${STARPU_CFLAGS_OTHER}
          LDFLAGS ${STARPU_LDFLAGS})

if(NOT STARPROF_WITH_MPI)
  sp_summary(MPI "no: STARPROF_WITH_MPI is off")
  return()
endif()
pkg_check_modules(STARPU_MPI QUIET IMPORTED_TARGET starpumpi-${STARPU_SERIES})
if(STARPU_MPI_FOUND AND STARPU_MPI_PREFIX STREQUAL STARPU_PREFIX)
  # Only Open MPI's handles are addresses of its variables. The kinds are named as Debian's suffixes are.
  set(SP_MPI_KIND mpich)
  set(library ${STARPU_LIBDIR}/libstarpumpi-${STARPU_SERIES}.so)
  if(EXISTS ${library})
    file(STRINGS ${library} line LIMIT_COUNT 1 REGEX "^ompi_mpi_comm_world$")
    if(line)
      set(SP_MPI_KIND openmpi)
    endif()
    # Where several MPIs share a folder, the default one need not be StarPU's.
    find_program(SP_DEFAULT_MPICC mpicc)
    if(NOT MPI_C_COMPILER AND NOT DEFINED MPI_EXECUTABLE_SUFFIX AND EXISTS ${SP_DEFAULT_MPICC}.${SP_MPI_KIND})
      set(MPI_EXECUTABLE_SUFFIX .${SP_MPI_KIND})
    endif()
    find_package(MPI QUIET COMPONENTS C)
  endif()
endif()
if(NOT SP_MPI_KIND OR NOT MPI_C_FOUND)
  sp_summary(MPI "no: needs MPI, and a StarPU that was built with it")
  return()
endif()

include(CheckSymbolExists)
set(CMAKE_REQUIRED_QUIET ON)
set(CMAKE_REQUIRED_INCLUDES ${MPI_C_INCLUDE_DIRS})
check_symbol_exists(OPEN_MPI mpi.h SP_HAS_OPEN_MPI)
unset(CMAKE_REQUIRED_INCLUDES)
if((SP_HAS_OPEN_MPI AND SP_MPI_KIND STREQUAL mpich) OR (NOT SP_HAS_OPEN_MPI AND SP_MPI_KIND STREQUAL openmpi))
  sp_summary(MPI "no: ${MPI_C_COMPILER} is not of StarPU's MPI. Set MPI_C_COMPILER, in a new build folder")
  return()
endif()
set(STARPROF_HAVE_MPI 1)
get_filename_component(folder ${MPI_C_COMPILER} DIRECTORY)
find_program(SP_MPIRUN NAMES mpirun.${SP_MPI_KIND} mpirun mpiexec NAMES_PER_DIR HINTS ${folder})
sp_summary(MPI "MPI ${MPI_C_VERSION}, with StarPU-MPI ${STARPU_MPI_VERSION}")

# With CC=mpicc, CMake leaves MPI's flags to the compiler, and so does the package.
sp_record(starpumpi DESCRIPTION "The StarPU-MPI and the MPI that starprof was built for"
          INCLUDES ${STARPU_MPI_INCLUDE_DIRS} ${MPI_C_INCLUDE_DIRS} OPTIONS ${STARPU_MPI_CFLAGS_OTHER}
          LDFLAGS ${STARPU_MPI_LDFLAGS} ${MPI_C_LIBRARIES})

# The parts of the CUDA toolkit that StarPU was built with. With any other StarPU, nothing is looked for.

set(STARPROF_HAVE_CUBLAS 0)
if(NOT STARPROF_HAVE_CUDA)
  sp_summary(CUDA "no: StarPU was built without it (./build.sh --cuda builds one with it)")
  return()
endif()

find_path(SP_CUDA_INCLUDE_DIR cuda_runtime_api.h HINTS ${STARPU_INCLUDE_DIRS} ENV CUDA_HOME PATH_SUFFIXES include)
if(NOT SP_CUDA_INCLUDE_DIR)
  message(FATAL_ERROR "The StarPU in ${STARPU_PREFIX} was built with CUDA, whose headers are not found. Load the "
                      "toolkit's module, or name its folder in CUDA_HOME.")
endif()
get_filename_component(SP_CUDA_ROOT ${SP_CUDA_INCLUDE_DIR} DIRECTORY)

# NVIDIA's HPC SDK keeps cuBLAS, cuSOLVER and cuSPARSE in math_libs/VERSION, beside cuda/VERSION.
get_filename_component(toolkit ${SP_CUDA_INCLUDE_DIR} REALPATH)
set(SP_CUDA_MATH_ROOT ${SP_CUDA_ROOT})
if(NOT EXISTS ${toolkit}/cusparse.h AND toolkit MATCHES "^(.*)/cuda/([0-9.]+)/")
  set(SP_CUDA_MATH_ROOT ${CMAKE_MATCH_1}/math_libs/${CMAKE_MATCH_2})
  list(APPEND STARPU_CFLAGS_OTHER -isystem${SP_CUDA_MATH_ROOT}/include) # starpu.h includes cusparse.h
endif()

foreach(library cudart cublas cusolver)
  find_library(SP_LIBRARY_${library} ${library} HINTS ${STARPU_STATIC_LIBRARY_DIRS} ${SP_CUDA_ROOT}
               ${SP_CUDA_MATH_ROOT} PATH_SUFFIXES lib64 lib)
endforeach()
find_path(SP_CUSOLVER_INCLUDE_DIR cusolverDn.h HINTS ${STARPU_INCLUDE_DIRS} ${SP_CUDA_INCLUDE_DIR}
          ${SP_CUDA_MATH_ROOT}/include)
if(SP_LIBRARY_cudart AND SP_LIBRARY_cublas AND SP_LIBRARY_cusolver AND SP_CUSOLVER_INCLUDE_DIR)
  set(STARPROF_HAVE_CUBLAS 1)
  add_library(sp_cuda_libraries INTERFACE IMPORTED GLOBAL)
  target_include_directories(sp_cuda_libraries INTERFACE ${SP_CUDA_INCLUDE_DIR} ${SP_CUSOLVER_INCLUDE_DIR})
  target_link_libraries(sp_cuda_libraries INTERFACE ${SP_LIBRARY_cusolver} ${SP_LIBRARY_cublas} ${SP_LIBRARY_cudart})
  sp_summary(CUDA "in ${SP_CUDA_ROOT}, with cuBLAS and cuSOLVER")
else()
  sp_summary(CUDA "in ${SP_CUDA_ROOT}; the kernels stay on the cores, as cuBLAS or cuSOLVER is missing")
endif()

# CUPTI is loaded at run time, so only its header has to be here.
set(CUPTI_DIR "" CACHE PATH "Where CUPTI is installed, if not in the CUDA toolkit")
set(hints ${CUPTI_DIR} ${SP_CUDA_ROOT} ${SP_CUDA_ROOT}/extras/CUPTI)
find_path(CUPTI_INCLUDE_DIR cupti.h HINTS ${hints} PATH_SUFFIXES include)
find_library(CUPTI_LIBRARY cupti HINTS ${hints} PATH_SUFFIXES lib64 lib)
set(SP_CUPTI_PATH "")
if(CUPTI_LIBRARY)
  set(SP_CUPTI_PATH ${CUPTI_LIBRARY})
endif()
# An old CUPTI cannot use another clock than its own.
if(CUPTI_INCLUDE_DIR)
  file(STRINGS ${CUPTI_INCLUDE_DIR}/cupti_activity.h takes_a_clock REGEX cuptiActivityRegisterTimestampCallback)
  file(STRINGS ${CUPTI_INCLUDE_DIR}/cupti_callbacks.h tells_failures REGEX CUPTI_CBID_STATE_FATAL_ERROR)
endif()
if(tells_failures)
  set(SP_CUPTI_TELLS_FAILURES 1)
endif()
if(takes_a_clock)
  set(STARPROF_HAVE_CUPTI 1)
  sp_summary(CUPTI "yes, with ${CUPTI_INCLUDE_DIR}/cupti.h")
else()
  sp_summary(CUPTI "no: --cuda-times needs the cupti.h of CUDA 12 or later; set CUPTI_DIR")
endif()

# The language, the warnings and the sanitizers.

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  if(SP_TOP_LEVEL)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "Build type" FORCE)
  else()
    add_compile_options(-O2) # the build type is the outer project's, but a profiler must be fast
  endif()
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options($<$<COMPILE_LANGUAGE:C>:-Wall> $<$<COMPILE_LANGUAGE:C>:-Wextra>)

if(STARPROF_SANITIZE)
  add_compile_options(-fsanitize=${STARPROF_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${STARPROF_SANITIZE})
endif()

# The strict warnings, for every target that ships.
function(sp_strict target)
  set(flags -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wundef -Wvla
            -Wwrite-strings -Werror=implicit-function-declaration -fno-semantic-interposition)
  if(STARPROF_WERROR)
    list(APPEND flags -Werror)
  endif()
  target_compile_options(${target} PRIVATE "$<$<COMPILE_LANGUAGE:C>:${flags}>")
endfunction()

set(SP_IS_OPTIMISED $<OR:$<CONFIG:Release>,$<CONFIG:RelWithDebInfo>>)

# sp_keep_small(GLOB... [EXCEPT FILE...]): optimises these sources for size. They are loaded into every measured
# program, and are not on the way of a plain task.
function(sp_keep_small)
  cmake_parse_arguments(PARSE_ARGV 0 SP "" "" EXCEPT)
  file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${SP_UNPARSED_ARGUMENTS})
  list(REMOVE_ITEM sources "" ${SP_EXCEPT})
  set_property(SOURCE ${sources} APPEND PROPERTY COMPILE_OPTIONS $<${SP_IS_OPTIMISED}:-Os>)
endfunction()

sp_summary(Compiler "${CMAKE_C_COMPILER} (${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}), ${CMAKE_BUILD_TYPE}")

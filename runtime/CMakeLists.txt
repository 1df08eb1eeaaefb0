# The three wings: see docs/architecture.md.

# Only a target that links this learns from config.h which StarPU the build serves.
add_library(sp_starpu_facts INTERFACE)
target_include_directories(sp_starpu_facts INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/starpu_facts)
configure_file(starpu_facts.h.in starpu_facts/starpu_facts.h @ONLY)

add_subdirectory(core)
if(STARPROF_HAVE_STARPU)
  add_subdirectory(probe)
else()
  set(SP_BRIDGES none)
endif()
add_subdirectory(tool)
configure_file(config.h.in config.h @ONLY)

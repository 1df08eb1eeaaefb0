# The sampler of `starprof run --sample`. Only the command links it, so elfutils never enters a measured program.

set(sources sampler.c)
if(STARPROF_HAVE_SAMPLING)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
endif()
add_library(sp_sampling STATIC ${sources})
sp_strict(sp_sampling)
target_link_libraries(sp_sampling PUBLIC sp_tool)
if(STARPROF_HAVE_SAMPLING)
  target_link_libraries(sp_sampling PRIVATE PkgConfig::ELFUTILS)
endif()

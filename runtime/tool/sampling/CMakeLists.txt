# The sampler of `starprof run --sample`.

set(sources sampler.c)
if(STARPROF_HAVE_SAMPLING)
  file(GLOB sources CONFIGURE_DEPENDS *.c)
endif()
add_library(sp_sampling STATIC ${sources})
sp_strict(sp_sampling)
target_link_libraries(sp_sampling PUBLIC sp_tool)

# The three wings: see docs/architecture.md.
add_subdirectory(core)
add_subdirectory(probe)
add_subdirectory(tool)
configure_file(config.h.in config.h @ONLY)

# The sources in this folder are part of sp_core.
add_subdirectory(html)

# The kit in lib/starprof/kit, from which `starprof adapt` makes libstarprof for another StarPU: the sources of the
# thin part, archives of all the rest, and the flags of this build. See runtime/tool/adapt/builds.h.

# Its archives would need the sanitizers' libraries.
if(STARPROF_SANITIZE)
  return()
endif()

add_library(sp_probe STATIC $<TARGET_OBJECTS:starprof>)
add_dependencies(sp_probe starprof)
set_target_properties(sp_probe PROPERTIES LINKER_LANGUAGE C)
set(archives sp_bridges sp_meters sp_ranks sp_core)
list(TRANSFORM archives REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archive_files)
if(VTUNE_LIBRARY AND STARPROF_WITH_VTUNE)
  list(APPEND archive_files ${VTUNE_LIBRARY})
endif()

# Left out: the file of exports, which compile.sh writes, and what only a new linker knows.
get_target_property(link_flags starprof LINK_OPTIONS)
list(FILTER link_flags EXCLUDE REGEX "version-script|pack-relative-relocs")
list(TRANSFORM link_flags REPLACE "^LINKER:" "-Wl,")
set(mpi_link_flags ${link_flags})
list(FILTER mpi_link_flags EXCLUDE REGEX "--wrap")
get_target_property(compile_flags sp_thin COMPILE_OPTIONS)
list(FILTER compile_flags INCLUDE REGEX "^-[fm][a-z-]+$")
list(APPEND compile_flags -std=gnu11 -D_GNU_SOURCE -DNDEBUG -O2 -fPIC)
foreach(flags link_flags mpi_link_flags compile_flags)
  list(JOIN ${flags} " " ${flags})
endforeach()
file(CONFIGURE OUTPUT recipe @ONLY CONTENT "soversion=@SP_SOVERSION@
exports='@SP_PROBE_EXPORTS@'
mpi_exports='@SP_MPI_EXPORTS@'
compile_flags='@compile_flags@'
link_flags='@link_flags@'
mpi_link_flags='@mpi_link_flags@'
")

set(runtime ${PROJECT_SOURCE_DIR}/runtime)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${runtime} ${runtime}/core/*.h *.h starpu/*.c mpi/*.c)
list(TRANSFORM sources PREPEND ${runtime}/ OUTPUT_VARIABLE source_files)
file(GLOB_RECURSE public_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/*.h)
set(kit ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/starprof/kit)
set(config ${PROJECT_BINARY_DIR}/runtime/config.h)
set(loose ${runtime}/tool/adapt/compile.sh ${CMAKE_CURRENT_BINARY_DIR}/recipe)
add_custom_command(OUTPUT ${kit}/identity VERBATIM COMMENT "Packing the kit"
                   COMMAND ${CMAKE_COMMAND} -DKIT=${kit} -DPROJECT=${PROJECT_SOURCE_DIR} -DCONFIG=${config}
                           "-DSOURCES=${sources}" "-DARCHIVES=${archive_files}" "-DLOOSE=${loose};$<TARGET_FILE:sp_probe>"
                           -P ${PROJECT_SOURCE_DIR}/cmake/pack-kit.cmake
                   DEPENDS sp_probe ${archives} ${source_files} ${public_headers} ${config} ${loose}
                           ${PROJECT_SOURCE_DIR}/cmake/pack-kit.cmake)
add_custom_target(sp_kit ALL DEPENDS ${kit}/identity)
install(DIRECTORY ${kit} DESTINATION ${CMAKE_INSTALL_LIBDIR}/starprof)

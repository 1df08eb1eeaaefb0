# Fills the folder KIT, for Kit.cmake. Its file `identity` comes last, and is a hash of all the others.

file(REMOVE_RECURSE ${KIT})
file(COPY ${LOOSE} DESTINATION ${KIT})
file(COPY ${ARCHIVES} DESTINATION ${KIT}/archives)
file(COPY ${PROJECT}/include/ ${CONFIG} DESTINATION ${KIT}/source)
foreach(source IN LISTS SOURCES)
  get_filename_component(folder ${source} DIRECTORY)
  file(COPY ${PROJECT}/runtime/${source} DESTINATION ${KIT}/source/${folder})
endforeach()

file(GLOB_RECURSE files ${KIT}/*)
foreach(file IN LISTS files)
  file(SHA256 ${file} hash)
  string(APPEND hashes ${hash})
endforeach()
string(SHA256 identity "${hashes}")
file(WRITE ${KIT}/identity ${identity})

# Apart from libstarprof, so that preloading that never shadows a real Chameleon's functions.
sp_library(starprof_chameleon ALIAS chameleon DESCRIPTION "Chameleon's RUNTIME_* profiling interface, over starprof"
           EXPORTS RUNTIME_* REQUIRES starprof SOURCES controls.c displays.c)
target_link_libraries(starprof_chameleon PUBLIC starprof PRIVATE sp_core)

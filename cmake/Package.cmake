# Headers, the CMake package and the CPack archives.

include(CMakePackageConfigHelpers)

install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/starprof)
configure_package_config_file(cmake/starprofConfig.cmake.in package/starprofConfig.cmake
                              INSTALL_DESTINATION ${package_dir})
write_basic_package_version_file(package/starprofConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/starprofConfig.cmake
              ${PROJECT_BINARY_DIR}/package/starprofConfigVersion.cmake DESTINATION ${package_dir})
sp_summary(Prefix ${CMAKE_INSTALL_PREFIX})

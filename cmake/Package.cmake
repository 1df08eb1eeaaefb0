# Headers, the manual, the CMake package and the CPack archives.

include(CMakePackageConfigHelpers)

install(FILES LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(SP_EDITION command)
if(STARPROF_HAVE_STARPU)
  set(SP_EDITION starpu-${STARPU_SERIES})
  install(DIRECTORY include/ DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
  install(EXPORT starprof NAMESPACE starprof:: FILE starprofTargets.cmake DESTINATION ${SP_PACKAGE_DIR})
  configure_package_config_file(cmake/starprofConfig.cmake.in package/starprofConfig.cmake
                                INSTALL_DESTINATION ${SP_PACKAGE_DIR} NO_SET_AND_CHECK_MACRO
                                NO_CHECK_REQUIRED_COMPONENTS_MACRO)
  write_basic_package_version_file(package/starprofConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
  install(FILES ${PROJECT_BINARY_DIR}/package/starprofConfig.cmake
                ${PROJECT_BINARY_DIR}/package/starprofConfigVersion.cmake DESTINATION ${SP_PACKAGE_DIR})
endif()
sp_summary(Prefix ${CMAKE_INSTALL_PREFIX})

if(SP_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME starprof-${PROJECT_VERSION}-${SP_EDITION}-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  set(CPACK_SOURCE_GENERATOR TGZ)
  set(CPACK_SOURCE_PACKAGE_FILE_NAME starprof-${PROJECT_VERSION})
  string(REGEX REPLACE "[][+.*()^$?|\\]" "\\\\\\0" source_pattern ${PROJECT_SOURCE_DIR})
  string(REGEX REPLACE "[][+.*()^$?|\\]" "\\\\\\0" binary_pattern ${PROJECT_BINARY_DIR})
  set(CPACK_SOURCE_IGNORE_FILES "^${source_pattern}/(\\.git|build(-[^/]*)?|starprof-profiles)(/|$)"
                                "^${binary_pattern}/")
  set(CPACK_VERBATIM_VARIABLES ON)
  include(CPack)
endif()

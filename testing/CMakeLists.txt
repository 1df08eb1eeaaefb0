# A test that cannot run for want of a part: it shows as skipped.
function(sp_skipped_test name reason)
  add_test(NAME ${name} COMMAND sh -c "echo 'skipped: ${reason}' && exit 77")
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77)
endfunction()

if(STARPROF_BUILD_TESTS)
  pkg_check_modules(CUNIT QUIET IMPORTED_TARGET cunit)
  sp_add_subdirectories()
elseif(TARGET starprof_kernels)
  add_subdirectory(driver)
endif()

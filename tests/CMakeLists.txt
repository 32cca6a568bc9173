include(doctest)

add_library(test_support STATIC support/process.cpp)
target_include_directories(test_support PUBLIC .)
target_link_libraries(test_support PUBLIC shim_base)
target_compile_definitions(test_support PRIVATE
  SHIM_BUILD_DIR="${PROJECT_BINARY_DIR}" SHIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

add_subdirectory(bench)
add_subdirectory(fixtures)
add_subdirectory(released)
add_subdirectory(fuzz)

file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp scenarios/*.cpp)
add_executable(shim_tests support/profile.cpp ${sources})
target_link_libraries(shim_tests PRIVATE test_support shim_common shim_process Shim::test_host Shim::api_posix Shim::api_sample synapse_kit gaudi_model doctest::doctest)
target_compile_options(shim_tests PRIVATE -O0) # they wait for other processes, and build faster so
doctest_discover_tests(shim_tests PROPERTIES SKIP_REGULAR_EXPRESSION "TEST.SKIPPED")

add_test(NAME browser COMMAND "${PROJECT_SOURCE_DIR}/shim_ctl/web/tests/run")
set_tests_properties(browser PROPERTIES
  ENVIRONMENT "BUILD_DIR=${PROJECT_BINARY_DIR}" SKIP_RETURN_CODE 77)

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

add_library(test_main OBJECT support/main.cpp support/profile.cpp)
target_link_libraries(test_main PUBLIC test_support shim_process doctest::doctest)
# The tests wait for other processes, and build faster so.
target_compile_options(test_main PUBLIC -O0)

# Of every *_test.cpp in these folders.
function(shim_add_test_program target)
  list(TRANSFORM ARGN REPLACE ".+" "${PROJECT_SOURCE_DIR}/\\0/*_test.cpp")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  list(FILTER sources EXCLUDE REGEX "/sdk/starter/")
  add_executable(${target} ${sources})
  target_link_libraries(${target} PRIVATE test_main shim_report shim_runtime_recorder Shim::test_host
    Shim::api_posix Shim::api_sample synapse_kit gaudi_model)
endfunction()

# A scenario's label, for `ctest -L`, is its folder.
shim_add_test_program(shim_scenarios tests/scenarios)
file(GLOB subjects CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}/scenarios" scenarios/*)
foreach(subject IN LISTS subjects)
  doctest_discover_tests(shim_scenarios TEST_SPEC "--source-file=*tests/scenarios/${subject}/*"
    PROPERTIES SKIP_RETURN_CODE 77 LABELS ${subject})
endforeach()
target_link_libraries(shim_scenarios PRIVATE shim_with_capstone)

shim_add_test_program(shim_unit_tests sdk framework plugins examples)
doctest_discover_tests(shim_unit_tests PROPERTIES SKIP_RETURN_CODE 77 LABELS unit)
# A plugin exports nothing of itself, so its tests take its objects.
target_sources(shim_unit_tests PRIVATE $<TARGET_OBJECTS:trace_analyzer>)
target_include_directories(shim_unit_tests PRIVATE "${PROJECT_SOURCE_DIR}/plugins/trace_analyzer")
target_link_libraries(shim_unit_tests PRIVATE $<TARGET_PROPERTY:trace_analyzer,LINK_LIBRARIES>)

add_executable(skipping fixtures/skipping.cpp)
target_link_libraries(skipping PRIVATE test_main)
